# SPDX-License-Identifier: Apache-2.0
"""`hopseal plan` against a leaf on the host engine, whose radio times the engine measures."""

import json

import pytest

from hopseal.cli import main
from hopseal.sim import runner
from hopseal.sim.scenario import Scenario
from hopseal.units import SECOND

PAIR = """\
duration: 1d
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: leaf, at: [10, 0, 0], role: leaf}
"""


@pytest.mark.usefixtures("host_program")
@pytest.mark.parametrize(
    ("schedule", "changes"),
    [
        ("reading_interval=1min poll_interval=30s", "duration=2d"),
        (
            "reading_interval=10s poll_interval=5s",
            "duration=6h txpower_policy=fixed txpower_fixed_dbm=8",
        ),
        (
            "reading_interval=10min poll_interval=2min key_update_interval=5min "
            "handshake_interval=1h security_level=7",
            "duration=3d",
        ),
    ],
    ids=["usual", "busy-and-loud", "quiet-with-fast-rotation"],
)
def test_the_plan_and_a_simulated_leaf_agree_within_a_tenth(tmp_path, capsys, schedule, changes):
    path = tmp_path / "pair.yaml"
    path.write_text(PAIR)
    scenario = Scenario(path, [*schedule.split(), *changes.split()])
    leaf = runner.simulate(scenario, tmp_path, "host").summary.nodes["leaf"]
    assert leaf.delivered == leaf.made > 0

    options = [f"--{setting.replace('_', '-')}" for setting in schedule.split()]
    assert main(["plan", "--json", f"--dbm={leaf.tx_dbm}", *options]) == 0
    plan = json.loads(capsys.readouterr().out)
    watts = leaf.energy_mj / 1000 / (scenario.values.duration / SECOND)
    print(f"plan over run: power {plan['power_w'] / watts:.3f}", end=", ")
    print(f"radio time {plan['radio_on_fraction'] / leaf.radio_on_fraction:.3f}")
    assert plan["power_w"] == pytest.approx(watts, rel=0.1)
    # Sleep is most of a leaf's energy, and would hide a wrong model of the protocol.
    assert plan["radio_on_fraction"] == pytest.approx(leaf.radio_on_fraction, rel=0.1)


@pytest.mark.usefixtures("host_program")
@pytest.mark.parametrize("capacitor", ["4.7mF", "10mF", "0.1F"])
def test_a_node_joins_just_above_the_planned_start_voltage_and_not_below(
    tmp_path, capsys, capacitor
):
    assert main(["plan", "--json", "--capacitor", capacitor]) == 0
    start_v = json.loads(capsys.readouterr().out)["harvest"]["gates"]["handshake"]["start_v"]
    path = tmp_path / "pair.yaml"
    for full_v in (start_v - 0.01, start_v + 0.01):
        supply = f"{{capacitor: {capacitor}, panel: 50mW, daylight: 24h, full: {full_v:.3f}V"
        path.write_text(PAIR.replace("leaf}", f"leaf, supply: {supply}, restart: 1.9V}}}}"))
        words = ["sim", str(path), "--engine=host", "--set=duration=5min", f"--out={tmp_path}"]
        assert main(words) == 0
        held_back = "never joined: the harvest gate" in capsys.readouterr().out
        summary = json.loads((tmp_path / "summary.json").read_text())
        assert (summary["keys"]["handshakes"] == 0) == held_back == (full_v < start_v)
