# SPDX-License-Identifier: Apache-2.0
version: 1
description: Two alkaline AA cells
capacity: 21600 J
full: 3.2 V
empty: 1.6 V
shelf_life: 10 years
cold: {0 C: 70%, -18 C: 35%}
sources:
  capacity: &paper >
    Quoted from Piotrowski, Langendoerfer and Peter, "How Public Key Cryptography Influences
    Wireless Sensor Node Lifetime" (2006).
  full: *paper
  empty: *paper
  shelf_life: >
    Energizer's claim for its MAX cells in storage. Second-hand; not checked against a data sheet.
    Other alkaline cells are given as little as 5 years.
  cold: >
    A cautious estimate for short pulses of about 10 mA, not a measurement. Take your cell's curves
    from its data sheet before you rely on it.
