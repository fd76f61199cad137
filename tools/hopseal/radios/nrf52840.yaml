# SPDX-License-Identifier: Apache-2.0
# Supply current of the whole chip at 3 V with the DC/DC converter on. Quoted, not measured.
# Listening and +8, 0 and -40 dBm are from the product specification. The other levels are
# second-hand figures for the radio alone, plus 1.6 mA; sleep (RTC and RAM on) is second-hand too.
volts: 3.0
listen_ma: 6.53
sleep_ma: 0.0032
transmit_ma:
  -40: 3.83
  -20: 4.3
  -16: 4.4
  -12: 4.6
  -8: 4.9
  -4: 4.7
  0: 6.4
  4: 11.2
  8: 16.4
