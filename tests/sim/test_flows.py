# SPDX-License-Identifier: Apache-2.0
"""`send`: datagrams in every direction and size, on the host engine and on each image."""

import pytest

from hopseal.errors import HopsealError
from hopseal.sim import runner
from hopseal.sim.latency import Latency, latency_of
from hopseal.sim.scenario import Scenario

NODES = """\
channel: {exponent: 4, shadowing_db: 0, fading_db: 0}
config: {reading_interval: 5s, poll_interval: 1s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: relay, at: [35, 0, 0]}
  - {name: far, at: [70, 0, 0]}
  - {name: leaf, at: [35, -35, 0], role: leaf}
  - {name: absent, at: [5000, 0, 0], config: {reading_interval: 0}}
"""
FLOWS = f"""\
duration: 70s
measure_from: 20s
radio_channel: 26
{NODES}
events:
  - {{at: 18s, send: {{from: far, to: sink, bytes: 1, every: 100ms, count: 100}}}}
  - {{at: 30s, send: {{from: sink, to: far, bytes: 1232, every: 1s, count: 2}}}}
  - {{at: 33s, send: {{from: leaf, to: far, bytes: 1232}}}}
  - {{at: 36s, send: {{from: far, to: leaf, bytes: 200, every: 1300ms, count: 3}}}}
  - {{at: 42s, send: {{from: sink, to: neighbors, bytes: 3, count: 2}}}}
  - {{at: 45s, send: {{from: sink, to: absent, bytes: 20}}}}
  - {{at: 45s, send: {{from: absent, to: sink, bytes: 1232, count: 3}}}}
  - {{at: 50s, reboot: far}}
  - {{at: 60s, send: {{from: sink, to: far, bytes: 50}}}}
  - {{at: 60s, send: {{from: far, to: sink, bytes: 50, count: 4}}}}
  - {{at: 61500ms, power_off: far}}
"""


@pytest.fixture(scope="module", params=["host", "bare", "zephyr"])
def outcome(request, simulate, tmp_path_factory):
    path = tmp_path_factory.mktemp("flows") / "flows.yaml"
    path.write_text(FLOWS, "utf-8")
    kind = request.param
    return simulate(path, None if kind == "host" else request.getfixturevalue(f"{kind}_image"))


def counts(outcome, *numbers):
    flows = [outcome.summary["flows"][number] for number in numbers]
    return [(f["sent"], f["refused"], f["delivered"], f["duplicates"]) for f in flows]


def test_the_smallest_and_largest_go_up_down_and_across(outcome):
    assert counts(outcome, 0, 1, 2, 3) == [(80, 0, 80, 0), (2, 0, 2, 0), (1, 0, 1, 0), (3, 0, 3, 0)]
    assert [outcome.summary["flows"][3][key] for key in ("from", "to")] == ["far", "leaf"]


def test_a_multicast_counts_at_each_neighbor_and_not_at_its_sender(outcome):
    flow = outcome.summary["flows"][4]
    # The leaf hears the sink and the relay about equally, and is a neighbour only of its parent.
    leaf = {"leaf": 2} if outcome.nodes["leaf"]["parent"] == "sink" else {}
    assert (flow["to"], flow["sent"], flow["receivers"]) == ("neighbors", 2, {"relay": 2} | leaf)
    assert not [each for each in outcome.events("sink", "datagram") if each["bytes"] == 3]


def test_a_sender_with_no_route_or_no_room_refuses(outcome):
    assert counts(outcome, 5, 6) == [(0, 1, 0, 0), (1, 2, 0, 0)]
    assert outcome.summary["flows"][5]["latency_s"] is None


def test_flows_go_on_after_a_reboot_and_end_with_the_power(outcome):
    assert counts(outcome, 7, 8) == [(1, 0, 1, 0), (2, 2, 2, 0)]


def test_latency_grows_with_size_and_with_sleep(outcome):
    small, large, _, sleeper = (flow["latency_s"] for flow in outcome.summary["flows"][:4])
    # Two frames and an ACK take over 3 ms, and 1,232 bytes 40 ms on each hop.
    assert 0.003 < small["median"] < 0.03 < 0.08 < large["median"] < 0.6
    assert 0.3 < sleeper["max"] < 1.5
    readings = outcome.summary["readings"]["latency_s"]
    assert 0.002 < readings["median"] <= readings["p99"] <= readings["max"] < 15


def test_the_99th_percentile_is_a_delay_that_happened():
    assert latency_of(range(1000, 201_000, 1000)) == Latency(0.1005, 0.198, 0.2)


@pytest.mark.parametrize(
    "ends", ["from: sink, to: far", "from: far, to: sink", "from: sink, to: neighbors"]
)
def test_an_image_without_the_command_is_refused_before_the_run(tmp_path, bare_image, ends):
    (tmp_path / "own.elf").write_bytes(bare_image.read_bytes().replace(b"BYTES NUMBER", bytes(12)))
    nodes = NODES.replace("name: far,", "name: far, firmware: own.elf,")
    path = tmp_path / "s.yaml"
    path.write_text(f"duration: 9s\n{nodes}events: [{{at: 1s, send: {{{ends}, bytes: 9}}}}]")
    with pytest.raises(HopsealError, match=r"'far' cannot take part, since .*own\.elf has no"):
        runner.simulate(Scenario(path), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("send: {from: sink, to: far, bytes: 1233}", "must be from 1 to 1232"),
        ("send: {from: sink, to: sink, bytes: 1}", "the same node"),
        ("send: {from: sink, to: fra, bytes: 1}", "did you mean 'far'"),
        ("send: {from: sink, to: far, bytes: 1, every: 1ms, count: 999999999}", "500,000 steps"),
        ("noise: {duty: 0.5}", "'dbm' is missing"),
        ("noise: {dbm: -60, duty: 30}", "must be from 0 to 1"),
        ("noise: {dbm: -60, channels: [6]}", "must be from 11 to 26"),
        ("drift: {node: far, ppm: -1000000}", "must be from -100000"),
    ],
)
def test_a_bad_event_is_refused(tmp_path, event, cause):
    path = tmp_path / "s.yaml"
    path.write_text(f"duration: 1h\n{NODES}events: [{{at: 1s, {event}}}]")
    with pytest.raises(HopsealError, match=cause):
        runner.simulate(Scenario(path), tmp_path / "out", "host")
