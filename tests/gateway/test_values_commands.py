# SPDX-License-Identifier: Apache-2.0
"""A command is applied once, is confirmed or fails with a reason, and expires."""

import pytest
from virtual_site import CHAIN, tell

from hopseal.gateway.router import VALUES_PORT

pytestmark = pytest.mark.usefixtures("host_program")

QUICK = {"poll_interval": "1s", "reading_interval": "20s"}


def switchings(site, name="leaf"):
    return [event["on"] for event in site.events(name, "led")]


def test_values_settings_and_reports_are_read_and_written(tmp_path):
    def story(site):
        yield 60
        for name in ("sink", "router", "leaf"):
            assert (yield from site.ask(name, {"led": "on"})).reason is None
            found = yield from site.ask(name, None)
            assert found.values["led"] is True
            assert found.units == {"temperature": "Cel", "battery_voltage": "V", "led": ""}
        assert (yield from site.ask("leaf", {"reading_interval": "45s"})).reason is None
        assert (yield from site.ask("leaf", {"reboot": True})).reason is None
        yield site.now + 30
        kept = yield from site.ask("leaf", "reading_interval")
        assert (*kept.values.values(), *kept.units.values()) == (45_000, "ms")
        assert (yield from site.ask("leaf", "led")).values == {"led": False}
        neighbors = (yield from site.ask("router", "neighbors")).lines
        assert {line["peer"] for line in neighbors} == {site.eui64["sink"], site.eui64["leaf"]}
        for report in ("status", "counters", "energy", "settings", "routes"):
            assert (yield from site.ask("router", report)).lines

    site = tell(story, tmp_path, CHAIN, duration="5min", config=QUICK)
    assert len(site.events("leaf", "boot")) == 2


def test_a_refusal_has_its_reason_and_changes_nothing(tmp_path):
    refused = [
        ({"led": "maybe"}, "invalid"),
        ({"led": True, "temperature": 5}, "read_only"),
        ({"led": True, "lde": True}, "unknown_value"),
        ({"led": True, "reboot": True}, "invalid"),
        ({"led": float("nan")}, "invalid"),
        ({"poll_interval": "1s\nerase"}, "invalid"),
        ({"poll_interval": "1s; erase"}, "invalid"),
        ({}, "invalid"),
        ("erase", "unknown_value"),
    ]

    def story(site):
        yield 60
        for what, reason in refused:
            assert (what, (yield from site.ask("leaf", what)).reason) == (what, reason)
        # A gateway that has been tampered with skips those checks.
        for line in ("erase", "enrol begin", "settings set channel 11", "revocation begin"):
            outcomes = []
            site.gateway.commands.manage(site.eui64["leaf"], line, outcomes.append)
            yield site.now + 10
            assert outcomes[0].reason == "unknown_command"
        waiting = [site.order("leaf", {"led": False}) for _ in range(17)]
        assert [outcome.reason for each in waiting for outcome in each] == ["busy"]

    site = tell(story, tmp_path, CHAIN, duration="5min", config=QUICK)
    assert True not in switchings(site)


def test_a_command_whose_answers_are_lost_is_applied_once(tmp_path):
    def story(site):
        yield 60
        router = site.gateway.router
        take, router.takers[VALUES_PORT] = router.takers[VALUES_PORT], lambda *_: None
        outcomes = site.order("leaf", {"led": True})
        yield 80
        assert not outcomes
        router.takers[VALUES_PORT] = take
        yield 130
        assert outcomes[0].reason is None

    site = tell(story, tmp_path, CHAIN, duration="4min", config=QUICK)
    assert switchings(site) == [True]
    samples = "SELECT value FROM readings WHERE node = ? AND name = 'led' ORDER BY seq"
    assert site.query(samples, site.eui64["leaf"]) == [(0,), (1,)]


def test_a_command_that_is_held_back_past_its_time_is_refused(tmp_path):
    def story(site):
        yield 60
        router, held = site.gateway.router, []
        send, router.send_own = router.send_own, lambda *message: held.append(message)
        assert (yield from site.ask("leaf", {"led": True}, 20)).reason == "no_answer"
        assert len(held) > 1
        for node, payload, _ in held:
            send(node, payload, site.now)
            yield site.now + 3
        router.send_own = send
        assert (yield from site.ask("leaf", "led")).values == {"led": False}

    assert switchings(tell(story, tmp_path, CHAIN, duration="4min", config=QUICK)) == []


def test_a_command_is_not_given_again_to_a_node_that_has_restarted(tmp_path):
    def story(site):
        yield 60
        router = site.gateway.router
        take, router.takers[VALUES_PORT] = router.takers[VALUES_PORT], lambda *_: None
        outcomes = site.order("leaf", {"led": True}, 300)
        yield 71
        router.takers[VALUES_PORT] = take
        yield 200
        assert outcomes[0].reason == "restarted"

    events = [{"at": "70s", "reboot": "leaf"}]
    site = tell(story, tmp_path, CHAIN, duration="4min", config=QUICK, events=events)
    assert switchings(site).count(True) == 1


def test_a_command_brings_a_session_about_after_the_gateway_is_killed(tmp_path):
    def story(site):
        yield 120
        site.kill()
        site.start()
        assert (yield from site.ask("leaf", {"led": True})).reason is None
        assert site.now < 140

    config = QUICK | {"reading_interval": "1h"}
    assert switchings(tell(story, tmp_path, CHAIN, duration="5min", config=config)) == [True]


def test_a_setting_that_cuts_the_node_off_is_undone(tmp_path):
    setting = {"txpower_max_dbm": "-40dBm"}

    def story(site):
        yield 60
        before = yield from site.ask("leaf", *setting)
        outcome = yield from site.ask("leaf", setting)
        yield site.now + 300
        after = yield from site.ask("leaf", *setting)
        assert (outcome.reason, after == before) == ("undone", True)

    site = tell(story, tmp_path, CHAIN, duration="15min", config=QUICK)
    assert [event["name"] for event in site.events("leaf", "setting_undone")] == [*setting]
