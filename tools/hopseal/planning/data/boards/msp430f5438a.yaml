# SPDX-License-Identifier: Apache-2.0
version: 1
description: Mane's solar node, with and without its hardware multiplier
voltage: 2.7 V
clock: 14 MHz
harvest_overhead: 125 mJ
send_signature: 0.137 mJ
algorithms:
  secp160r1: {sign: 2372103 cycles}
  p256: {sign: 6408792 cycles}
  secp160r1-software: {sign: 19141737 cycles}
  p256-software: {sign: 124942312 cycles}
scaling:
  limits:
    - {voltage: 1.8 V, clock: 8 MHz}
    - {voltage: 2.0 V, clock: 12 MHz}
    - {voltage: 2.2 V, clock: 20 MHz}
    - {voltage: 2.4 V, clock: 25 MHz}
  measured:
    - {voltage: 2.0 V, clock: 3 MHz, cycles: 2372103 cycles, energy: 2 mJ}
    - {voltage: 2.7 V, clock: 9 MHz, cycles: 2372103 cycles, energy: 2 mJ}
sources:
  voltage: &thesis Quoted from Mane, "Energy-Harvested Lightweight Cryptosystems" (2014).
  clock: *thesis
  harvest_overhead: *thesis
  send_signature: *thesis
  algorithms: *thesis
  scaling: >
    The limits are quoted from Mane, and the two points are read from his plots. He ran at 2.0 V
    and 2.7 V only, so energy below 2.0 V is extrapolated.
