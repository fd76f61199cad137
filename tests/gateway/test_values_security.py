# SPDX-License-Identifier: Apache-2.0
"""Nobody between a node and its gateway can read a value, change one or give a command."""

import dataclasses
import random
import subprocess

import pytest
from aiocoap import Message
from aiocoap.numbers import Code, Type
from virtual_site import CHAIN, tell, write_scenario

from hopseal import cli, wireshark
from hopseal.authority import Role
from hopseal.fleet.view import Reading
from hopseal.gateway.router import VALUES_PORT
from hopseal.gateway.sealed.sessions import Sessions
from hopseal.sim import network

pytestmark = pytest.mark.usefixtures("host_program")

QUICK = {"poll_interval": "1s", "reading_interval": "10s"}
SAMPLES = "SELECT node, value FROM readings WHERE name != 'led' AND time < ? ORDER BY node, seq"


def plain(path, payload, code):
    message = Message(code=code, uri_path=(path,), uri_query=("0000000100ffffff",), payload=payload)
    message.mtype, message.mid = Type.NON, 1
    return message.encode()


class Meddler:
    """It stands on the way of every datagram, which is more than any router or sink can."""

    def __init__(self, router, forgery, seed):
        self._random, self._forgery = random.Random(seed), forgery
        self.seen, self.meddled = [], 0
        self._router = router

    def around(self, deliver):
        def meddle(node, datagram, now):
            self.seen.append((node, datagram))
            altered = bytearray(datagram)
            altered[self._random.randrange(len(altered))] ^= 1 << self._random.randrange(8)
            other, old = self._random.choice(self.seen)
            ways = [
                [(node, bytes(altered))],
                [(node, datagram[: self._random.randrange(1, len(datagram))])],
                [(other, old), (node, datagram)],
                [(node, old), (node, datagram)],
                [(node, datagram), (other, datagram), (node, datagram)],
                [(node, datagram), (node, self._forgery)],
            ]
            meddles = self._random.random() < 0.5
            self.meddled += meddles
            for to, each in self._random.choice(ways) if meddles else [(node, datagram)]:
                deliver(to, each, now)

        return meddle


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_altering_replaying_and_forging_change_no_value_and_move_no_valve(tmp_path, seed):
    asked = []

    def story(site, meddles=True):
        yield 60
        router = site.gateway.router
        honest = router.takers[VALUES_PORT], router.send_own
        # SenML for a temperature of 99, and for lighting the LED.
        report = plain("v", bytes.fromhex("81a4616300617300006130021863"), Code.POST)
        up, down = (
            Meddler(router, report, seed),
            Meddler(router, plain("v", bytes.fromhex("81a200613204f5"), Code.PUT), seed),
        )
        if meddles:
            router.takers[VALUES_PORT], router.send_own = (
                up.around(honest[0]),
                down.around(honest[1]),
            )
        for turn in range(12):
            yield 60 + 100 * turn
            outcome = yield from site.ask("leaf", {"led": turn % 2 == 0})
            asked.append((turn % 2 == 0, outcome.reason))
            forged = Reading(site.eui64["leaf"], 1, turn, 99.0)
            assert not site.gateway.values.take_plain(None, forged, site.now)
        router.takers[VALUES_PORT], router.send_own = honest
        assert not meddles or (up.meddled > 100 and down.meddled > 20)

    def run(name, meddles):
        (tmp_path / name).mkdir()
        keys = {"duration": "50min", "config": QUICK}
        return tell(lambda site: story(site, meddles), tmp_path / name, CHAIN, **keys)

    truth = run("calm", False).query(SAMPLES, 1305)
    asked.clear()
    site = run("meddled", True)
    assert site.query(SAMPLES, 1305) == truth
    assert len(truth) > 250
    assert site.query("SELECT count(*) FROM readings WHERE NOT verified") == [(0,)]
    assert site.events("router", "led") == site.events("sink", "led") == []
    # Every command that was given is applied at most once, and nothing else is.
    history = "SELECT value FROM readings WHERE node = ? AND name = 'led' AND seq > 0 ORDER BY seq"
    applied = [bool(value) for (value,) in site.query(history, site.eui64["leaf"])]
    wishes = iter(wish for wish, _ in asked)
    assert all(each in wishes for each in applied)
    assert len(applied) >= sum(reason is None for _, reason in asked) >= 6


def impostors(site):
    own, authority = site.identity, network.authority(1)
    address, public = bytes.fromhex(own.eui64), own.key.public_key()
    foreign = network.authority(1, foreign=True)
    return {
        "sink": {"credential": authority.credential(address, own.serial, Role.SINK, public)},
        "router": {"credential": authority.credential(address, own.serial, Role.ROUTER, public)},
        "foreign": {"credential": foreign.gateway_credential(address, own.serial, public)},
        "copied": {"key": network.node_key(1, 0)},
    }


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("sink", "role"),
        ("router", "role"),
        ("foreign", "credential_foreign"),
        ("copied", "handshake_unproven"),
    ],
)
def test_only_a_gateway_can_act_as_one(tmp_path, kind, reason):
    def story(site):
        site.identity = dataclasses.replace(site.identity, **impostors(site)[kind])
        yield 60
        assert (yield from site.ask("leaf", {"led": True})).reason == "expired"

    site = tell(story, tmp_path, CHAIN, duration="4min", config=QUICK)
    assert {(e["state"], e["reason"]) for e in site.events("leaf", "session")} == {
        ("failed", reason)
    }
    assert site.events("leaf", "led") == []


def test_a_revoked_gateway_loses_its_sessions_even_if_it_ignores_the_list(tmp_path, monkeypatch):
    monkeypatch.setattr(Sessions, "has_credential", True)

    def story(site):
        yield 60
        assert (yield from site.ask("leaf", {"led": True})).reason is None
        inventory = site.inventory.model_copy(deep=True)
        inventory.revoke(network.authority(1), [site.identity.serial])
        site.gateway.use(inventory)
        yield 120
        for wait_s in (0, 600):
            yield site.now + wait_s
            assert (yield from site.ask("leaf", {"led": False})).reason

    site = tell(story, tmp_path, CHAIN, duration="20min", config=QUICK)
    sessions = [(event["state"], event.get("reason")) for event in site.events("leaf", "session")]
    assert sessions[:2] == [("up", None), ("down", "credential_revoked")]
    assert set(sessions[2:]) == {("failed", "credential_revoked")}
    assert [event["on"] for event in site.events("leaf", "led")] == [True]


def test_with_all_link_keys_wireshark_shows_no_value_and_a_report_is_one_frame(tmp_path):
    def rows(gateway, fields):
        out = tmp_path / str(gateway)
        scenario = write_scenario(tmp_path, CHAIN, duration="10min", gateway=gateway, config=QUICK)
        assert cli.main(["sim", str(scenario), "--engine", "host", "--out", str(out)]) == 0
        options = " -n -Y 'frame.time_relative > 60 && (udp || 6lowpan.frag.size)' -T fields"
        command = wireshark.tshark_command(out, True) + options + fields
        text = subprocess.run(command, shell=True, capture_output=True, text=True).stdout
        return [row.split("\t") for row in text.splitlines()]

    fields = " -e udp.dstport -e hopseal.celsius -e 6lowpan.frag.size -e _ws.col.Protocol"
    assert sum(celsius != "" for _, celsius, *_ in rows(False, fields)) > 100
    sealed = rows(True, fields + " -e coap.opt.name")
    assert not any(celsius or size for _, celsius, size, *_ in sealed)
    reports = [row for row in sealed if row[0] == "61620"]
    assert len(reports) > 100
    assert all(row[4] == "#1: OSCORE" for row in reports)
