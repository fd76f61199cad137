# SPDX-License-Identifier: Apache-2.0
"""`hopseal compare` on the host engine."""

import json
from collections import Counter

import pytest

from hopseal import frames
from hopseal.cli import main
from hopseal.compare.optimum import optimum
from hopseal.settings import Objective
from hopseal.sim import air, plan, runner
from hopseal.sim.scenario import Scenario

pytestmark = pytest.mark.usefixtures("host_program")

TRIO = """\
duration: 6min
measure_from: 2min
config: {reading_interval: 4s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: near, at: [12, 0, 0]}
  - {name: far, at: [45, 0, 0]%s}
"""


@pytest.fixture
def compare(tmp_path, capsys):
    def run(*options, far=""):
        scenario = tmp_path / "$trio_[b]$.yaml"
        scenario.write_text(TRIO % far)
        status = main(["compare", str(scenario), "--out", str(tmp_path), *options])
        printed = capsys.readouterr()
        if status:
            return None, printed.err
        return json.loads((tmp_path / "compare.json").read_text()), " ".join(printed.out.split())

    return run


def test_every_policy_and_level_runs_and_none_beats_the_optimum(compare, tmp_path):
    result, printed = compare("--seeds", "2")
    rows = {row["name"]: row for row in result["policies"]}
    levels = [f"fixed/{dbm}" for dbm in (-40, -20, -16, -12, -8, -4, 0, 4, 8)]
    assert list(rows) == [
        "margin/radiated",
        "margin/battery",
        "threshold",
        "threshold_floor",
        *levels,
    ]
    assert result["seeds"] == [1, 2]

    good = [row["energy"] for row in rows.values() if row["delivery"] >= 0.995]
    for objective, measure in (("radiated", "data_radiated_uj"), ("battery", "data_charge_uc")):
        bound = result["optimum"][objective]
        assert bound["energy"] < min(energy[measure] for energy in good) < 3 * bound["energy"]
        assert all(best["dbm"] > -40 for best in bound["best_fixed"])
    assert all(each["total_charge_uc"] > each["data_charge_uc"] for each in good)
    loud, plain = (rows[name]["energy"]["data_radiated_uj"] for name in ("fixed/8", "fixed/0"))
    assert loud / plain == pytest.approx(10**0.8, rel=0.15)

    assert all("far" in run["left_out"] for run in rows["fixed/-40"]["runs"])
    assert "fixed/-40 left nodes out on 2 of 2 seeds" in printed
    assert (tmp_path / "compare.png").read_bytes().startswith(b"\x89PNG")


def test_a_slow_run_is_stopped_and_the_rest_is_still_written(compare):
    result, printed = compare("--seeds=1", "--only=fixed/+8", "--time-limit=0.001ms")
    (row,) = result["policies"]
    assert (row["name"], row["stopped_seeds"], row["delivery"]) == ("fixed/8", [1], None)
    assert "fixed/8 passed --time-limit" in printed


@pytest.mark.parametrize(
    ("options", "far", "message"),
    [
        (["--set", "txpower_policy=fixed"], "", "compare varies txpower_policy itself"),
        ([], ", config: {txpower_fixed_dbm: 4}", ":7: compare varies txpower_fixed_dbm"),
        (["--only", "fixed/8", "--set", "txpower_max_dbm=4"], "", "'fixed/8' is not known"),
        (["--set", "duration=130s"], "", "no reading counts"),
    ],
)
def test_a_comparison_that_would_mislead_is_refused(compare, options, far, message):
    result, printed = compare(*options, far=far)
    assert result is None
    assert message in printed


@pytest.mark.parametrize("seed", [2, 3])
def test_the_engine_needs_the_attempts_and_the_bytes_that_the_optimum_assumes(tmp_path, seed):
    """One marginal link, shadowed and fading, whose ACKs all arrive."""
    path = tmp_path / "pair.yaml"
    path.write_text(
        f"duration: 20min\nseed: {seed}\n"
        "config: {reading_interval: 1s, txpower_policy: fixed, txpower_fixed_dbm: -40}\n"
        "channel: {shadowing_db: 1}\n"
        "nodes:\n"
        "  - {name: sink, at: [0, 0, 0], role: sink, config: {txpower_fixed_dbm: 0}}\n"
        "  - {name: one, at: [4.3, 0, 0], config: {txpower_max_dbm: -40}}\n"
    )
    scenario = Scenario(path)
    summary = runner.simulate(scenario, tmp_path, "host").summary
    lengths = Counter(map(len, air.read_frames(tmp_path / plan.AIR_PCAP)))
    bound = optimum(scenario, Objective.RADIATED)
    chance = bound.hops["one"].chance
    assert 0.5 < chance < 0.9
    assert summary.readings.delivered == summary.readings.made
    # Readings 256 to 1199 have frames of one length.
    assert lengths[frames.reading_psdu(1000)] / 944 == pytest.approx(1 / chance, rel=0.05)
