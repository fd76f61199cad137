# SPDX-License-Identifier: Apache-2.0

sample:
  name: Hopseal sensor
  description: Sends the die temperature to the sink, which prints it as JSON
common:
  build_only: true
  tags:
    - hopseal
  platform_allow:
    - nrf52840dk/nrf52840
    - nrf52840dongle/nrf52840
    - nrf52833dk/nrf52833
    - xiao_ble
  integration_platforms:
    - nrf52840dk/nrf52840
tests:
  app.hopseal.default:
    integration_platforms:
      - nrf52840dongle/nrf52840
      - nrf52833dk/nrf52833
      - xiao_ble
  app.hopseal.debug:
    extra_args: EXTRA_CONF_FILE=debug.conf
  app.hopseal.lean:
    extra_args: EXTRA_CONF_FILE=lean.conf
  app.hopseal.no_shell:
    extra_configs:
      - CONFIG_SHELL=n
      - CONFIG_NET_SHELL=n
  app.hopseal.psa:
    extra_args: EXTRA_CONF_FILE=psa.conf
