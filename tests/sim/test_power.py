# SPDX-License-Identifier: Apache-2.0
"""The power policies on whole networks over ten seeds, and on the firmware in Renode."""

import json
import random
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

SCENARIOS = Path(__file__).parents[2] / "renode" / "scenarios"


def compare(scenario: Path, out: Path, policies: str, seeds: int = 10) -> tuple[dict, dict]:
    command = ["compare", scenario, "--out", out, "--seeds", str(seeds), "--only", policies]
    subprocess.run([sys.executable, "-m", "hopseal", *command], check=True)
    result = json.loads((out / "compare.json").read_text("utf-8"))
    return {row["name"]: row for row in result["policies"]}, result["optimum"]


@pytest.fixture(scope="module")
def office(tmp_path_factory, host_program):
    out = tmp_path_factory.mktemp("office")
    return compare(SCENARIOS / "office17.yaml", out, "margin,fixed/0,fixed/8,threshold")


def test_radiated_delivers_no_less_than_threshold(office):
    rows, _ = office
    assert rows["margin/radiated"]["worst_delivery"] >= 0.995
    assert rows["margin/radiated"]["delivery"] >= rows["threshold"]["delivery"]


def test_radiated_is_far_below_0_dbm_and_near_the_optimum(office):
    rows, optimum = office
    radiated = rows["margin/radiated"]["energy"]["data_radiated_uj"]
    assert radiated * 15 <= rows["fixed/0"]["energy"]["data_radiated_uj"]
    assert optimum["radiated"]["energy"] < radiated <= 2 * optimum["radiated"]["energy"]


def test_all_that_is_radiated_is_far_below_0_dbm_with_either_objective(office):
    rows, _ = office
    quiet, usual, fixed = (
        rows[name]["energy"] for name in ("margin/radiated", "margin/battery", "fixed/0")
    )
    assert quiet["total_radiated_uj"] * 18 <= fixed["total_radiated_uj"]
    assert usual["total_radiated_uj"] * 2 <= fixed["total_radiated_uj"]
    assert usual["total_charge_uc"] <= 0.9 * fixed["total_charge_uc"]


def test_battery_draws_less_charge_than_the_usual_fixed_levels(office):
    rows, _ = office
    charge = rows["margin/battery"]["energy"]["data_charge_uc"]
    assert rows["margin/battery"]["worst_delivery"] >= 0.995
    assert charge <= 0.88 * rows["fixed/0"]["energy"]["data_charge_uc"]
    assert charge <= 0.45 * rows["fixed/8"]["energy"]["data_charge_uc"]


def test_no_fixed_level_suits_a_campus(tmp_path, host_program):
    # Each level above these radiates more, and those below leave the outlying nodes out.
    levels = "fixed/-16,fixed/-12,fixed/-8,fixed/-4,fixed/0"
    rows, optimum = compare(SCENARIOS / "campus19.yaml", tmp_path, f"margin/radiated,{levels}")
    best_fixed = fmean(best["energy"] for best in optimum["radiated"]["best_fixed"])
    assert rows["margin/radiated"]["worst_delivery"] >= 0.99
    assert rows["margin/radiated"]["energy"]["data_radiated_uj"] * 2 <= best_fixed


def scattered(width: float, depth: float, floors: int) -> list[list[float]]:
    draw = random.Random(1)
    return [
        [round(draw.uniform(0, width), 1), round(draw.uniform(0, depth), 1), draw.randrange(floors)]
        for _ in range(16)
    ]


LAYOUTS = {
    "corridor": ([[22 * step, 0, 0] for step in range(1, 11)], {}),
    "field": (scattered(200, 200, 1), {}),
    "tower": (scattered(25, 25, 6), {}),
    "factory": (scattered(70, 40, 1), {"exponent": 3.5, "fading_db": 5, "shadowing_db": 6}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_defaults_suit_other_layouts(layout, tmp_path, host_program):
    places, channel = LAYOUTS[layout]
    nodes = [{"name": f"n{number}", "at": at} for number, at in enumerate(places)]
    scenario = {
        "duration": "1h",
        "measure_from": "15min",
        "channel": channel,
        "config": {"reading_interval": "8s"},
        "nodes": [{"name": "sink", "at": [0, 0, 0], "role": "sink"}, *nodes],
    }
    path = tmp_path / f"{layout}.yaml"
    path.write_text(json.dumps(scenario), "utf-8")
    rows, optimum = compare(path, tmp_path, "margin", seeds=2)
    for objective, measure in (("radiated", "data_radiated_uj"), ("battery", "data_charge_uc")):
        row = rows[f"margin/{objective}"]
        assert row["worst_delivery"] >= 0.995
        # The optimum retries without limit, which gains most where fading is deep.
        assert row["energy"][measure] <= 3 * optimum[objective]["energy"]


def test_the_firmware_steps_down_and_back_up_after_a_loss(simulate, image):
    run = simulate("fade2.yaml", image)
    steps = run.events("node", "power")
    assert [step["dbm"] for step in steps if step["at"] < 30][-1] == -20
    assert any(30 < step["at"] < 35 and step["dbm"] >= -8 for step in steps)
    assert -8 <= run.nodes["node"]["tx_dbm"] <= 0
    assert run.nodes["node"]["delivered"] == run.nodes["node"]["made"] >= 50
