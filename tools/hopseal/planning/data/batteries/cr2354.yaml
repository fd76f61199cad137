# SPDX-License-Identifier: Apache-2.0
version: 1
description: A CR2354 lithium coin cell
capacity: 4400 J
sources:
  capacity: >
    Quoted from Piotrowski, Langendoerfer and Peter, "How Public Key Cryptography Influences
    Wireless Sensor Node Lifetime" (2006).
