# SPDX-License-Identifier: Apache-2.0
"""Steady noise, and bursts of it."""

import pytest
import yaml
from conftest import SCENARIOS
from layouts import SINK, node

NODES = [SINK, node("plug", [3, 0]), node("door", [0, 3], "leaf")]


def test_noise_above_the_threshold_is_measured_and_sent_through(on_host):
    run = on_host(NODES, duration="1h", channel={"shadowing_db": 0, "noise_dbm": -84})
    assert run.lost() <= 0.01 * run.summary["readings"]["made"]
    assert {status["noise_dbm"] for status in run.events("sink", "status")} == {-84}


@pytest.mark.parametrize("jammed_from", ["0s", "10min"])
def test_a_jammed_leaf_counts_that_and_backs_off(on_host, jammed_from):
    def door(events: list[dict]) -> dict:
        run = on_host(NODES, duration="1h", measure_from="10min", events=events)
        return run.nodes["door"]

    jammed = door([{"at": jammed_from, "noise": {"dbm": -50, "duty": 1}}])
    assert jammed["delivered"] == 0
    assert jammed["counters"]["channel_busy"] > 0
    assert jammed["mean_ua"] <= 3 * door([])["mean_ua"]


def test_what_was_made_during_a_jam_arrives_after_it(on_host):
    events = [
        {"at": "10min", "noise": {"dbm": -50, "duty": 1}},
        {"at": "20min", "noise": {"dbm": -50, "duty": 0}},
    ]
    run = on_host(NODES, duration="23min", events=events)
    assert run.lost() == 0


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_an_office_delivers_995_in_1000_beside_busy_wifi(on_host, seed):
    office = yaml.safe_load((SCENARIOS / "office17.yaml").read_text("utf-8"))
    events = [{"at": "0s", "noise": {"dbm": -70, "duty": 0.3}}]
    run = on_host(**office | {"seed": seed, "events": events})
    print(run.summary["readings"])
    assert run.lost() <= 0.005 * run.summary["readings"]["made"]
