# SPDX-License-Identifier: Apache-2.0
"""Delivery over many hops and hours, on the host engine."""

import pytest
from mesh_grid import write_grid


@pytest.mark.parametrize("lifetime_s", [500, 1000, 1500, 2000, 2500])
def test_every_reading_arrives_once_at_any_key_lifetime(simulate, lifetime_s):
    run = simulate("lifetime10.yaml", None, "--set", f"handshake_interval={lifetime_s}s")
    readings = run.summary["readings"]
    assert readings["made"] > 6300
    assert (readings["delivered"], readings["duplicates"]) == (readings["made"], 0)
    assert run.summary["keys"]["handshakes"] >= 9 * (1 + 7200 // lifetime_s)
    assert [run.nodes[f"n{n}"]["parent"] for n in (6, 7, 8, 9)] == ["n1", "n2", "n3", "n4"]


@pytest.mark.parametrize("seed", range(1, 11))
def test_an_office_delivers_995_in_1000(simulate, seed):
    readings = simulate("office17.yaml", None, "--seed", str(seed)).summary["readings"]
    assert readings["made"] > 5300
    assert readings["delivered"] >= 0.995 * readings["made"]
    assert readings["duplicates"] == 0


def test_500_nodes_report_within_5_minutes_and_then_deliver_99_in_100(simulate, tmp_path):
    run = simulate(write_grid(tmp_path / "grid.yaml", 25, 20), None)
    readings = run.summary["readings"]
    assert len(run.nodes) == 500
    assert run.summary["all_reporting_s"] <= 300
    assert readings["made"] > 4800
    assert readings["delivered"] >= 0.99 * readings["made"]


def test_1000_nodes_deliver_995_in_1000_from_minute_5_to_minute_20(simulate, tmp_path):
    run = simulate(write_grid(tmp_path / "grid.yaml", 40, 25, "20min"), None)
    assert run.summary["readings"]["made"] > 14_000
    assert run.lost() <= 0.005 * run.summary["readings"]["made"]
