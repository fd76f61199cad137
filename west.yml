# SPDX-License-Identifier: Apache-2.0

manifest:
  version: "0.13"

  self:
    west-commands: scripts/west-commands.yml
    path: hopseal

  projects:
    - name: zephyr
      url: https://github.com/zephyrproject-rtos/zephyr
      revision: v4.2.0
      import:
        name-allowlist:
          - cmsis_6
          - hal_nordic
          - mbedtls
          - mcuboot
          # Part of mbedTLS until Zephyr 4.4. West ignores a name that a release lacks.
          - tf-psa-crypto

    - name: tinycbor
      url: https://github.com/intel/tinycbor
      revision: v0.6.1
      path: modules/lib/tinycbor

    - name: p256-cortex-m4
      url: https://github.com/Emill/P256-Cortex-M4
      revision: ecd3ec2222fc9e18b6b44c86bb7183971a2041fc
      path: modules/crypto/p256-cortex-m4
