# SPDX-License-Identifier: Apache-2.0
version: 1
description: MICA2DOT, as Piotrowski and others model it
voltage: 3 V
active: 16.5 mW
radio: cc1000
battery: cr2354
algorithms:
  ecc-160: {sign: 1.65 s, verify: 3.27 s, exchange: 1.62 s}
  ecc-224: {sign: 4.46 s, verify: 8.84 s}
  rsa-1024: {sign: 22.03 s, verify: 0.86 s}
  rsa-2048: {sign: 166.86 s, verify: 3.89 s}
sources:
  active: &paper >
    Quoted from Piotrowski, Langendoerfer and Peter, "How Public Key Cryptography Influences
    Wireless Sensor Node Lifetime" (2006).
  algorithms: *paper
  voltage: The battery's nominal voltage. No energy depends on it.
