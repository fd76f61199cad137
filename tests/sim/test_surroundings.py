# SPDX-License-Identifier: Apache-2.0
"""Measured links, interference and drift, as both engines make them.

A multicast is sent once and never acknowledged, so its delivery is that of single frames.
"""

import csv
from collections import Counter

import k7_files
import numpy as np
import pytest
from k7_files import both_ways

from hopseal.compare.channel import success
from hopseal.sim import plan
from hopseal.sim.air import read_frames
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline

# From the sink, after a first round in which every link is perfect: RSSI and delivery.
LINKS = {"faint": (-101, 0.9), "half": (-88, 0.5), "loud": (-55, 0.2), "good": (-70, 1.0)}
COUNT = 2000
BURST = f"from: sink, to: neighbors, bytes: 62, every: 15ms, count: {COUNT}"
SHORT = BURST.replace(str(COUNT), "400")
SCENARIO = f"""\
duration: 135s
radio_channel: 20
channel: {{trace: t.k7.gz}}
config: {{reading_interval: 0, txpower_policy: fixed, txpower_fixed_dbm: 0, txpower_max_dbm: 0}}
nodes:
  - {{name: sink, trace_id: 0, role: sink}}
  - {{name: faint, trace_id: 1}}
  - {{name: half, trace_id: 2}}
  - {{name: loud, trace_id: 3}}
  - {{name: good, trace_id: 4}}
  - {{name: cut, trace_id: 5}}
events:
  - {{at: 30s, console: {{node: sink, line: hopseal neighbors}}}}
  - {{at: 41s, send: {{{BURST}}}}}
  - {{at: 72s, loss: {{from: sink, to: faint, db: 1}}}}
  - {{at: 72s, loss: {{from: sink, to: loud, db: 4}}}}
  - {{at: 72s, send: {{{SHORT}}}}}
  - {{at: 81s, noise: {{dbm: -30, channels: [15, 19, 21]}}}}
  - {{at: 81s, send: {{{SHORT}}}}}
  - {{at: 90s, noise: {{dbm: -88, channels: 20}}}}
  - {{at: 90s, send: {{{SHORT}}}}}
  - {{at: 100s, noise: {{dbm: -50, duty: 0.2}}}}
  - {{at: 100s, send: {{{SHORT}}}}}
  - {{at: 110s, noise: {{dbm: -72}}}}
  - {{at: 111s, send: {{from: sink, to: neighbors, bytes: 62}}}}
  - {{at: 120s, noise: {{duty: 0}}}}
  - {{at: 125s, send: {{{SHORT}}}}}
"""


@pytest.fixture(scope="module", params=["host", "renode"])
def engine_image(request):
    return request.getfixturevalue("bare_image") if request.param == "renode" else None


@pytest.fixture(scope="module")
def outcome(simulate, engine_image, tmp_path_factory):
    rows = [r for s in (0, 80) for n in range(1, 6) for r in both_ways(s, 0, n, -60 - 5 * n, 20)]
    rows += [(40, n, 0, 20, -70, 1.0) for n in range(1, 6)]
    rows += [(40, 0, n, 20, *link) for n, link in enumerate(LINKS.values(), 1)]
    rows += [r for n in range(1, 6) for r in both_ways(0, 0, n, channel=15)]
    rows = [(*r[:4], -94, 1.0) if r[:3] == (80, 0, 1) else r for r in rows]
    return simulate(k7_files.write(tmp_path_factory.mktemp("air"), rows, SCENARIO), engine_image)


def delivery(outcome, flow: int, node: str) -> float:
    flow = outcome.summary["flows"][flow]
    return flow["receivers"].get(node, 0) / flow["sent"]


def on_air(outcome, start_s: float, end_s: float) -> Counter:
    """How many frames there were of each length and power."""
    with (outcome.folder / plan.AIR_CSV).open() as table:
        rows = zip(csv.DictReader(table), read_frames(outcome.folder / plan.AIR_PCAP), strict=True)
        return Counter(
            (len(frame), int(row["dbm"]))
            for row, frame in rows
            if start_s <= int(row["time_us"]) / 1e6 < end_s
        )


def test_each_link_delivers_what_was_measured_whatever_its_strength(outcome):
    assert on_air(outcome, 41, 72).most_common(1) == [((100, 0), COUNT)]
    for name, (_, pdr) in LINKS.items():
        assert delivery(outcome, 0, name) == pytest.approx(pdr, abs=0.03)


def test_less_power_lowers_delivery_along_the_error_curve(outcome):
    ratios = np.linspace(-4, 4, 801)
    at_0_dbm = np.interp(0.9, success(ratios, 100, 0), ratios)
    expected = success(np.array([at_0_dbm - 1]), 100, 0)[0]
    assert delivery(outcome, 1, "faint") == pytest.approx(expected, abs=0.07)
    assert (delivery(outcome, 1, "loud"), delivery(outcome, 1, "good")) == (0, 1)


def test_a_link_with_no_row_is_dead_until_the_next_burst(outcome):
    assert (delivery(outcome, 0, "cut"), delivery(outcome, 2, "cut")) == (0, 1)


def test_the_reported_strength_is_the_traces(outcome):
    margins = [
        each["margin_db"]
        for each in sorted(outcome.events("sink", "neighbor"), key=lambda e: e["peer"])
    ]
    assert margins == pytest.approx([35, 30, 25, 20, 15], abs=1)


def test_noise_on_other_channels_does_nothing(outcome):
    assert min(delivery(outcome, 2, name) for name in LINKS) > 0.99


def test_noise_below_the_cca_threshold_drowns_only_weak_links(outcome):
    assert delivery(outcome, 3, "faint") == 0
    assert delivery(outcome, 3, "good") > 0.99


def test_a_frame_survives_bursts_only_between_them(outcome):
    # It starts in a clear slot, and its 3.4 ms reach into one or two more: about 0.8 ** 1.7.
    assert delivery(outcome, 4, "good") == pytest.approx(0.68, abs=0.07)


def test_steady_noise_above_the_highest_cca_threshold_stops_all_sending_until_it_ends(outcome):
    assert not on_air(outcome, 110.01, 120)
    assert delivery(outcome, 6, "good") > 0.99


def test_the_report_draws_the_tree_of_nodes_that_have_no_positions(outcome):
    page = (outcome.folder / "report.html").read_text("utf-8")
    assert "<h2>Tree at the end" in page
    assert page.count('<path class="edge"') == 5


DRIFT = """\
duration: 120s
config: {reading_interval: 0}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: leaf, at: [5, 0, 0], role: leaf, config: {reading_interval: 1s}}
events:
  - {at: 20s, drift: {node: sink, ppm: 50000}}
  - {at: 20s, drift: {node: leaf, ppm: -100000}}
  - {at: 70s, reboot: sink}
"""


def test_a_clock_drifts_from_the_event_on_and_through_a_reboot(simulate, engine_image, tmp_path):
    (tmp_path / "drift.yaml").write_text(DRIFT, "utf-8")
    outcome = simulate(tmp_path / "drift.yaml", engine_image)
    uptimes = [outcome.nodes[name]["account"]["uptime_s"] for name in ("sink", "leaf")]
    assert uptimes == pytest.approx([49.8 * 1.05, 20 + 99.8 * 0.9], abs=0.05)
    assert len(outcome.events("leaf", "made")) == pytest.approx(110, abs=2)


def test_drift_ppm_gives_each_node_its_own_error_by_the_seed(tmp_path):
    nodes = "".join(f"  - {{name: n{n}, at: [0, 0, 0], role: sink}}\n" for n in range(200))
    (tmp_path / "s.yaml").write_text(f"duration: 1s\ndrift_ppm: 5\nnodes:\n{nodes}", "utf-8")

    def errors(seed: int) -> list[int]:
        actions = Timeline(Scenario(tmp_path / "s.yaml", [f"seed={seed}"])).actions
        return [each.ppm for each in actions if isinstance(each, plan.Drift)]

    assert set(errors(1)) == set(range(-5, 6))
    assert errors(1) == errors(1) != errors(2)
