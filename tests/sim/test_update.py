# SPDX-License-Identifier: Apache-2.0
"""Whole networks take an image, on the host engine."""

import pytest
from conftest import changed, shared
from layouts import SINK, node, outage, ring

from hopseal.sim import updates

pytestmark = pytest.mark.usefixtures("host_program")

CHANNEL = {"exponent": 5, "shadowing_db": 0, "fading_db": 1}
QUICK = {"reading_interval": "30s", "poll_interval": "5s"}
ROW = [SINK, node("near", [13, 0]), node("far", [26, 0]), node("leaf", [39, 0], "leaf")]
SMALL = {"bytes": 20_000, "version": "0.3.0"}
PAGES = 21


@pytest.fixture
def roll(on_host):
    def run(nodes, duration, /, *events, **update):
        events = [{"at": "1min", "update": SMALL | update}, *events]
        keys = {"gateway": True, "channel": CHANNEL, "config": QUICK, "events": events}
        return on_host(nodes, duration=duration, **keys)

    return run


def outcome(run, number=0):
    result = run.summary["updates"][number]
    return result["result"], result["nodes"]


def when(run, name, state):
    return next(event for event in run.events(name, "update") if event["state"] == state)


@pytest.mark.parametrize(("wake", "limit_min"), [("0s", 40), ("500ms", 120)])
def test_fifty_nodes_on_measured_links_take_250_kb(simulate, tmp_path, wake, limit_min):
    path = shared("grenoble50.yaml")

    def change(scenario):
        scenario["channel"]["trace"] = str(path.parent / scenario["channel"]["trace"])
        scenario["config"]["wake_interval"] = wake
        events = [{"at": "10min", "update": {"bytes": 250_000, "version": "0.3.0"}}]
        scenario.update(gateway=True, events=events, duration=f"{10 + limit_min}min")

    run = simulate(changed(path, tmp_path, change), None)

    assert {each["version"] for each in run.nodes.values()} == {"0.3.0"}
    last = max(run.nodes, key=lambda name: run.nodes[name]["updated_s"])
    print(f"all updated after {run.nodes[last]['updated_s'] / 60 - 10:.1f} min; {run.lost()} lost")
    assert last == "n0"
    assert run.lost() <= 0.005 * run.summary["readings"]["made"]
    sources = [when(run, name, "ready")["from"] for name in run.nodes if name != "n0"]
    assert sum(each["parent"] for each in sources) > 0.95 * 49 * 249


@pytest.mark.parametrize("wake", ["0s", "500ms"])
def test_the_download_costs_a_sleeping_leaf_under_two_joules(on_host, wake):
    nodes = [
        SINK,
        node("router", [13, 0], config={"wake_interval": wake}),
        ROW[2] | {"role": "leaf"},
    ]
    update = {"at": "5min", "update": {"bytes": 250_000, "version": "0.3.0"}}
    keys = {"gateway": True, "channel": CHANNEL, "duration": "70min", "measure_from": "5min"}
    # With the battery too low for the swap, all that it spends beyond the usual is the download.
    low = {"at": "1s", "adc": {"node": "far", "vdd": 2.2}}
    busy, idle = (on_host(nodes, events=[low, *more], **keys) for more in ([update], []))

    joules = (busy.nodes["far"]["mean_ua"] - idle.nodes["far"]["mean_ua"]) * 3 * 65 * 60 / 1e6
    print(f"{joules:.2f} J")
    assert when(busy, "far", "low_battery")["pages"] == 249
    assert busy.nodes["far"]["version"] == "0.2.0"
    assert 0.3 < joules <= 2


def test_nodes_restart_from_the_edge_inwards_and_lose_no_reading(roll):
    run = roll(ROW, "10min")

    assert outcome(run) == ("done", dict.fromkeys(run.nodes, "updated"))
    leaf, far, near, sink = (when(run, name, "trial")["at"] for name in reversed(run.nodes))
    assert run.nodes["leaf"]["updated_s"] < min(far, near) - 10
    assert abs(far - near) < 5
    assert max(run.nodes[name]["updated_s"] for name in ("far", "near")) < sink
    assert leaf < far
    assert run.lost() == 0


def test_a_power_cut_at_any_flash_operation_only_delays_a_node(on_host):
    leaves = ring(34, 5)
    events = [
        {"at": "90s", "flash_cut": {"node": leaf["name"], "operation": number}}
        for number, leaf in enumerate(leaves, 1)
    ]
    events.append({"at": "2min", "update": {"bytes": 9_000, "version": "0.3.0", "first": 0}})
    run = on_host([SINK, *leaves], gateway=True, config=QUICK, duration="15min", events=events)

    cut = [bool(run.events(leaf["name"], "brownout")) for leaf in leaves]
    assert cut == sorted(cut, reverse=True)
    assert cut[20] and not cut[-1], "the operations of a whole update were each cut once"
    assert outcome(run) == ("done", dict.fromkeys(run.nodes, "updated"))
    assert {each["version"] for each in run.nodes.values()} == {"0.3.0"}


def test_a_transfer_goes_on_through_outages_of_the_gateway_the_parent_and_the_node(roll):
    events = [
        {"at": "100s", "gateway": "stop"},
        {"at": "130s", "gateway": "start"},
        *outage("near", 150, 200),
        *outage("far", 260, 290),
        {"at": "330s", "reboot": "sink"},
    ]
    run = roll(ROW, "20min", *events, bytes=250_000)

    assert outcome(run) == ("done", dict.fromkeys(run.nodes, "updated"))
    resumed = when(run, "far", "ready")
    assert 0 < resumed["from"]["parent"] < resumed["pages"] - 20


@pytest.mark.parametrize("fault", ["silent", "hang"])
def test_a_bad_image_is_undone_on_the_first_node_and_reaches_no_other(roll, fault):
    mended = {"at": "40min", "update": SMALL | {"version": "0.3.1"}}
    run = roll(ROW, "50min", mended, fault=fault)

    paused = dict.fromkeys(("sink", "near", "far"), "paused")
    assert outcome(run) == ("halted", paused | {"leaf": "reverted"})
    assert all(when(run, name, "trial")["at"] > 40 * 60 for name in paused)
    assert outcome(run, 1) == ("done", dict.fromkeys(run.nodes, "updated"))


def test_routers_of_another_kind_carry_an_image_that_they_do_not_take(roll):
    valves = [node(f"valve{n}", [39, n - 1], "leaf", application="valve") for n in range(3)]
    run = roll([*ROW, *valves], "10min", application="valve")

    updated = {each["name"]: "updated" for each in valves}
    assert outcome(run) == ("done", dict.fromkeys(run.nodes, "skipped") | updated)
    assert all(when(run, name, "ready")["from"]["parent"] == PAGES for name in updated)
    assert all(len(run.events(each["name"], "boot")) == 1 for each in ROW)


def test_a_node_that_was_off_gets_the_image_from_a_parent_that_runs_it(roll):
    again = {"at": "21min", "update": SMALL}
    run = roll(ROW, "26min", *outage("leaf", 50, 20 * 60), again)

    assert outcome(run)[0] == "incomplete"
    assert outcome(run, 1)[1] == dict.fromkeys(run.nodes, "current") | {"leaf": "updated"}
    assert when(run, "leaf", "ready")["from"]["parent"] == PAGES


def test_one_node_alone_fetches_from_the_gateway(roll):
    run = roll(ROW, "6min", nodes="leaf")

    assert outcome(run) == ("done", {"leaf": "updated"})
    assert when(run, "leaf", "ready")["from"]["gateway"] == PAGES
    assert not run.events("far", "update")


def test_a_harvester_fetches_no_faster_than_its_panel_allows_and_never_browns_out(roll):
    supply = {"capacitor": "20mF", "panel": "200uW", "daylight": "24h"}
    run = roll([SINK, node("leaf", [13, 0], "leaf", supply=supply)], "2h", bytes=100_000, first=0)

    assert when(run, "leaf", "low_battery")["at"] > 5 * 60
    assert not run.events("leaf", "brownout")
    assert outcome(run) == ("incomplete", {"sink": "updated", "leaf": "low_battery"})


def test_the_host_engine_starts_with_the_version_of_the_stock_application(on_host):
    assert on_host([SINK], duration="1s").nodes["sink"]["version"] == str(updates.STOCK_VERSION)
