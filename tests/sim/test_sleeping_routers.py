# SPDX-License-Identifier: Apache-2.0
"""Whole networks on batteries: what they deliver, how soon, and at what current."""

import json
import os
from statistics import median

import pytest
from conftest import SCENARIOS, changed, shared

from hopseal.cli import main

ROUTERS = ("near", "far")


def of_role(run, role, field):
    return [node[field] for node in run.nodes.values() if node["role"] == role]


def assert_runs_on_batteries(run):
    readings = run.summary["readings"]
    duty, microamps = (of_role(run, "router", field) for field in ("duty_cycle", "mean_ua"))
    print(
        f"{readings['delivered']} of {readings['made']}, latency {readings['latency_s']},"
        f" all reported by {run.summary['all_reporting_s']} s; median router {median(duty):.2%}"
        f" and {median(microamps):.1f} uA, busiest {max(duty):.2%} and {max(microamps):.1f} uA"
    )
    assert readings["delivered"] >= 0.999 * readings["made"] > 0
    assert readings["latency_s"]["median"] <= 1.5
    assert run.summary["all_reporting_s"] <= 300
    assert median(duty) <= 0.009 and median(microamps) <= 75
    assert max(duty) <= 0.02


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 5])
def test_a_testbed_of_50_lasts_three_years(simulate, seed):
    path = shared("grenoble50.yaml")
    assert_runs_on_batteries(simulate(path, None, "--set=wake_interval=500ms", f"--seed={seed}"))


def test_an_office_lasts_three_years(simulate):
    options = (
        "wake_interval=500ms reading_interval=1min duration=2h measure_from=10min drift_ppm=40"
    )
    run = simulate("office17.yaml", None, *(f"--set={each}" for each in options.split()))
    assert_runs_on_batteries(run)


def test_a_greenhouse_has_nothing_but_its_sink_on_mains(simulate):
    run = simulate(shared("greenhouse49.yaml"), None)
    flows = run.summary["flows"]
    print(of_role(run, "router", "mean_ua"), [flow["latency_s"] for flow in flows])
    assert run.lost() == 0
    assert max(of_role(run, "router", "mean_ua")) <= 120
    assert [flow["delivered"] for flow in flows] == [60] * 4
    sent = {event["number"]: event["at"] for event in run.events("gateway", "send")}
    arrivals = (event for n in range(1, 5) for event in run.events(f"valve{n}", "datagram"))
    assert sum(event["at"] - sent[event["number"]] <= 2.5 for event in arrivals) >= 0.99 * 240


def test_a_leaf_pays_at_most_half_more_under_a_sleeping_parent(simulate, tmp_path):
    def leaf_microamps(wake_interval):
        def calm(scenario):
            scenario |= {"duration": "1d", "config": {"wake_interval": wake_interval}, "events": []}

        run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, calm), None)
        assert run.lost() == 0
        return run.nodes["leaf"]["mean_ua"]

    sleeping, awake = leaf_microamps("500ms"), leaf_microamps(0)
    print(f"{sleeping:.2f} uA against {awake:.2f} uA")
    assert awake < sleeping <= 1.5 * awake


@pytest.mark.parametrize("node", ["near", "far", "leaf"])
def test_a_node_carried_into_a_freezer_and_out_again_loses_nothing(simulate, tmp_path, node):
    def freeze(scenario):
        scenario |= {"duration": "3h", "drift_ppm": 0}
        scenario["events"] = [
            {"at": "1h", "drift": {"node": node, "ppm": -70}},
            {"at": "2h", "drift": {"node": node, "ppm": 0}},
            {"at": "10min", "send": {"from": "sink", "to": "leaf", "bytes": 16} | every},
        ]

    every = {"every": "10min", "count": 16}
    run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, freeze), None)
    assert run.lost() == 0
    assert run.summary["flows"][0]["delivered"] == 16
    assert max(of_role(run, "router", "mean_ua")) <= 75


def test_a_router_runs_from_the_capacitor_and_panel_that_the_plan_gives(simulate, tmp_path, capsys):
    options = "--json --wake-interval=500ms --forwards=1 --capacitor=5F --daylight=10h"
    assert main(["plan", *options.split()]) == 0
    panel_w = json.loads(capsys.readouterr().out)["harvest"]["panel_w"]

    def harvest(scenario):
        scenario |= {"duration": "2d", "config": {"wake_interval": "500ms"}, "events": []}
        panel = f"{1.2 * panel_w * 1e6:.0f}uW"
        scenario["nodes"][2]["supply"] = {"capacitor": "5F", "panel": panel, "daylight": "10h"}

    run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, harvest), None)
    assert run.nodes["far"]["brownouts"]["total"] == 0
    assert run.lost() == 0


@pytest.mark.parametrize("interval", ["125ms", "500ms", "2s"])
def test_the_plan_and_the_account_agree_with_the_engine(simulate, tmp_path, capsys, interval):
    def calm(scenario):
        scenario |= {"duration": "6h", "config": {"wake_interval": interval}}
        scenario["events"] = [{"at": "5min", "console": {"node": "near", "line": "hopseal energy"}}]

    run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, calm), None)
    near = run.nodes["near"]
    options = f"--json --wake-interval={interval} --forwards=2 --dbm={near['tx_dbm']}"
    capsys.readouterr()
    assert main(["plan", *options.split()]) == 0
    plan = json.loads(capsys.readouterr().out)
    planned = plan["power_w"] / plan["voltage_v"] * 1e6
    first, last = run.events("near", "energy")
    account = (last["total_uj"] - first["total_uj"]) / 3 / (last["at"] - first["at"])
    print(f"engine {near['mean_ua']:.1f} uA, account {account:.1f} uA, plan {planned:.1f} uA")
    assert account == pytest.approx(near["mean_ua"], rel=0.05)
    assert planned == pytest.approx(near["mean_ua"], rel=0.15)


def test_the_report_marks_routers_that_sleep(simulate):
    run = simulate("battery4.yaml", None)
    page = (run.folder / "report.html").read_text("utf-8")
    assert [node["wake_interval_s"] for node in run.nodes.values()] == [None, 0.5, 0.5, None]
    assert page.count("router, listens every 500 ms") == page.count('<circle class="dozing"') == 2


def test_firmware_delivers_for_an_hour_and_draws_what_the_engine_says(simulate, image):
    emulated, modelled = simulate("battery4.yaml", image), simulate("battery4.yaml", None)
    for name in ROUTERS:
        print(name, *(f"{run.nodes[name]['mean_ua']:.1f} uA" for run in (emulated, modelled)))
    assert emulated.lost() == 0
    assert emulated.summary["flows"][0]["delivered"] == 5
    assert emulated.summary["keys"]["updates"] >= 6
    assert emulated.summary["keys"]["handshakes"] >= 4
    for name in ROUTERS:
        assert emulated.nodes[name]["mean_ua"] == pytest.approx(
            modelled.nodes[name]["mean_ua"], rel=0.2
        )


@pytest.mark.parametrize("released", ["sink", "far", "leaf"])
def test_a_released_node_never_depends_on_a_window(simulate, zephyr_image, tmp_path, released):
    """A sleeping router stays awake for a released parent, and hides from released children."""
    if not os.environ.get("RELEASED_FIRMWARE"):
        pytest.skip("needs RELEASED_FIRMWARE=, the Zephyr image of the last release")

    def mix(scenario):
        scenario |= {"duration": "6min", "measure_from": "2min", "events": []}
        scenario["config"] = {"reading_interval": "20s"}
        for node in scenario["nodes"]:
            if node["name"] == released:
                node["firmware"] = os.path.realpath(os.environ["RELEASED_FIRMWARE"])
            elif node["name"] in ROUTERS:
                node["config"] = {"wake_interval": "500ms"}

    run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, mix), zephyr_image)
    if released == "sink":
        assert run.lost() == 0
        assert run.nodes["near"]["duty_cycle"] > 0.9 and run.nodes["far"]["duty_cycle"] < 0.02
    else:
        assert run.nodes[released]["parent"] is None
        assert run.nodes["near"]["delivered"] == run.nodes["near"]["made"] > 0
