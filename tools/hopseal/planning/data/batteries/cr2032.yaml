# SPDX-License-Identifier: Apache-2.0
version: 1
description: A CR2032 lithium coin cell
capacity: 225 mAh
full: 3 V
empty: 2 V
self_discharge: 1.5 %/year
shelf_life: 10 years
cold: {0 C: 85%, -20 C: 60%}
sources:
  capacity: &typical >
    Typical of the type at a small steady current, from Wikipedia's "CR2032 battery". A radio's
    pulses get less from it unless the board has a buffer capacitor.
  full: *typical
  empty: *typical
  self_discharge: Rayovac's figure for its lithium manganese dioxide cells.
  shelf_life: What makers commonly claim. Not checked against a data sheet.
  cold: >
    A cautious estimate for short pulses of about 10 mA, not a measurement. Take your cell's curves
    from its data sheet before you rely on it.
