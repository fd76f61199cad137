# SPDX-License-Identifier: Apache-2.0

sample:
  name: Greenhouse
  description: A humidity sensor and a valve, sealed from the node to the gateway
tests:
  sample.hopseal.greenhouse:
    build_only: true
    tags:
      - hopseal
    platform_allow:
      - nrf52840dk/nrf52840
    integration_platforms:
      - nrf52840dk/nrf52840
