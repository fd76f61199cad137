# SPDX-License-Identifier: Apache-2.0
"""The monitor tells a node that has stopped reporting from a sink that cannot be heard."""

import contextlib
import json
from pathlib import Path

import pytest
from rich.console import Console
from scripted_board import SENSOR, reading, rows

from hopseal.fleet.recorder import Recorder
from hopseal.fleet.view import Reading, View

STATUS = {"event": "status", "from": SENSOR}


class Clock:
    def __init__(self, view):
        self.now = view.clock() // 1 + 1
        view.clock = lambda: self.now


def shown(view):
    console = Console(width=200)
    with console.capture() as capture:
        console.print(view.table())
    return capture.get()


def states():
    lines = map(json.loads, Path("states.jsonl").read_text().splitlines())
    return [(line["format"], line["name"], line["state"]) for line in lines]


def send_readings(view, clock, gaps, first=0):
    for seq, gap in enumerate(gaps, first):
        clock.now += gap
        view.add(Reading(SENSOR, 7, seq, 21.25))


def assert_overdue_after(view, clock, seconds):
    clock.now += seconds - 1
    assert view.overdue() == []
    clock.now += 2
    assert view.overdue() == [SENSOR]


@pytest.fixture
def view():
    return View()


@pytest.fixture
def clock(view):
    return Clock(view)


@pytest.mark.parametrize(
    ("gaps", "patience"),
    [
        ([60] * 3, 240),
        ([5] * 9, 20),
        ([0.125] * 99, 10),
        ([3600] * 9, 2400),
        ([60], 2400),
        ([0.01] * 30, 2400),
        ([60] * 5 + [600] + [0.01] * 9 + [60], 240),
    ],
    ids=["default", "fast", "fastest", "hourly", "one", "a burst", "an outage and its burst"],
)
def test_each_node_is_judged_by_its_own_interval(view, clock, gaps, patience):
    send_readings(view, clock, gaps)
    assert_overdue_after(view, clock, patience)


@pytest.mark.parametrize(("gap", "patience"), [(600, 2400), (20, 2400), (7200, 28_800)])
def test_a_node_with_no_readings_is_judged_by_its_status(view, clock, gap, patience):
    for _ in range(4):
        clock.now += gap
        view.take(STATUS)
    assert_overdue_after(view, clock, patience)


def test_a_route_or_a_closed_link_is_no_sign_of_life(view, clock):
    view.take({"event": "route", "to": SENSOR})
    clock.now += 2000
    view.take({"event": "link", "peer": SENSOR, "state": "down"})
    assert_overdue_after(view, clock, 400)


def test_a_node_whose_readings_were_turned_off_is_silent_only_once(view, clock):
    send_readings(view, clock, [5] * 9)
    assert_overdue_after(view, clock, 20)
    view.mark_silent(SENSOR)
    view.take(STATUS)
    assert_overdue_after(view, clock, 2400)


@pytest.mark.parametrize(("gap", "patience"), [(5, 120), (60, 240)])
def test_nodes_have_time_to_find_a_sink_that_returns(view, clock, gap, patience):
    send_readings(view, clock, [gap] * 3)
    view.take({"event": "halted"})
    clock.now += 86_400
    assert view.overdue() == []
    view.listen_anew()
    assert_overdue_after(view, clock, patience)


def test_the_noise_floor_has_a_column_once_a_node_reports_it(view):
    for nothing in ({}, {"noise_dbm": "loud"}):
        view.take(STATUS | nothing)
        assert "Noise" not in shown(view)
    view.take(STATUS | {"noise_dbm": -71})
    assert [line.split()[-1] for line in shown(view).splitlines()] == ["Noise", "-71"]


def test_silence_and_return_are_told_shown_and_recorded_once(watch, sink):
    clock = Clock(watch.view)
    send_readings(watch.view, clock, [60] * 3)
    clock.now += 300
    watch.until(lambda: watch.news)
    watch.tick()
    assert shown(watch.view).splitlines()[-1].split()[:2] == ["=[red]", "silent"]
    sink.say("reading", **reading(9))
    watch.until(rows)
    assert watch.news == ["=[red] is silent: not heard for 5 min", "=[red] is heard again"]
    assert states() == [(1, "=[red]", "silent"), (1, "=[red]", "reporting")]


@pytest.mark.parametrize("how", ["unplugged", "hung", "halted"])
def test_no_node_is_blamed_while_the_sink_is_away(watch, sink, how):
    clock, status = Clock(watch.view), sink.status
    send_readings(watch.view, clock, [60] * 3)
    if how == "unplugged":
        sink.unplug()
    sink.has_shell, sink.status = how != "hung", None
    clock.now += 3600
    watch.until(lambda: watch.view.away)
    assert "The sink is away" in shown(watch.view)
    assert "sink away" in shown(watch.view).splitlines()[-1]
    sink.has_shell, sink.status = True, status
    if how == "unplugged":
        sink.plug_in()
    watch.until(lambda: len(sink.challenges) == 2)
    assert states() == [(1, "gateway", "away"), (1, "gateway", "back")]


@pytest.mark.parametrize("name", ["r.csv", "r.jsonl"])
def test_a_reading_is_recorded_once_though_sink_and_monitor_both_restart(hopseal, sink, name):
    with contextlib.closing(Recorder(Path(name), None)) as recorder:
        recorder.write(Reading(SENSOR, 7, 0, 21.25), 'a,"b"')
    with Path(name).open("ab") as file:
        file.write(b'\xff\n[]\n{"eui64": 1}\n,,,,,,\n{"time"')
    before = len(Path(name).read_bytes().splitlines())
    for seq in (0, 1):
        sink.say("boot")
        sink.say("reading", **reading(seq))
        sink.say("reading", **reading(1))
    hopseal("monitor", "port", "--out", name, "--duration", "0.1s")
    assert len(Path(name).read_bytes().splitlines()) == before + 1


def test_states_go_to_no_other_kind_of_file(hopseal, sink):
    assert "something other" in hopseal("monitor", "port", "--states", "devices.csv", fails=True)
    assert "a file each" in hopseal("monitor", "port", "--states", "a", "--out", "./a", fails=True)
