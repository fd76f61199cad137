# SPDX-License-Identifier: Apache-2.0

name: hopseal
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
  depends:
    - mbedtls
samples:
  - samples
