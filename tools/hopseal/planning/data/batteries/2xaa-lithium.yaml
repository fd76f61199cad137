# SPDX-License-Identifier: Apache-2.0
version: 1
description: Two lithium iron disulphide AA cells, such as the L91
capacity: 3000 mAh
full: 3.4 V
empty: 2.4 V
self_discharge: 0.7 %/year
shelf_life: 15 years
cold: {0 C: 98%, -20 C: 90%, -40 C: 70%}
sources:
  capacity: &typical Typical of the type. Not checked against a data sheet.
  full: *typical
  empty: *typical
  self_discharge: &energizer >
    Energizer's claim for the L91, 90% after 15 years. Second-hand; not checked against a data sheet.
  shelf_life: *energizer
  cold: >
    A cautious estimate for short pulses of about 10 mA, not a measurement. Take your cell's curves
    from its data sheet before you rely on it.
