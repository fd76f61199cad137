# SPDX-License-Identifier: Apache-2.0
"""What the host engine shows of outages, noise and sleepers, on the firmware itself."""

import pytest
from layouts import SINK, node, outage, write


@pytest.fixture(scope="module")
def run(simulate, image, tmp_path_factory):
    path = write(
        tmp_path_factory.mktemp("outage") / "outage.yaml",
        [SINK, node("relay", [12, 0]), node("leaf", [24, 0], "leaf")],
        duration="110s",
        channel={"exponent": 5, "shadowing_db": 0, "fading_db": 1},
        config={"reading_interval": "5s", "poll_interval": "2s"},
        events=[
            *outage("sink", 15, 45),
            {"at": "75s", "send": {"from": "sink", "to": "leaf", "bytes": 600}},
            {"at": "85s", "send": {"from": "relay", "to": "neighbors", "bytes": 20, "count": 3}},
        ],
    )
    return simulate(path, image)


def test_nothing_is_lost_and_the_leaf_is_reached_30_s_after_the_sink_returns(run):
    assert (run.lost(), run.summary["readings"]["duplicates"]) == (0, 0)
    assert run.summary["flows"][0]["delivered"] == 1
    assert run.nodes["leaf"]["duty_cycle"] < 0.05


def test_a_multicast_is_held_for_the_leaf(run):
    assert run.summary["flows"][1]["receivers"] == {"sink": 3, "leaf": 3}


def test_the_threshold_follows_steady_noise(simulate, image, tmp_path):
    path = write(
        tmp_path / "noise.yaml",
        [SINK, node("plug", [3, 0]), node("door", [0, 3], "leaf")],
        duration="25s",
        channel={"shadowing_db": 0, "noise_dbm": -84},
        config={"reading_interval": "2s"},
    )
    run = simulate(path, image)
    assert run.lost() == 0
    assert {status["noise_dbm"] for status in run.events("sink", "status")} == {-84}
