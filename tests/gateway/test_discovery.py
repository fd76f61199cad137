# SPDX-License-Identifier: Apache-2.0
"""Discovery messages, against what Home Assistant's manual says of each MQTT platform."""

import json
import re

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment

from hopseal.gateway.model import Value
from hopseal.gateway.mqtt import discovery
from hopseal.gateway.mqtt.topics import Topics, level, name_in

NODE = "0248530000000002"
COMMON = {"name", "unique_id", "state_topic", "value_template", "device", "qos"}
COMMON |= {"availability", "availability_mode"}
MEASURED = {"unit_of_measurement", "device_class"}
KEYS = {
    "sensor": COMMON | MEASURED | {"state_class"},
    "binary_sensor": COMMON | {"payload_on", "payload_off"},
    "switch": COMMON | {"command_topic", "payload_on", "payload_off", "state_on", "state_off"},
    "number": COMMON | MEASURED | {"command_topic", "min", "max", "step", "mode"},
}
AWKWARD = ["a/b", "a+b", "#", "a b", "a-20-b", "50%", 'x") }}{{ 7 * 7', "\\", "é", "\0", "\uffff"]


def announced(value, name="shed"):
    topic = discovery.topic_of("homeassistant", NODE, value)
    platform = re.fullmatch(r"homeassistant/(\w+)/[\w-]+/[\w-]+/config", topic, re.ASCII)[1]
    config = json.loads(discovery.payload_of(Topics("hopseal"), NODE, name, value))
    assert config.keys() <= KEYS[platform]
    assert ("command_topic" in config) == value.settable
    return platform, config


def shown(config, state):
    template = ImmutableSandboxedEnvironment().from_string(config["value_template"])
    return template.render(value_json=state)


def test_a_measurement_has_the_unit_that_its_class_allows():
    platform, config = announced(Value("humidity", "%RH", decimals=1))
    assert platform == "sensor"
    assert (config["device_class"], config["unit_of_measurement"]) == ("humidity", "%")
    assert shown(config, {"humidity": 61.5}) == "61.5"
    assert shown(config, {}) == "None"
    assert "device_class" not in announced(Value("soil", "cbar"))[1]


@pytest.mark.parametrize(("settable", "word"), [(True, "state"), (False, "payload")])
def test_a_boolean_renders_as_the_words_that_are_announced(settable, word):
    platform, config = announced(Value("valve", boolean=True, settable=settable))
    assert platform == ("switch" if settable else "binary_sensor")
    assert shown(config, {"valve": True}) == config[f"{word}_on"]
    assert shown(config, {"valve": False}) == config[f"{word}_off"]


def test_a_number_states_its_range_and_a_step_that_is_allowed():
    platform, config = announced(Value("flow", decimals=5, settable=True, limits=(0, 2.5)))
    assert (platform, config["min"], config["max"], config["step"]) == ("number", 0, 2.5, 0.001)


def test_no_name_becomes_a_wildcard_a_template_or_another_name():
    configs = [announced(Value(name, settable=True), name)[1] for name in AWKWARD]
    assert len({config["unique_id"] for config in configs}) == len(AWKWARD)
    for name, config in zip(AWKWARD, configs, strict=True):
        assert shown(config, {name: 3}) == "3"
        assert Topics("hopseal").split(config["command_topic"]) == [name, "set", name]
        assert not re.search("[/+#\0\uffff]", level(name))
        assert name_in(level(name)) == name
