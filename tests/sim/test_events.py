# SPDX-License-Identifier: Apache-2.0
"""Each kind of scenario event reaches the firmware and has its effect."""

import pytest

SCENARIO = """\
duration: 60s
channel: {shadowing_db: 0, fading_db: 0}
config: {reading_interval: 2s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: walker, at: [3, 0, 0]}
  - {name: outcast, at: [0, 5, 0]}
events:
  - {at: 15s, replay: {from: 5s, to: 10s, at: [1, 1, 0]}}
  - {at: 21s, inject: {frame: 41d8 00 5348 ffff, at: [1, 1, 0]}}
  - {at: 22s, console: {node: sink, line: hopseal counters}}
  - {at: 24s, power_off: outcast}
  - {at: 28s, power_on: outcast}
  - {at: 30s, move: {node: walker, to: [40, 0, 0], speed: 3 m/s}}
  - {at: 38s, revoke: outcast}
"""


@pytest.fixture(scope="session")
def run(simulate, image, tmp_path_factory):
    path = tmp_path_factory.mktemp("scenario") / "events.yaml"
    path.write_text(SCENARIO)
    return simulate(path, image)


def test_replayed_and_broken_frames_are_counted_and_no_reading_repeats(run):
    asked = run.events("sink", "counters")[0]
    assert 22 <= asked["at"] < 23
    assert asked["counters"]["replay"] >= 4
    assert asked["counters"]["frame_malformed"] == 1
    assert run.summary["readings"]["duplicates"] == 0


def test_a_node_is_silent_while_it_is_off(run):
    assert [round(event["at"]) for event in run.events("outcast", "boot")] == [0, 28]
    assert [event for event in run.events("outcast", "made") if 24 < event["at"] < 28] == []


def test_a_node_that_walks_away_raises_its_power_and_keeps_delivering(run):
    walker = run.nodes["walker"]
    before = [event["dbm"] for event in run.events("walker", "power") if event["at"] < 30]
    assert walker["tx_dbm"] > before[-1]
    assert walker["delivered"] == walker["made"] >= 21


def test_a_revocation_spreads_and_shuts_the_node_out(run):
    for name in ("sink", "walker"):
        assert [event["version"] for event in run.events(name, "revocation")] == [1]
    assert 35 < run.nodes["outcast"]["last_delivered_s"] < 39
