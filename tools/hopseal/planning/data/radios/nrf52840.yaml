# SPDX-License-Identifier: Apache-2.0
version: 1
description: The nRF52840's radio; the whole chip at 3 V with the DC/DC converter on
listen: 6.53 mA
transmit:
  -40 dBm: 3.83 mA
  -20 dBm: 4.3 mA
  -16 dBm: 4.4 mA
  -12 dBm: 4.6 mA
  -8 dBm: 4.9 mA
  -4 dBm: 4.7 mA
  0 dBm: 6.4 mA
  4 dBm: 11.2 mA
  8 dBm: 16.4 mA
sources:
  listen: Quoted from Nordic's product specification.
  transmit: >
    +8, 0 and -40 dBm are quoted from Nordic's product specification. The other levels are
    second-hand figures for the radio alone, plus 1.6 mA. They put -8 dBm above -4 dBm.
