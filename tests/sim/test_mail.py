# SPDX-License-Identifier: Apache-2.0
"""Datagrams that a parent holds for its sleeping leaves."""

import pytest
from layouts import SINK, node

CHANNEL = {"exponent": 4, "shadowing_db": 0, "fading_db": 1}


def family(**second) -> list[dict]:
    return [
        SINK,
        node("relay", [35, 0]),
        node("a", [70, 0], "leaf"),
        node("b", [70, 5], "leaf", **second),
    ]


def send(at: str, to: str, size: int, **keys) -> dict:
    return {"at": at, "send": {"from": "sink", "to": to, "bytes": size, **keys}}


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_two_big_datagrams_both_arrive(on_host, seed):
    events = [send("300s", "a", 1232), send("302s", "b", 1232)]
    run = on_host(family(), duration="10min", seed=seed, channel=CHANNEL, events=events)
    assert [flow["delivered"] for flow in run.summary["flows"]] == [1, 1]


@pytest.mark.parametrize(("poll_s", "size"), [(30, 200), (1, 20), (1, 200)])
def test_mail_for_a_dead_leaf_does_not_hold_up_its_sibling(on_host, poll_s, size):
    run = on_host(
        family(config={"poll_interval": f"{poll_s}s"}),
        duration="40min",
        channel=CHANNEL,
        events=[
            {"at": "5min", "power_off": "a"},
            send("5min", "a", 200, every="10s", count=180),
            send("6min", "b", size, every="61s", count=29),
        ],
    )
    flow = run.summary["flows"][1]
    assert flow["delivered"] == 29
    assert flow["latency_s"]["max"] <= poll_s + 1
    assert run.counted("relay", "queue_full") > 0


def test_a_backlog_for_a_slow_leaf_does_not_hold_up_a_command_to_a_quick_one(on_host):
    run = on_host(
        family(config={"poll_interval": "1s"}),
        duration="12min",
        channel=CHANNEL,
        events=[
            send("5min", "a", 200, every="1s", count=300),
            send("310s", "b", 20, every="7s", count=40),
        ],
    )
    flow = run.summary["flows"][1]
    assert flow["delivered"] == 40
    assert flow["latency_s"]["max"] <= 2


@pytest.mark.parametrize("size", [20, 1232])
def test_a_multicast_reaches_a_sleeping_leaf(on_host, size):
    run = on_host(
        [SINK, node("router", [-10, 0]), node("leaf", [10, 0], "leaf")],
        duration="30min",
        events=[send("5min", "neighbors", size, every="1min", count=20)],
    )
    (flow,) = run.summary["flows"]
    assert flow["receivers"]["leaf"] == 20
    assert flow["duplicates"] == 0
    assert size > 20 or flow["receivers"]["router"] == 20
