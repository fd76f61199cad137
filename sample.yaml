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
  app.hopseal.many_neighbors:
    extra_configs:
      - CONFIG_HOPSEAL_NEIGHBOR_SLOTS=64
  app.hopseal.no_energy:
    extra_configs:
      - CONFIG_HOPSEAL_ENERGY=n
  app.hopseal.no_harvest_gate:
    extra_configs:
      - CONFIG_HOPSEAL_HARVEST_GATE=n
  app.hopseal.no_signing:
    extra_configs:
      - CONFIG_HOPSEAL_SIGNING=n
  app.hopseal.no_threshold:
    extra_configs:
      - CONFIG_HOPSEAL_TXPOWER_WITH_THRESHOLD=n
  app.hopseal.no_windows:
    extra_configs:
      - CONFIG_HOPSEAL_WINDOWS=n
  app.hopseal.no_values:
    extra_configs:
      - CONFIG_APP_VALUES=n
  app.hopseal.humidity:
    extra_args: EXTRA_DTC_OVERLAY_FILE=samples/humidity.overlay
    platform_allow: nrf52840dk/nrf52840
  app.hopseal.no_speed:
    extra_configs:
      - CONFIG_HOPSEAL_SPEED=n
  app.hopseal.no_fast_memory:
    extra_configs:
      - CONFIG_HOPSEAL_FAST_MEMORY=n
  app.hopseal.no_log:
    extra_configs:
      - CONFIG_LOG=n
  app.hopseal.psa:
    extra_args: EXTRA_CONF_FILE=psa.conf
