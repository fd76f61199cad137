# SPDX-License-Identifier: Apache-2.0
"""`hopseal plan` with a scenario, against a simulation of the same."""

import json

import pytest

from hopseal import cli

SITE = """\
duration: 12h
measure_from: 1h
channel: {exponent: 5, shadowing_db: 0, fading_db: 0}
config: {wake_interval: 1s, reading_interval: 5min}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: relay, at: [14, 0, 0]}
  - {name: slow, at: [27, 2, 0], role: leaf}
  - {name: quick, at: [27, -2, 0], role: leaf, config: {reading_interval: 10s}, start: 45min}
  - {name: far, at: [500, 0, 0], role: leaf}
"""


@pytest.fixture
def site(tmp_path, host_program):
    (tmp_path / "site.yaml").write_text(SITE)
    return str(tmp_path / "site.yaml")


def test_each_node_s_current_is_close_to_the_simulated_one(site, tmp_path, capsys):
    assert cli.main(["plan", site, "--json"]) == 0
    nodes = json.loads(capsys.readouterr().out)["nodes"]
    assert nodes["sink"]["plan"] is nodes["far"]["plan"] is None
    assert nodes["relay"]["plan"]["schedule"]["forwarded_per_s"] == pytest.approx(1 / 10 + 1 / 300)

    assert cli.main(["sim", site, "--engine=host", f"--out={tmp_path}"]) == 0
    simulated = json.loads((tmp_path / "summary.json").read_text())["nodes"]
    for name in ("relay", "slow", "quick"):
        planned_ua = nodes[name]["plan"]["power_w"] / 3 * 1e6
        assert planned_ua == pytest.approx(simulated[name]["mean_ua"], rel=0.25), name


def test_the_table_opens_with_the_first_battery_to_run_out(site, capsys):
    assert cli.main(["plan", site, "--battery", "cr2032"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("The first battery to run out is relay's")
    assert "never joined" in printed.splitlines()[-1]


def test_an_option_that_the_scenario_overrides_is_refused(site, capsys):
    assert cli.main(["plan", site, "--reading-interval", "1s"]) == 1
    assert "change it with --set" in capsys.readouterr().err
