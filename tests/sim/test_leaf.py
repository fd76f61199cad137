# SPDX-License-Identifier: Apache-2.0
"""A sleeping leaf behind a router, on each image: its account and its signed readings."""

import csv

import pytest

POLLING = """\
duration: 20s
channel: {shadowing_db: 0, fading_db: 0}
config: {reading_interval: 1s, poll_interval: 100ms}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: leaf, at: [5, 0, 0], role: leaf}
"""


def radio_saw(run, index: int) -> dict[str, int]:
    with (run.folder / "radio.csv").open() as file:
        return {name: int(value) for name, value in list(csv.DictReader(file))[index].items()}


@pytest.fixture(scope="module")
def leaf3(simulate, image):
    return simulate("leaf3.yaml", image)


def test_the_leaf_sleeps_rotates_its_keys_and_loses_nothing(leaf3):
    leaf = leaf3.nodes["leaf"]
    assert leaf["parent"] == "router"
    assert leaf["radio_on_fraction"] < 0.1
    assert leaf["delivered"] == leaf["made"] >= 9
    assert {"rekeyed", "updated"} <= {event["state"] for event in leaf3.events("leaf", "link")}


@pytest.mark.parametrize(("index", "name"), [(1, "router"), (2, "leaf")])
def test_the_account_is_within_five_percent_of_what_the_radio_saw(leaf3, index, name):
    seen = radio_saw(leaf3, index)
    (account,) = leaf3.events(name, "energy")
    listening = account["listen"]["us"] / seen["listen_us"] - 1
    sending = account["send"]["us"] / seen["transmit_us"] - 1
    print(f"difference for the {name}: listening {listening:+.1%}, sending {sending:+.1%}")
    assert account["listen"]["us"] == pytest.approx(seen["listen_us"], rel=0.05)
    assert account["send"]["us"] == pytest.approx(seen["transmit_us"], rel=0.05)
    assert sum(use["us"] for use in account["send_at"].values()) == account["send"]["us"]


def test_so_it_is_for_polls_alone_which_fill_a_leafs_life(simulate, image, tmp_path):
    """Joining takes most of a short run's listening, so a shorter run is subtracted."""
    path = tmp_path / "polling.yaml"
    path.write_text(POLLING)
    runs = [simulate(path, image, "--set", f"duration={seconds}s") for seconds in (5, 20)]
    counted = [run.events("leaf", "energy")[0]["listen"]["us"] for run in runs]
    seen = [radio_saw(run, 1)["listen_us"] for run in runs]
    print(f"difference for polls: {(counted[1] - counted[0]) / (seen[1] - seen[0]) - 1:+.1%}")
    assert 100_000 < seen[1] - seen[0] < 200_000
    assert counted[1] - counted[0] == pytest.approx(seen[1] - seen[0], rel=0.05)


def test_both_answer_the_challenge_with_a_reading_that_verifies(leaf3):
    senders = {event["from"] for event in leaf3.events("sink", "signed")}
    assert senders == {leaf3.nodes[name]["eui64"] for name in ("router", "leaf")}
    assert leaf3.summary["signed"] == {"verified": 2, "refused": {}}
