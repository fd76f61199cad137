# SPDX-License-Identifier: Apache-2.0
version: 1
description: The CC1000 of MICA2 and MICA2DOT at 433 MHz, without the processor
standard: other
listen: 0.578 uJ/bit
transmit: 0.812 uJ/bit
sources:
  listen: &paper >
    Quoted from Piotrowski, Langendoerfer and Peter, "How Public Key Cryptography Influences
    Wireless Sensor Node Lifetime" (2006).
  transmit: *paper
