# SPDX-License-Identifier: Apache-2.0
"""More nodes want a parent than it has slots for."""

from layouts import SINK, node, outage, ring
from mesh_grid import grid


def test_a_router_gets_back_in_at_a_sink_that_is_full_of_leaves(on_host):
    late = [node(f"m{n}", [6 + n, 6], "leaf", start="2min") for n in range(5)]
    run = on_host(
        [SINK, *ring(15, 10), node("router", [5, 5]), *late],
        duration="6h",
        measure_from="1h",
        config={"max_neighbors": 16},
        events=outage("router", 1800, 3000),
    )
    assert run.nodes["router"]["parent"] == "sink"
    assert run.lost() == 0


def test_a_new_leaf_is_refused_until_it_takes_a_dead_ones_slot(on_host):
    run = on_host(
        [
            SINK | {"config": {"max_neighbors": 1}},
            node("old", [10, 0], "leaf"),
            node("new", [0, 10], "leaf", start="61min"),
        ],
        duration="71min",
        channel={"shadowing_db": 0},
        events=[{"at": "1h", "power_off": "old"}],
    )
    assert run.nodes["new"]["delivered"] > 0
    assert run.counted("new", "peer_full") > 0
    assert run.counted("sink", "table_full") > 0


def test_routers_that_have_a_parent_leave_a_full_sink_alone(on_host):
    run = on_host(
        grid(5, 5),
        duration="1800s",
        measure_from="300s",
        config={"max_neighbors": 16, "reading_interval": "30s"},
        events=outage("sink", 900, 910),
    )
    assert 0 < max(run.counted(name, "peer_full") for name in run.nodes) <= 5
    assert (run.lost(), run.summary["readings"]["duplicates"]) == (0, 0)


def forty_leaves() -> list[dict]:
    return [SINK, *(node(f"s{n}", [2 + 2 * (n % 8), 2 * (n // 8)], "leaf") for n in range(40))]


def test_a_sink_takes_forty_leaves_by_default(on_host):
    run = on_host(forty_leaves(), duration="1h", config={"reading_interval": "5min"})
    assert sum(each["parent"] == "sink" for each in run.nodes.values()) == 40
    assert run.lost() == 0


def test_forty_leaves_find_their_rebooted_sink_and_each_get_a_multicast(on_host):
    send = {"from": "sink", "to": "neighbors", "bytes": 20}
    run = on_host(
        forty_leaves(),
        duration="10min",
        events=[{"at": "5min", "reboot": "sink"}, {"at": "7min", "send": send}],
    )
    (flow,) = run.summary["flows"]
    assert flow["delivered"] == 40
    assert flow["latency_s"]["max"] <= 31
    assert run.lost() == 0
