# SPDX-License-Identifier: Apache-2.0
"""The messages that give Home Assistant a device for each node, and an entity for each value."""

import json
import re

from hopseal.gateway.model import Value
from hopseal.gateway.mqtt.topics import Topics

# SenML's units, as Home Assistant spells them, with the device class that allows that unit.
_UNITS: dict[str, tuple[str, str | None]] = {
    "Cel": ("°C", "temperature"),
    "K": ("K", "temperature"),
    "%RH": ("%", "humidity"),
    "%EL": ("%", "battery"),
    "/100": ("%", None),
    "V": ("V", "voltage"),
    "mV": ("mV", "voltage"),
    "A": ("A", "current"),
    "mA": ("mA", "current"),
    "W": ("W", "power"),
    "Pa": ("Pa", "pressure"),
    "hPa": ("hPa", "pressure"),
    "kPa": ("kPa", "pressure"),
    "lx": ("lx", "illuminance"),
    "W/m2": ("W/m²", "irradiance"),
    "m": ("m", "distance"),
    "m/s": ("m/s", "speed"),
    "m/s2": ("m/s²", None),
    "kg": ("kg", "weight"),
    "Hz": ("Hz", "frequency"),
    "s": ("s", "duration"),
    "dBm": ("dBm", "signal_strength"),
    "ug/m3": ("µg/m³", None),
}
_LEAST_STEP = 0.001
_INT32_MAX = 2**31 - 1


def _identifier(name: str) -> str:
    """Only these characters are allowed, and two names must never give one identifier."""
    return re.sub("[^A-Za-z0-9_]", lambda match: f"-{ord(match[0]):x}-", name)


def _component(value: Value) -> str:
    if value.boolean:
        return "switch" if value.settable else "binary_sensor"
    return "number" if value.settable else "sensor"


def _particulars(value: Value) -> dict[str, object]:
    """A template gives Python's spelling of a boolean, and a command takes JSON's."""
    if value.boolean and value.settable:
        return {
            "state_on": "True",
            "state_off": "False",
            "payload_on": "true",
            "payload_off": "false",
        }
    if value.boolean:
        return {"payload_on": "True", "payload_off": "False"}
    unit, kind = _UNITS.get(value.unit, (value.unit, None))
    fields: dict[str, object] = {"unit_of_measurement": unit, "device_class": kind}
    fields = {key: text for key, text in fields.items() if text}
    if not value.settable:
        return fields | {"state_class": "measurement"}
    scale = 10**value.decimals
    low, high = value.limits or (-_INT32_MAX / scale, _INT32_MAX / scale)
    return fields | {"min": low, "max": high, "step": max(_LEAST_STEP, 1 / scale), "mode": "box"}


def topic_of(prefix: str, node: str, value: Value) -> str:
    return f"{prefix}/{_component(value)}/hopseal_{node}/{_identifier(value.name)}/config"


def payload_of(topics: Topics, node: str, name: str, value: Value) -> str:
    # Jinja reads a JSON string as the same text, so no name can become part of the template.
    key = json.dumps(value.name, ensure_ascii=False)
    config = {
        "name": value.name.replace("_", " ").capitalize(),
        "unique_id": f"hopseal_{node}_{_identifier(value.name)}",
        "state_topic": topics.state(name),
        "value_template": "{{ value_json.get(" + key + ") }}",
        "availability": [{"topic": topics.bridge}, {"topic": topics.availability(name)}],
        "availability_mode": "all",
        "device": {"identifiers": [f"hopseal_{node}"], "name": name, "model": "Hopseal node"},
        **_particulars(value),
    }
    if value.settable:
        config |= {"command_topic": topics.setter(name, value.name), "qos": 1}
    return json.dumps(config)
