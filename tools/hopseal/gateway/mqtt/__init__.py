# SPDX-License-Identifier: Apache-2.0
"""The gateway's values and commands on MQTT. docs/mqtt.md describes the topics."""
