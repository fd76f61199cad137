# SPDX-License-Identifier: Apache-2.0
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  standalone:
    name: Lint and test without west
    # Debian 12 has clang-format 14, which the sources are formatted with.
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install make
        run: apt-get update && apt-get install --yes --no-install-recommends make
      - uses: actions/checkout@v4
      - run: .ci/run

  zephyr:
    name: Build on upstream Zephyr
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          path: hopseal
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: zephyrproject-rtos/action-zephyr-setup@v1
        with:
          app-path: hopseal
          toolchains: arm-zephyr-eabi
      - name: Build the image with a key log
        working-directory: hopseal
        run: west build -b nrf52840dk/nrf52840 -- -DEXTRA_CONF_FILE=debug.conf
      - uses: actions/upload-artifact@v4
        with:
          name: zephyr-debug-image
          path: hopseal/build/zephyr/zephyr.elf
          if-no-files-found: error
      - name: Twister
        run: west twister --testsuite-root hopseal --integration --inline-logs

  renode:
    name: Run the Zephyr image in Renode
    needs: zephyr
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: zephyr-debug-image
          path: build/zephyr
      - run: make demo test FIRMWARE=build/zephyr/zephyr.elf
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: demo
          path: out/demo
