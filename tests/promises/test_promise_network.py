# SPDX-License-Identifier: Apache-2.0
"""Released and new images take turns along three hops, so every link has one of each."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
import release

from hopseal.sim import runner
from hopseal.sim.console import read_events
from hopseal.sim.scenario import Scenario
from hopseal.sim.summary import Summary

REBOOT_S, REVOKE_S = 45, 80
# The outcast hears only the middle router, and the leaf does too.
SCENARIO = """\
duration: 110s
channel: {{exponent: 5, shadowing_db: 0, fading_db: 1}}
config: {{reading_interval: 3s, key_update_interval: 12s, handshake_interval: 30s}}
nodes:
  - {{name: sink, at: [0, 0, 0], role: sink, firmware: {even}}}
  - {{name: near, at: [13, 0, 0], firmware: {odd}}}
  - {{name: middle, at: [26, 0, 0], firmware: {even}}}
  - {{name: leaf, at: [41, 0, 0], role: leaf, firmware: {odd}, config: {{poll_interval: 2s}}}}
  - {{name: outcast, at: [33, 11, 0], role: leaf, firmware: {odd}}}
events:
  - {{at: {reboot}s, reboot: middle}}
  - {{at: 25s, send: {{from: {upper}, to: {lower}, bytes: 600, every: 4s, count: 2}}}}
  - {{at: 35s, send: {{from: {lower}, to: {upper}, bytes: 600, every: 4s, count: 2}}}}
  - {{at: 70s, challenge: {{nodes: leaf}}}}
  - {{at: {revoke}s, revoke: outcast}}
"""


@dataclass(frozen=True)
class Run:
    folder: Path
    summary: Summary
    warnings: list[str]

    def events(self, node: str, kind: str) -> list[dict]:
        found = read_events(self.folder / f"{node}.log", (kind,))
        return [event | {"at": time_us / 1e6} for time_us, event in found]


@pytest.fixture(scope="module")
def released_image(image_kind: str) -> Path:
    if image_kind == "bare":
        if not release.is_in_history():
            pytest.skip(f"the history lacks the release, {release.COMMIT}: git fetch --unshallow")
        return release.bare_image()
    if not os.environ.get("RELEASED_FIRMWARE"):
        pytest.skip(f"needs RELEASED_FIRMWARE=, a Zephyr image built from {release.COMMIT}")
    return Path(os.environ["RELEASED_FIRMWARE"]).resolve()


@pytest.fixture(scope="module", params=["released sink", "new sink"])
def run(request, image: Path, released_image: Path, tmp_path_factory) -> Run:
    old, new = json.dumps(str(released_image)), json.dumps(str(image))
    # Only a new image can send test traffic, which the released one between them must forward.
    if request.param == "released sink":
        parts = {"even": old, "odd": new, "upper": "near", "lower": "leaf"}
    else:
        parts = {"even": new, "odd": old, "upper": "sink", "lower": "middle"}
    folder = tmp_path_factory.mktemp("mixed")
    path = folder / "mixed.yaml"
    path.write_text(SCENARIO.format(reboot=REBOOT_S, revoke=REVOKE_S, **parts))
    result = runner.simulate(Scenario(path), folder)
    return Run(folder, result.summary, result.warnings)


def test_every_event_is_carried_out_with_no_warning(run):
    assert (run.summary.failures, run.warnings) == ([], [])


def test_every_reading_crosses_three_hops_once(run):
    parents = {name: run.summary.nodes[name].parent for name in ("near", "middle", "leaf")}
    assert parents == {"near": "sink", "middle": "near", "leaf": "middle"}
    for name in parents:
        node = run.summary.nodes[name]
        assert node.delivered == node.made - node.destroyed >= 25
    assert run.summary.readings.duplicates == 0


def test_keys_rotate_on_every_link_and_a_reboot_heals(run):
    for name in ("near", "middle", "leaf"):
        parent = run.summary.nodes[run.summary.nodes[name].parent].eui64
        states = {event["state"] for event in run.events(name, "link") if event["peer"] == parent}
        assert {"up", "updated", "rekeyed"} <= states
    assert [round(event["at"]) for event in run.events("middle", "boot")] == [0, REBOOT_S]


def test_the_leaf_sleeps(run):
    assert run.summary.nodes["leaf"].duty_cycle < 0.1


def test_fragments_pass_in_both_directions(run):
    assert [(flow.sent, flow.delivered, flow.duplicates) for flow in run.summary.flows] == [
        (2, 2, 0)
    ] * 2


def test_a_challenge_reaches_the_leaf_and_its_signed_reading_the_sink(run):
    assert (run.summary.signed.verified, run.summary.signed.refused) == (1, {})


def test_status_reports_reach_the_sink(run):
    senders = {event["from"] for event in run.events("sink", "status")}
    assert senders >= {run.summary.nodes[name].eui64 for name in ("near", "middle", "leaf")}


def test_a_revocation_spreads_and_shuts_the_outcast_out(run):
    for name in ("sink", "near", "middle", "leaf"):
        assert [event["version"] for event in run.events(name, "revocation")] == [1]
    assert REVOKE_S - 5 < run.summary.nodes["outcast"].last_delivered_s < REVOKE_S + 3


def test_neither_image_takes_the_other_s_messages_for_damage(run):
    for node in run.summary.nodes.values():
        assert [
            reason for reason in node.counters if "malformed" in reason or "mic" in reason
        ] == []


# Every router hears its two neighbours on a ring, which passes through the sink.
RING = """\
duration: 150s
measure_from: 20s
channel: {{exponent: 5, shadowing_db: 0, fading_db: 1}}
config: {{reading_interval: 10s}}
nodes:
  - {{name: sink, at: [0, 0, 0], role: sink, firmware: {sink}}}
  - {{name: a, at: [13, 7, 0], firmware: {new}}}
  - {{name: b, at: [26, 7, 0], firmware: {old}}}
  - {{name: c, at: [36, 0, 0], firmware: {new}}}
  - {{name: d, at: [26, -7, 0], firmware: {new}}}
  - {{name: e, at: [13, -7, 0], firmware: {old}}}
events:
  - {{at: 30s, power_off: sink}}
  - {{at: 70s, power_on: sink}}
  - {{at: 115s, power_off: a}}
"""


@pytest.mark.parametrize("sink", ["old", "new"])
def test_a_mixed_ring_comes_through_outages_of_its_sink_and_of_a_router(
    image, released_image, tmp_path, sink
):
    images = {"old": json.dumps(str(released_image)), "new": json.dumps(str(image))}
    path = tmp_path / "ring.yaml"
    path.write_text(RING.format(sink=images[sink], **images))
    summary = runner.simulate(Scenario(path), tmp_path).summary
    for name in "bcde":
        assert summary.nodes[name].last_delivered_s > 135
    for name in "cd":
        assert summary.nodes[name].delivered == summary.nodes[name].made
