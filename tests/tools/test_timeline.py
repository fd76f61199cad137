# SPDX-License-Identifier: Apache-2.0
"""From events to an engine's actions."""

import cbor2
import pytest

from hopseal.errors import HopsealError
from hopseal.sim import plan
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline


def of_kind(timeline: Timeline, kind: type) -> list:
    return [action for action in timeline.actions if isinstance(action, kind)]


def test_events_are_sorted_and_only_powered_nodes_are_reset_or_asked_for_counters(pair):
    events = "events: [{at: 30s, reboot: all}, {at: 20s, power_off: [one]}]"
    timeline = Timeline(Scenario(pair(events)))
    assert timeline.actions == [
        plan.PowerOff(20_000_000, 1),
        plan.Reboot(30_000_000, 0),
        plan.Console(59_800_000, 0, "hopseal energy"),
        plan.Console(59_900_000, 0, "hopseal counters"),
    ]
    assert timeline.powered_us == [60_000_000, 20_000_000]


def test_a_node_named_all_is_named_in_a_list(pair):
    more = "  - {name: all, at: [0, 1, 0]}\nevents: [{at: 1s, reboot: [all]}]"
    assert of_kind(Timeline(Scenario(pair(more))), plan.Reboot) == [plan.Reboot(1_000_000, 2)]


def test_a_shorter_duration_on_the_command_line_leaves_later_events_out(pair):
    scenario = Scenario(pair("events: [{at: 30s, reboot: one}]"), ["duration=20s"])
    assert of_kind(Timeline(scenario), plan.Reboot) == []


def test_a_walk_keeps_its_speed_and_a_later_one_starts_from_where_the_node_is(pair):
    events = (
        "events:\n"
        "- {at: 10s, move: {node: one, to: [50, 0, 0], speed: 1 m/s}}\n"
        "- {at: 11s, move: {node: one, to: [11, 1, 2], speed: 0.5}}\n"
    )
    assert of_kind(Timeline(Scenario(pair(events))), plan.Move) == [
        plan.Move(10_500_000, 1, plan.Position(10.5, 0, 0)),
        plan.Move(11_000_000, 1, plan.Position(11, 0, 0)),
        plan.Move(12_000_000, 1, plan.Position(11, 0.5, 0)),
        plan.Move(13_000_000, 1, plan.Position(11, 1, 2)),
    ]


def test_each_revocation_types_a_newer_list_of_everyone_revoked_so_far(pair):
    more = "  - {name: two, at: [0, 1, 0]}\nevents: [{at: 1s, revoke: two}, {at: 1s, revoke: all}]"
    lists = []
    for action in of_kind(Timeline(Scenario(pair(more))), plan.Console):
        assert len(action.line) <= 127
        match action.node, action.line.split():
            case 0, ["hopseal", "revocation", "begin"]:
                typed = b""
            case 0, ["hopseal", "revocation", "add", digits]:
                typed += bytes.fromhex(digits)
            case 0, ["hopseal", "revocation", "commit"]:
                lists.append(cbor2.loads(cbor2.loads(typed)[2]))
    assert lists == [[1, 1, bytes.fromhex("00000003")], [1, 2, bytes.fromhex("0000000200000003")]]


def test_revoking_more_than_a_list_holds_is_refused(pair):
    more = "".join(f"  - {{name: n{n}, at: [0, 0, 0]}}\n" for n in range(128))
    with pytest.raises(HopsealError, match=":133: at most 128 nodes can be revoked"):
        Timeline(Scenario(pair(more + "events: [{at: 1s, revoke: all}]")))
