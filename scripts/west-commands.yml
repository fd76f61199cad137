# SPDX-License-Identifier: Apache-2.0

west-commands:
  - file: scripts/west_hopseal.py
    commands:
      - name: hopseal
        class: Hopseal
        help: provision, monitor and simulate Hopseal networks
