# SPDX-License-Identifier: Apache-2.0
version: 1
description: TelosB, as Piotrowski and others model it
voltage: 3 V
min_voltage: 2.8 V
active: 12 mW
radio: cc2420
battery: 2xaa
algorithms:
  ecc-160: {sign: 0.52 s, verify: 1.02 s, exchange: 0.51 s}
  ecc-224: {sign: 1.39 s, verify: 2.76 s}
  rsa-1024: {sign: 5.66 s, verify: 0.22 s}
  rsa-2048: {sign: 42.89 s, verify: 1.00 s}
sources:
  active: &paper >
    Quoted from Piotrowski, Langendoerfer and Peter, "How Public Key Cryptography Influences
    Wireless Sensor Node Lifetime" (2006).
  algorithms: *paper
  voltage: The battery's nominal voltage. No energy depends on it.
  min_voltage: The voltage above which two AA cells hold the 6750 J that the paper allows.
