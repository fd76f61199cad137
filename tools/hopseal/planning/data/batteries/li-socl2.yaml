# SPDX-License-Identifier: Apache-2.0
version: 1
description: One lithium thionyl chloride AA cell, such as the LS14500
capacity: 2400 mAh
full: 3.6 V
empty: 3.2 V
self_discharge: 1 %/year
shelf_life: 15 years
cold: {0 C: 90%, -20 C: 75%, -40 C: 50%}
sources:
  capacity: &typical Typical of a bobbin cell of this size. Not checked against a data sheet.
  full: *typical
  empty: *typical
  self_discharge: *typical
  shelf_life: *typical
  cold: >
    A cautious estimate for short pulses of about 10 mA, not a measurement. Take your cell's curves
    from its data sheet before you rely on it.
