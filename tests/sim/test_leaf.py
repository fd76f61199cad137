# SPDX-License-Identifier: Apache-2.0
"""A sleeping leaf behind a router, on each image: its account and its signed readings."""

import csv

import pytest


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
    with (leaf3.folder / "radio.csv").open() as file:
        seen = list(csv.DictReader(file))[index]
    (account,) = leaf3.events(name, "energy")
    assert account["listen"]["us"] == pytest.approx(int(seen["listen_us"]), rel=0.05)
    assert account["send"]["us"] == pytest.approx(int(seen["transmit_us"]), rel=0.05)
    assert sum(use["us"] for use in account["send_at"].values()) == account["send"]["us"]


def test_both_answer_the_challenge_with_a_reading_that_verifies(leaf3):
    senders = {event["from"] for event in leaf3.events("sink", "signed")}
    assert senders == {leaf3.nodes[name]["eui64"] for name in ("router", "leaf")}
    assert leaf3.summary["signed"] == {"verified": 2, "refused": {}}
