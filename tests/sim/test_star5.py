# SPDX-License-Identifier: Apache-2.0
"""The demonstration: three members, one of which reboots at 50 s, and a stranger."""

from collections import Counter

import pytest

MEMBERS = ["near", "middle", "far"]


def test_the_image_that_was_asked_for_ran(star5, image_kind):
    assert (star5.summary["engine"], star5.summary["firmware"]) == ("renode", image_kind)


@pytest.mark.parametrize("name", MEMBERS)
def test_every_reading_arrives_exactly_once_unless_the_reboot_destroys_it(star5, name):
    arrived = Counter(
        (event["boot"], event["seq"])
        for event in star5.events("sink", "reading")
        if event["from"] == star5.nodes[name]["eui64"]
    )
    made = [event for event in star5.events(name, "made") if event["at"] < 88]
    lost = [event["at"] for event in made if (event["boot"], event["seq"]) not in arrived]
    assert len(made) >= 42
    assert set(arrived.values()) == {1}
    assert [at for at in lost if not (name == "middle" and 49 < at <= 50)] == []


def test_the_summary_accounts_for_every_reading(star5):
    readings = star5.summary["readings"]
    assert readings["made"] >= 95
    assert readings["delivered"] + readings["destroyed"] == readings["made"]
    assert readings["duplicates"] == 0
    assert star5.summary["all_reporting_s"] < 10


def test_the_rebooted_node_comes_back(star5):
    first, second = star5.events("middle", "boot")
    assert first["boot"] != second["boot"]
    assert 50 <= second["at"] < 51
    assert star5.nodes["middle"]["last_delivered_s"] > 85


@pytest.mark.parametrize("name", MEMBERS)
def test_each_link_goes_through_at_least_four_keys_on_both_schedules(star5, name):
    node = star5.nodes[name]
    parent = star5.nodes[node["parent"]]["eui64"]
    states = Counter(e["state"] for e in star5.events(name, "link") if e["peer"] == parent)
    assert node["keys"] >= 4
    assert states["updated"] >= 1
    assert states["up"] + states["rekeyed"] >= 2


def test_the_stranger_tries_but_gets_no_key_and_delivers_nothing(star5):
    stranger = star5.nodes["stranger"]
    assert {event["state"] for event in star5.events("stranger", "link")} == {"failed"}
    assert stranger["made"] > 0
    assert (stranger["keys"], stranger["delivered"], stranger["last_delivered_s"]) == (0, 0, None)
    for name in ["sink", *MEMBERS]:
        links = [e for e in star5.events(name, "link") if e["peer"] == stranger["eui64"]]
        assert {event["state"] for event in links} <= {"failed"}


def test_the_near_node_whispers_and_the_far_one_does_not(star5):
    assert star5.nodes["near"]["tx_dbm"] <= -20
    assert star5.nodes["far"]["tx_dbm"] > star5.nodes["near"]["tx_dbm"]
