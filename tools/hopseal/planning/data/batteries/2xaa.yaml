# SPDX-License-Identifier: Apache-2.0
version: 1
description: Two alkaline AA cells
capacity: 21600 J
full: 3.2 V
empty: 1.6 V
sources:
  capacity: &paper >
    Quoted from Piotrowski, Langendoerfer and Peter, "How Public Key Cryptography Influences
    Wireless Sensor Node Lifetime" (2006).
  full: *paper
  empty: *paper
