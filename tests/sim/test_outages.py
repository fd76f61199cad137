# SPDX-License-Identifier: Apache-2.0
"""A sink or a router goes away and comes back."""

import pytest
from layouts import SINK, node, outage, ring
from mesh_grid import grid

CLEAR = {"shadowing_db": 0}
SMALL_TABLES = {"max_neighbors": 16}


def parents(run) -> list[dict]:
    return [event for name in run.nodes for event in run.events(name, "parent")]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_grid_waits_five_minutes_for_its_sink(on_host, seed):
    run = on_host(
        grid(7, 7),
        duration="840s",
        measure_from="300s",
        seed=seed,
        config=SMALL_TABLES,
        events=outage("sink", 300, 600),
    )
    assert (run.lost(), run.summary["readings"]["duplicates"]) == (0, 0)
    assert run.summary["keys"]["handshakes"] < 150
    assert not [event for event in parents(run) if 330 < event["at"] < 600]
    assert not any(run.counted(name, "loop") for name in run.nodes)


@pytest.mark.parametrize("back_s", [301, 330])
def test_a_large_grid_loses_nothing_and_can_be_reached_30_s_later(on_host, back_s):
    nodes = grid(10, 10)
    names = [each["name"] for each in nodes if each["role"] == "router"]
    calls = [
        {"at": f"{(back_s + 30) * 1000 + 50 * n}ms", "send": {"from": "sink", "to": to, "bytes": 9}}
        for n, to in enumerate(names)
    ]
    events = [*outage("sink", 300, back_s), *calls]
    run = on_host(nodes, duration="480s", measure_from="300s", events=events)
    assert run.lost() == 0
    assert [flow["delivered"] for flow in run.summary["flows"]] == [1] * 99


def test_a_cluster_waits_for_its_only_bridge(on_host):
    cluster = [node(f"n{n}", [32 + n % 4, n // 4]) for n in range(12)]
    run = on_host(
        [SINK, node("bridge", [17, 0]), *cluster],
        duration="840s",
        measure_from="300s",
        config=SMALL_TABLES,
        channel={"exponent": 5, "shadowing_db": 0, "fading_db": 1},
        events=outage("bridge", 300, 600),
    )
    assert run.lost() == 0


@pytest.mark.parametrize("poll_s", [1, 30])
def test_leaves_are_back_within_two_polls_and_a_minute(on_host, poll_s):
    run = on_host(
        [SINK, *ring(5, 10)],
        duration="7200s",
        measure_from="300s",
        config={**SMALL_TABLES, "poll_interval": f"{poll_s}s"},
        events=outage("sink", 300, 1800),
    )
    returns = [event["at"] for event in parents(run) if event["at"] > 300 and event["peer"]]
    assert len(returns) == 5
    assert max(returns) <= 1800 + 2 * poll_s + 60
    assert run.lost() == 0


@pytest.mark.parametrize(("poll", "reading"), [("1s", "1min"), ("30s", "1min"), ("30s", "1h")])
def test_an_orphan_draws_at_most_three_times_its_usual_current(on_host, poll, reading):
    def currents(events: list[dict]) -> list[float]:
        config = {"poll_interval": poll, "reading_interval": reading}
        keys = {"duration": "1h", "measure_from": "30min", "config": config, "events": events}
        run = on_host([SINK, *ring(3, 10)], **keys)
        return [run.nodes[f"n{n}"]["mean_ua"] for n in range(3)]

    usual, orphaned = currents([]), currents([{"at": "30min", "power_off": "sink"}])
    print(usual, orphaned)
    assert max(orphaned) <= 3 * min(usual)


@pytest.mark.parametrize("off_min", [10, 300])
def test_a_leaf_returns_to_its_router(on_host, off_min):
    back_s = 1200 + 60 * off_min
    run = on_host(
        [SINK, node("plug", [130, 0]), node("door", [200, 0], "leaf", start="1min")],
        duration=f"{back_s + 7200}s",
        channel=CLEAR,
        events=outage("plug", 1200, back_s),
    )
    depths = [event["depth"] for event in run.events("door", "parent") if event["peer"]]
    assert 1 in depths
    assert run.nodes["door"]["parent"] == "plug"


@pytest.mark.parametrize("seed", range(1, 11))
def test_a_rebooted_sink_reaches_a_quiet_leaf_within_30_s(on_host, seed):
    run = on_host(
        [SINK, node("plug", [110, 0]), node("valve", [220, 0], "leaf")],
        duration="25min",
        seed=seed,
        channel=CLEAR,
        config={"reading_interval": "1h"},
        events=[
            {"at": "20min", "reboot": "sink"},
            {"at": "1230s", "challenge": {"nodes": "valve"}},
        ],
    )
    assert run.summary["signed"]["verified"] == 1
