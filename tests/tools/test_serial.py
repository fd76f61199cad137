# SPDX-License-Identifier: Apache-2.0
"""Enrolment, pushing and the monitor, against a scripted node on a pty."""

import contextlib
import os
import threading

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec
from scripted_board import SENSOR, reading, rows

from hopseal.authority import Authority, Role, full_point
from hopseal.fleet.link import Link

NOISE = b'\xff\x00{"event":"reading","fr\r\n' + b'{"event":' + b"[" * 9000 + b"\n"


def test_the_credential_is_for_the_key_that_the_node_made(hopseal, network, board):
    hopseal("enrol", "port", "--name", "a", "--eui64", SENSOR, "--set", "poll_interval=2s")
    key, inventory = board.key.public_key(), network.read()
    credential = network.authority().credential(bytes.fromhex(SENSOR), 1, Role.ROUTER, key)
    authority = full_point(network.authority().key.public_key())
    settings = {5: 2000} | inventory.pins()
    assert board.grant == [1, credential, authority, 15, inventory.pan_id, settings]
    assert "already enrolled as 'a'" in hopseal("enrol", "port", "--name", "b", fails=True)


def test_an_enrolment_that_lost_its_answer_is_on_record(hopseal, network, board):
    board.deaf_to = ["enrol", "commit"]
    assert "no answer" in hopseal("enrol", "port", "--name", "a", "--timeout", "2s", fails=True)
    assert [entry.state for entry in network.read().entries] == ["unconfirmed"]
    hopseal("enrol", "port", "--name", "a")
    assert [entry.state for entry in network.read().entries] == ["issued"]


def test_a_revocation_outlasts_a_port_that_cannot_be_used(hopseal, network, sink):
    assert "cannot use the port" in hopseal("revoke", SENSOR, "--port", "absent", fails=True)
    with contextlib.closing(Link("port", 1)):
        assert "another program" in hopseal("push", "port", fails=True)
    assert "accepted revocation list 1" in hopseal("push", "port")
    assert sink.upload.hex() == network.read().revocation_list
    assert "already has" in hopseal("push", "port")
    sink.status["revocation"] = 2
    assert "out of date" in hopseal("push", "port", fails=True)
    sink.status["eui64"] = SENSOR
    assert "not in this network" in hopseal("push", "port", fails=True)


def test_the_monitor_survives_noise_a_reboot_and_a_pulled_cable(watch, sink):
    sink.say("reading", **reading(0))
    writer = threading.Thread(target=os.write, args=(sink.master, NOISE))
    writer.start()
    watch.until(lambda: not writer.is_alive())
    for damage in ({"from": "\x1b[2J"}, {"seq": True}, {"celsius": float("nan")}, {"boot": []}):
        sink.say("reading", **reading(9) | damage)
    sink.say("status", **{"from": SENSOR, "parent": {}, "depth": "x"})
    sink.say("boot")
    watch.until(lambda: len(sink.challenges) == 2)
    sink.unplug()
    watch.until(lambda: "Waiting for the port" in watch.news[-1])
    sink.plug_in()
    watch.until(lambda: len(sink.challenges) == 3)
    sink.say("reading", **reading(0))
    sink.say("reading", **reading(1))
    watch.until(lambda: len(rows()) >= 2)
    assert [(row["name"], row["seq"]) for row in rows()] == [("'=[red]", "0"), ("'=[red]", "1")]


def test_the_monitor_records_only_fresh_signatures_of_members(hopseal, network, watch, sink):
    key = ec.generate_private_key(ec.SECP256R1())
    credential = network.authority().credential(
        bytes.fromhex(SENSOR), 2, Role.LEAF, key.public_key()
    )

    def sign(signer, seq, challenge):
        message = Authority(signer)._sign(
            b"hopseal reading", cbor2.dumps([1, 7, seq, 5, challenge])
        )
        sink.say("signed", **{"from": SENSOR}, credential=credential.hex(), message=message.hex())

    sign(key, 0, sink.challenges[0])
    sign(sink.key, 1, sink.challenges[0])
    sign(key, 2, bytes(16))
    watch.until(lambda: len(watch.news) == 2)
    hopseal("revoke", SENSOR)
    watch.until(lambda: sink.status["revocation"] == 1)
    sign(key, 3, sink.challenges[0])
    watch.until(lambda: len(watch.news) == 4)
    refusals = [line.rpartition(" ")[2] for line in watch.news if line.startswith("Refused")]
    assert refusals == ["signature", "challenge", "revoked"]
    assert [(row["seq"], row["signed"]) for row in rows()] == [("0", "true")]


def test_a_member_that_missed_the_challenge_is_sent_it_once_in_each_boot(watch, sink):
    for change in ({}, {"seq": 1}, {"from": "00" * 8}):
        sink.say("reading", **reading(0) | change)
    watch.until(lambda: len(rows()) == 3 and sink.asked)
    sink.say("reading", **reading(0) | {"boot": 99})
    watch.until(lambda: len(rows()) == 4 and len(sink.asked) > 1)
    assert sink.asked == [(SENSOR, sink.challenges[0])] * 2


def test_the_monitor_says_when_its_port_is_not_the_sink(hopseal, sink):
    for role in ("sink", "router"):
        sink.status["role"] = role
        said = hopseal("monitor", "port", "--duration", "0.1s")
        assert ("this is gateway, a" in said) == (role == "router")


def test_the_table_shows_routed_nodes_by_name_before_they_report(hopseal, sink):
    last_line = hopseal("monitor", "port", "--duration", "0.1s").splitlines()[-1]
    assert last_line.split()[:6] == ["=[red]", "has", "a", "route", "gateway", "1"]


def test_the_monitor_appends_to_no_other_kind_of_file(hopseal, sink):
    assert "something other" in hopseal("monitor", "port", "--out", "devices.csv", fails=True)
