# SPDX-License-Identifier: Apache-2.0
"""Whole networks with a gateway: every sample is stored once, with its time, at a bounded cost."""

import contextlib
import sqlite3

import pytest
from conftest import SCENARIOS, changed, shared

VALVES = [f"valve{number}" for number in range(1, 5)]


def query(run, text, *values):
    with contextlib.closing(sqlite3.connect(run.folder / "network/gateway.sqlite")) as database:
        return database.execute(text, values).fetchall()


def assert_stored_once_and_in_time(run, reset=()):
    """Samples wait in RAM, so only a node that is reset may lose any, and only its own."""
    readings = run.summary["readings"]
    print(readings)
    for name, node in run.nodes.items():
        assert node["delivered"] + node["destroyed"] == node["made"], name
        assert name in reset or node["destroyed"] == 0, name
        assert run.counted(name, "sample_dropped") == 0
    assert readings["duplicates"] == 0
    assert readings["worst_time_error_s"] <= 2
    # Every value has numbers of the one row, so a gap or a repeat would show here.
    boots = "SELECT node, count(*), max(seq) + 1, sum(verified) FROM readings GROUP BY node, boot"
    names = {node["eui64"]: name for name, node in run.nodes.items()}
    for node, count, numbers, verified in query(run, boots):
        assert names[node] in reset or count == numbers == verified, names[node]


def stops(start, end):
    return [{"at": start, "gateway": "stop"}, {"at": end, "gateway": "start"}]


def cuts(*pairs):
    return [
        {"at": f"{minute + late}min", kind: name}
        for name, minute in pairs
        for late, kind in ((0, "power_off"), (3, "power_on"))
    ]


def test_a_greenhouse_loses_nothing_while_its_gateway_stops_for_a_day(simulate, tmp_path):
    def change(scenario):
        scenario |= {"gateway": True, "duration": "36h"}
        scenario["events"] += stops("9h", "33h")

    run = simulate(changed(shared("greenhouse49.yaml"), tmp_path, change), None)
    assert_stored_once_and_in_time(run, reset=["relay2"])
    assert run.summary["readings"]["latency_s"]["max"] > 24 * 3600
    assert run.lost() == 0


def test_nor_when_relays_and_the_sink_lose_power_while_they_carry_the_backlog(simulate, tmp_path):
    victims = [("gateway", 1505), ("relay1", 1512), ("relay3", 1519), ("relay4", 1526)]

    def change(scenario):
        scenario |= {"gateway": True, "duration": "29h"}
        scenario["events"] += stops("1h", "25h") + cuts(*victims, ("gateway", 1533))

    run = simulate(changed(shared("greenhouse49.yaml"), tmp_path, change), None)
    assert_stored_once_and_in_time(run, reset=["relay2", *dict(victims)])


def test_a_chain_on_batteries_does_the_same_and_sends_the_newest_first(simulate, tmp_path):
    def change(scenario):
        scenario |= {"gateway": True, "duration": "27h"}
        scenario["config"] = {"wake_interval": "500ms", "reading_interval": "5min"}
        scenario["events"] = stops("1h", "25h") + cuts(("sink", 1502), ("near", 1506))

    run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, change), None)
    assert_stored_once_and_in_time(run, reset=["near", "sink"])
    first = "SELECT received - time FROM readings WHERE node = ? AND received > 9e4 ORDER BY id"
    assert query(run, first, run.nodes["far"]["eui64"])[0][0] <= 310


def test_past_its_buffer_a_node_drops_the_oldest_and_counts_them(simulate, tmp_path):
    def change(scenario):
        scenario |= {"gateway": True, "duration": "4h", "config": {"reading_interval": "10s"}}
        scenario["events"] = stops("10min", "150min")

    run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, change), None)
    rows = query(run, "SELECT seq FROM readings WHERE node = ?", run.nodes["far"]["eui64"])
    numbers = {seq for (seq,) in rows}
    missing = sorted(set(range(max(numbers))) - numbers)
    assert missing == list(range(missing[0], missing[-1] + 1))
    assert missing[0] < 130
    # The stop brings 1,680 samples for 1,280 places. Some others had arrived, but were unconfirmed.
    assert 400 <= len(missing) <= run.counted("far", "sample_dropped") <= len(missing) + 20


def test_commands_to_valves_are_confirmed_within_four_seconds(simulate, tmp_path):
    def change(scenario):
        scenario["gateway"] = True
        scenario["events"] += [
            {"at": f"{26 + place + 10 * turn}min", "set": {"node": name, "values": wish}}
            for turn in range(60)
            for place, name in enumerate(VALVES)
            for wish in [{"led": turn % 2 == 0}]
        ]

    run = simulate(changed(shared("greenhouse49.yaml"), tmp_path, change), None)
    commands = run.summary["commands"]
    print(commands)
    assert commands["confirmed"] == commands["sent"] == 240
    assert commands["latency_s"]["p99"] <= 4
    assert [len(run.events(name, "led")) for name in VALVES] == [60] * 4


@pytest.mark.parametrize("wake_interval", [0, "500ms"])
def test_sealing_costs_a_leaf_at_most_two_fifths_more(simulate, tmp_path, wake_interval):
    def microamps(gateway):
        def change(scenario):
            scenario |= {"gateway": gateway, "duration": "1d", "events": []}
            scenario["config"] = {"wake_interval": wake_interval, "reading_interval": "1min"}

        run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, change), None)
        assert run.lost() == 0
        assert not gateway or query(run, "SELECT min(verified) FROM readings") == [(1,)]
        return run.nodes["leaf"]["mean_ua"]

    sealed, plain = microamps(True), microamps(False)
    print(f"{sealed:.2f} uA against {plain:.2f} uA")
    assert plain < sealed <= 1.4 * plain


def test_plain_readings_can_be_turned_off(simulate, tmp_path):
    def change(scenario):
        scenario |= {"duration": "20min", "config": {"plain_readings": "off"}, "events": []}

    run = simulate(changed(SCENARIOS / "battery4.yaml", tmp_path, change), None)
    assert run.events("far", "made")
    assert run.events("sink", "status")
    assert run.events("sink", "reading") == []
