# SPDX-License-Identifier: Apache-2.0

tests:
  hopseal.port:
    tags:
      - hopseal
    platform_allow:
      - nrf52840dk/nrf52840
    integration_platforms:
      - nrf52840dk/nrf52840
