# SPDX-License-Identifier: Apache-2.0

common:
  tags:
    - hopseal
  platform_allow:
    - nrf52840dk/nrf52840
  integration_platforms:
    - nrf52840dk/nrf52840
tests:
  hopseal.port: {}
  hopseal.port.divider:
    extra_args: EXTRA_DTC_OVERLAY_FILE=divider.overlay
