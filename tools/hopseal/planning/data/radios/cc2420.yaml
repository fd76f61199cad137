# SPDX-License-Identifier: Apache-2.0
version: 1
description: The CC2420 of MICAz and TelosB, without the processor
listen: 0.226 uJ/bit
transmit:
  0 dBm: 0.209 uJ/bit
sources:
  listen: &paper >
    Quoted from Piotrowski, Langendoerfer and Peter, "How Public Key Cryptography Influences
    Wireless Sensor Node Lifetime" (2006).
  transmit: *paper
