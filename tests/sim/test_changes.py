# SPDX-License-Identifier: Apache-2.0
"""Whole networks change their channel and their authority."""

import json

import pytest
from conftest import changed, shared
from layouts import SINK, node, outage, ring

from hopseal.authority import Terms, compressed_point
from hopseal.sim import network

pytestmark = pytest.mark.usefixtures("host_program")

CHANNEL = {"exponent": 5, "shadowing_db": 0, "fading_db": 1}
QUICK = {"reading_interval": "30s", "poll_interval": "5s"}
ROW = [SINK, node("near", [13, 0]), node("far", [26, 0]), node("leaf", [39, 0], "leaf")]
FIRST, RECOVERY = network.authority(1), network.recovery(1)
STRANGER = network.authority(1, foreign=True)
MOVE = {"move_channel": {"to": 20, "notice": "1min"}}
ROTATE = {"rotate_authority": {}}


@pytest.fixture
def run(on_host):
    keys = {"gateway": True, "channel": CHANNEL, "config": QUICK}
    return lambda nodes, duration, *events: on_host(nodes, duration=duration, events=events, **keys)


def at(seconds, event):
    return {"at": f"{round(seconds * 1000)}ms", **event}


def typed(seconds, name, noun, data, last):
    pieces = [f"add {data[i : i + 48].hex()}" for i in range(0, len(data), 48)]
    return [
        at(seconds + n / 10, {"console": {"node": name, "line": f"hopseal {noun} {step}"}})
        for n, step in enumerate(["begin", *pieces, last])
    ]


def point(authority):
    return compressed_point(authority.key.public_key())


def each(run, key):
    return {node[key] for node in run.nodes.values()}


def all_report_since(run, seconds, but=("sink",)):
    last = {name: n["last_delivered_s"] or 0 for name, n in run.nodes.items() if name not in but}
    assert [name for name in last if last[name] < seconds] == []


def test_a_testbed_leaves_the_channel_that_cuts_seven_nodes_off(simulate, tmp_path):
    path = shared("grenoble50.yaml")

    def change(scenario):
        scenario["channel"]["trace"] = str(path.parent / scenario["channel"]["trace"])
        events = [at(1200, {"move_channel": {"to": 15}})]
        scenario.update(gateway=True, radio_channel=26, events=events, duration="50min")

    # On some seeds the order gets across their poor link in time, and nobody has to sweep.
    for seed in "12345678":
        run = simulate(changed(path, tmp_path, change), None, "--seed", seed)
        late = [name for name in run.nodes if run.events(name, "channel")[0]["at"] > 1500]
        print(f"all report {run.summary['all_reporting_s'] / 60 - 20:.1f} min after; {late}")
        assert each(run, "radio_channel") == {15}
        all_report_since(run, 48 * 60, but=("n0",))
        for name in run.nodes.keys() - late:
            assert run.nodes[name]["delivered"] == run.nodes[name]["made"], name
        if late:
            break
    assert late, "some nodes had to scan"


def test_a_greenhouse_moves_without_one_leaf_and_rotates_without_loss(simulate, tmp_path):
    def change(scenario):
        events = [*outage("gh08", 1100, 2400), at(1200, {"move_channel": {"to": 25}})]
        scenario.update(gateway=True, events=[*events, at(9600, ROTATE)], duration="4h")

    run = simulate(changed(shared("greenhouse49.yaml"), tmp_path, change), None)

    back_s = next(e["at"] for e in run.events("gh08", "parent") if e["at"] > 2400 and e["peer"])
    print(f"back after {back_s / 60 - 40:.1f} min; retired at {run.summary['retired_s']}")
    assert back_s < 2400 + 7200
    assert (each(run, "radio_channel"), each(run, "authority")) == ({25}, {2})
    assert run.summary["retired_s"][0] < 3.5 * 3600
    assert run.lost() == run.summary["readings"]["destroyed"] <= 1
    assert run.nodes["gh08"]["destroyed"] == run.lost()


def test_a_move_keeps_every_key_and_outlasts_reboots_before_and_after_it(run):
    calm = run(ROW, "6min", at(120, MOVE))
    rough = run(ROW, "9min", at(120, MOVE), at(140, {"reboot": "all"}), at(400, {"reboot": "all"}))

    moves = [calm.events(name, "channel")[-1]["at"] for name in calm.nodes]
    assert max(moves) - min(moves) < 1
    assert calm.summary["keys"]["handshakes"] == 3
    assert calm.lost() == 0
    assert each(calm, "radio_channel") == each(rough, "radio_channel") == {20}
    all_report_since(rough, 480)


def test_an_old_a_forged_and_an_altered_order_move_nobody(run):
    old = FIRST.channel_order(1, 20, 180, 60)
    altered = FIRST.channel_order(9, 12, 0, 0).replace(b"\x09\x0c", b"\x09\x0d")
    outcome = run(
        ROW,
        "12min",
        at(120, MOVE),
        at(240, {"move_channel": {"to": 11, "notice": "30s"}}),
        at(360, {"reboot": "all"}),
        *typed(480, "near", "order", STRANGER.channel_order(9, 12, 0, 0), "channel 0"),
        *typed(485, "near", "order", old, "channel 0"),
        *typed(490, "near", "order", altered, "channel 0"),
    )
    assert each(outcome, "radio_channel") == {11}
    assert outcome.counted("near", "order_invalid") == 2
    assert [event["reason"] for event in outcome.events("near", "error")] == ["not_newer"]


def test_nothing_of_the_old_authority_counts_afterwards_even_after_a_reboot(run):
    heir = Terms(2 << 8 | 1, point(network.successor(1, 2)), 0, point(RECOVERY), False)
    outcome = run(
        [*ROW, node("absent", [13, 5], start="10min")],
        "20min",
        at(120, {"rotate_authority": {"force_after": "2min"}}),
        at(500, {"reboot": "all"}),
        *typed(700, "near", "order", FIRST.channel_order(9, 12, 0, 0), "channel 0"),
        *typed(710, "near", "order", STRANGER.charter(heir, FIRST), "charter"),
        *typed(720, "far", "revocation", FIRST.revocation_list(5000, [2]), "commit"),
    )

    assert outcome.counted("near", "order_invalid") == 2
    assert outcome.counted("far", "revocation_invalid") == 1
    assert each(outcome, "radio_channel") == {15}
    assert (outcome.nodes["absent"]["delivered"], outcome.nodes["absent"]["keys"]) == (0, 0)
    all_report_since(outcome, 19 * 60, but=("sink", "absent"))


def test_a_network_that_has_revoked_128_nodes_revokes_128_more(run):
    spare = [node(f"spare{n}", [0, 1], "leaf", start="959s") for n in range(254)]
    first, second = (
        ["a", *(s["name"] for s in spare[:127])],
        ["b", *(s["name"] for s in spare[127:])],
    )
    outcome = run(
        [*ROW, node("a", [13, 4]), node("b", [13, -4]), *spare],
        "16min",
        at(100, {"revoke": first}),
        at(200, {"rotate_authority": {"force_after": "2min"}}),
        at(500, {"revoke": second}),
        at(600, {"reboot": "all"}),
    )

    assert [outcome.nodes[name]["authority"] for name in ("a", "b", "leaf")] == [1, 2, 2]
    assert outcome.nodes["a"]["last_delivered_s"] < 110
    assert 440 < outcome.nodes["b"]["last_delivered_s"] < 510
    assert outcome.nodes["a"]["parent"] is outcome.nodes["b"]["parent"] is None
    assert min(outcome.nodes[name]["last_delivered_s"] for name in ("far", "leaf")) > 900


@pytest.mark.parametrize("change", [MOVE, ROTATE], ids=["channel", "authority"])
def test_a_power_cut_at_any_flash_operation_leaves_a_node_that_rejoins(run, change):
    leaves = ring(30, 5)
    cuts = [
        at(110, {"flash_cut": {"node": leaf["name"], "operation": number}})
        for number, leaf in enumerate(leaves, 1)
    ]
    outcome = run([SINK, *leaves], "20min", *cuts, at(120, change))

    cut = [bool(outcome.events(leaf["name"], "brownout")) for leaf in leaves]
    assert cut == sorted(cut, reverse=True)
    assert cut[1] and not cut[-1], "the operations of a whole change were each cut once"
    moved = ({20}, {1}) if change is MOVE else ({15}, {2})
    assert (each(outcome, "radio_channel"), each(outcome, "authority")) == moved
    all_report_since(outcome, 19 * 60)


def test_a_rotation_waits_through_outages_of_the_gateway_a_router_and_a_leaf(run):
    outcome = run(
        ROW,
        "25min",
        *outage("leaf", 110, 900),
        at(120, ROTATE),
        at(122, {"gateway": "stop"}),
        at(200, {"gateway": "start"}),
        *outage("near", 205, 300),
        at(500, {"reboot": "all"}),
    )

    assert outcome.summary["retired_s"][0] > 900
    assert each(outcome, "authority") == {2}
    all_report_since(outcome, 24 * 60)


def test_the_recovery_key_wins_over_a_thief_who_has_taken_the_network(run):
    thief = Terms(0xFFFF << 8 | 0xFF, point(FIRST), 1 << 31, point(RECOVERY), False)
    usurper = thief._replace(version=9 << 24 | 1, by_recovery=True)
    outcome = run(
        ROW,
        "25min",
        *typed(100, "far", "order", STRANGER.charter(thief, FIRST), "charter"),
        *typed(130, "far", "order", STRANGER.channel_order(1 << 31, 12, 0, 20), "channel 20s"),
        *typed(200, "far", "revocation", STRANGER.revocation_list(1 << 31, [4, 5]), "commit"),
        at(400, {"rotate_authority": {"by": "recovery"}}),
        *typed(1000, "far", "order", FIRST.charter(usurper, STRANGER), "charter"),
        at(1100, MOVE),
    )

    seen = [event["authority"] for event in outcome.events("leaf", "charter")]
    assert (seen[0], seen[-1]) == (65_536, 2)
    assert (each(outcome, "radio_channel"), each(outcome, "authority")) == ({20}, {2})
    assert outcome.counted("far", "order_invalid") == 1
    all_report_since(outcome, 24 * 60)
    assert outcome.lost() == 0


def test_the_zephyr_image_goes_through_both_changes_and_a_reboot(simulate, zephyr_image, tmp_path):
    reboots = [at(420, {"reboot": [each["name"] for each in ROW]})]
    scenario = {"nodes": ROW, "gateway": True, "channel": CHANNEL, "config": QUICK}
    scenario |= {"duration": "10min", "events": [at(60, MOVE), at(160, ROTATE), *reboots]}
    (tmp_path / "both.yaml").write_text(json.dumps(scenario))
    run = simulate(tmp_path / "both.yaml", zephyr_image)
    print(f"retired at {run.summary['retired_s']}; {run.summary['readings']}")
    assert (each(run, "radio_channel"), each(run, "authority")) == ({20}, {2})
    assert run.summary["retired_s"][0] < 420
    all_report_since(run, 500)
    assert run.lost() == 0
