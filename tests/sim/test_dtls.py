# SPDX-License-Identifier: Apache-2.0
"""samples/dtls reads an SHT4x and sends it over a DTLS socket across two hops."""

import itertools
import re
from ipaddress import IPv6Address

import pytest

from hopseal.sim import air, plan

READING = re.compile(
    r"^\[ *([\d.]+)\].*Reading from (\S+): millicelsius=(-?\d+) millipercent=(\d+)", re.MULTILINE
)
# What dtls3.yaml scripts: from when, in seconds, the sensor has which temperature and humidity.
AT_FIRST, CHANGED = (0, 21.5, 40), (30, -7.25, 81)
SENSOR_REBOOTED, SINK_REBOOTED = (45, 4, 66), (70, 30.75, 12)
SCRIPT = [AT_FIRST, CHANGED, SENSOR_REBOOTED, SINK_REBOOTED]
# Where a unicast frame has its addresses, which the air carries reversed.
DESTINATION, SOURCE = slice(5, 13), slice(13, 21)


@pytest.fixture(scope="module")
def run(simulate, dtls_image):
    return simulate("dtls3.yaml", dtls_image)


def console(run, name):
    return (run.folder / run.nodes[name]["log"]).read_text("utf-8")


def step_of(celsius, humidity):
    """The step of the script that has these values, to the SHT4x's resolution."""
    (step,) = (s for s in SCRIPT if s[1:] == pytest.approx((celsius, humidity), abs=0.005))
    return step


def test_the_sink_gets_each_scripted_value_in_turn_across_a_reboot_of_either_end(run):
    steps = []
    for at, sender, celsius, humidity in READING.findall(console(run, "sink")):
        identifier = int(IPv6Address(sender)) & (2**64 - 1)
        assert identifier ^ (0x02 << 56) == int(run.nodes["cellar"]["eui64"], 16)
        steps.append(step_of(int(celsius) / 1000, int(humidity) / 1000))
        assert float(at) > steps[-1][0]
    assert [step for step, _ in itertools.groupby(steps)] == SCRIPT
    assert all(steps.count(step) >= 2 for step in SCRIPT)


def test_the_sensor_gets_receipts_and_the_relay_sends_none(run):
    assert console(run, "cellar").count("Reading confirmed") >= 2 * len(SCRIPT)
    assert "No SHT4x, so this node routes and collects" in console(run, "relay")


def test_every_frame_between_them_goes_through_the_relay(run):
    names = {bytes.fromhex(node["eui64"])[::-1]: name for name, node in run.nodes.items()}
    hops = {
        (names[frame[SOURCE]], names[frame[DESTINATION]])
        for frame in air.read_frames(run.folder / plan.AIR_PCAP)
        if frame[SOURCE] in names and frame[DESTINATION] in names
    }
    assert hops == {("cellar", "relay"), ("relay", "sink"), ("sink", "relay"), ("relay", "cellar")}
