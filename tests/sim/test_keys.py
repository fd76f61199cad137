# SPDX-License-Identifier: Apache-2.0
"""A replay, a revocation and a reboot in Renode, and how much stack all that takes."""

from collections import Counter

import pytest

REVOKED_AT = 22
REBOOTED_AT = 28


@pytest.fixture(scope="session")
def attack(simulate, image):
    return simulate("attack4.yaml", image)


def links(attack, name, peer):
    eui64 = attack.nodes[peer]["eui64"]
    return [event for event in attack.events(name, "link") if event["peer"] == eui64]


def test_a_replay_of_handshakes_and_readings_is_refused(attack):
    before, after = (Counter(e["counters"]) for e in attack.events("sink", "counters")[:2])
    refused = after - before
    assert refused["replay"] >= 2
    assert refused["unknown_key"] >= 8
    for name in ("loyal", "stolen"):
        states = [e["state"] for e in links(attack, "sink", name) if e["at"] < REVOKED_AT]
        assert (states.count("up"), states.count("down")) == (1, 0)
    assert attack.summary["readings"]["duplicates"] == 0
    assert attack.nodes["loyal"]["delivered"] == attack.nodes["loyal"]["made"] >= 22


def test_a_revocation_closes_the_link_at_once_and_outlasts_a_reboot(attack):
    taken, reloaded = attack.events("sink", "revocation")
    assert REVOKED_AT < taken["at"] < REVOKED_AT + 1
    assert REBOOTED_AT < reloaded["at"] < REBOOTED_AT + 1
    assert [event["version"] for event in attack.events("loyal", "revocation")] == [1]

    events = links(attack, "sink", "stolen")
    closed, *later = events[[event["state"] for event in events].index("down") :]
    assert (closed["state"], closed["reason"]) == ("down", "credential_revoked")
    assert REVOKED_AT < closed["at"] <= taken["at"]
    assert {event["state"] for event in later} == {"failed"}
    assert "credential_revoked" in {e["reason"] for e in later if e["at"] > REBOOTED_AT}
    assert REVOKED_AT - 2 < attack.nodes["stolen"]["last_delivered_s"] < taken["at"]
    assert attack.nodes["loyal"]["last_delivered_s"] > 38


def test_a_fifth_of_each_stack_is_unused_after_both_roles_and_their_failures(attack, image_kind):
    if image_kind == "zephyr" and not attack.events("sink", "stacks"):
        pytest.skip("this Zephyr image does not report its stacks")
    assert "rekeyed" in {event["state"] for event in links(attack, "loyal", "sink")}
    assert "credential_foreign" in {event["reason"] for event in links(attack, "stranger", "sink")}
    for name in attack.nodes:
        reports = attack.events(name, "stacks")
        assert reports, f"{name} printed no stacks"
        for report in reports:
            assert len(report["stacks"]) >= 2
            for stack, use in report["stacks"].items():
                assert 0 < use["peak"] <= 0.8 * use["size"], f"{stack} of {name}"
