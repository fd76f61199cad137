# SPDX-License-Identifier: Apache-2.0

description: |
  One channel of a Zephyr sensor, which Hopseal reports as a value. docs/values.md has an example.

compatible: "hopseal,sensor-value"

include: base.yaml

properties:
  sensor:
    type: phandle
    required: true

  channel:
    type: string
    required: true
    description: |
      The end of a SENSOR_CHAN_ name, such as "humidity" or "ambient_temp". It is also the value's
      name, unless there is a label.

  unit:
    type: string
    description: One of SenML's. The usual channels have theirs by default.

  decimals:
    type: int
    default: 2
    enum: [0, 1, 2, 3, 4, 5, 6]

  interval-ms:
    type: int
    default: 0
    description: How often it is read. The default follows the setting reading_interval.

  change:
    type: int
    default: 0
    description: A sample is kept only if it differs from the last by so many of its last decimal.
