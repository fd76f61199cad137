# SPDX-License-Identifier: Apache-2.0
"""The sink's end of the link against the host's."""

import random
from ipaddress import IPv6Network

import pytest
import throughput
from rig import ROUTER, SINK, Rig, address, echo, host, reply_to, udp

from hopseal.gateway import link, link_framing


def flows_again(rig, seconds=10):
    start = rig.now
    while rig.now < start + seconds and not rig.ping(address(rig.nodes[0]), seconds=0.5):
        rig.run(0.1)
    return rig.now < start + seconds


def console_answers(rig):
    rig.heard.clear()
    rig.write(b"\rhopseal status\r")
    rig.run(0.5)
    return b'{"event":"node"' in rig.heard


def test_the_sink_says_who_it_is_and_answers_commands_in_turn(attached):
    assert attached.of(link.Up) == [
        link.Up(attached.nodes[0], True, attached.said(0, "boot")[0]["boot"])
    ]
    attached.events.clear()
    for command in ("hopseal settings", "nonsense", "hopseal status"):
        assert attached.link.send_line(command)
    attached.run(1)
    kinds = [line.text.split('"')[3] for line in attached.of(link.Line)]
    assert kinds.count("setting") > 10
    assert [kind for kind in kinds if kind != "setting"] == ["ok", "error", "node", "ok"]


@pytest.mark.parametrize("size", [100, 1280])
def test_packets_fill_most_of_the_line_both_ways_at_once(rig, size):
    assert throughput.share(size, 0, answered=True, seconds=8) >= 0.8


@pytest.mark.parametrize("damage", [0.001, 0.01])
def test_damaged_bytes_corrupt_repeat_and_lose_nothing(attached, damage):
    attached.damage = damage
    sent, _ = throughput.flood(attached, 300, 15, answered=True)
    assert [packet.data for packet in attached.of(link.Packet)] == list(map(reply_to, sent))
    assert len(sent) > (300 if damage == 0.001 else 20)
    assert attached.link.counters.damaged_frames > 50
    assert attached.lines("gateway")[0]["damaged_frames"] > 50
    assert not attached.of(link.Down)


def test_every_event_arrives_once_and_in_order_on_a_damaged_line(attached):
    attached.damage = 0.001
    before = len(attached.printed[0])
    attached.events.clear()
    for _ in range(6):
        attached.add(ROUTER, 10)
        attached.tell(f"type {len(attached.nodes) - 1} hopseal settings set reading_interval 1s")
    attached.run(40)
    for node in range(1, 7):
        attached.tell(f"off {node}")
    attached.run(3)
    readings = [each for each in attached.printed[0][before:] if each["event"] == "reading"]
    assert attached.lines("reading") == readings
    assert len(readings) > 200


@pytest.mark.parametrize(("seconds", "state_lost"), [(1, None), (4, False), (60, True)])
def test_traffic_flows_again_after_a_pulled_cable(attached, seconds, state_lost):
    request = echo(host(), address(attached.nodes[0]), 1, bytes(1232))
    attached.events.clear()
    assert attached.link.send_packet(request)
    attached.run(0.05)
    attached.plugged = False
    attached.run(seconds)
    attached.plugged = True
    assert flows_again(attached, 2)
    assert [up.state_lost for up in attached.of(link.Up)] == [state_lost][state_lost is None :]
    answers = [packet.data for packet in attached.of(link.Packet)]
    assert answers.count(reply_to(request)) == (not state_lost)


@pytest.mark.parametrize("off_s", [0, 20])
def test_traffic_flows_again_after_the_sink_restarts(attached, off_s):
    attached.tell("off 0")
    attached.run(off_s)
    attached.tell("on 0")
    assert flows_again(attached, 2)
    first, second = attached.of(link.Up)
    assert second.state_lost
    assert second.boot != first.boot


def test_a_reboot_by_command_is_answered_first(attached):
    attached.link.send_line("hopseal reboot")
    assert attached.run(3, lambda: len(attached.of(link.Up)) == 2)
    assert attached.lines("ok")
    assert flows_again(attached, 1)


@pytest.mark.parametrize("away_s", [0, 20])
def test_a_new_gateway_takes_nothing_of_the_last_ones_from_a_stale_buffer(attached, away_s):
    assert attached.ping(address(attached.nodes[0]))
    assert attached.link.send_packet(echo(host(), address(attached.nodes[0]), 1, bytes(1232)))
    attached.run(0.15)
    attached.link = None
    attached.run(away_s)
    attached.events.clear()
    attached.start_gateway()
    assert attached.link.receive(bytes(attached.heard), attached.now) == []
    assert flows_again(attached, 1)
    assert len(attached.of(link.Packet)) == 1


def test_the_console_is_back_at_once_after_a_goodbye(attached):
    assert not console_answers(attached)
    attached.write(attached.link.goodbye())
    attached.link = None
    assert console_answers(attached)


def test_the_console_is_back_five_seconds_after_the_gateway_died(attached):
    attached.link = None
    attached.run(5.1)
    assert console_answers(attached)


def test_a_packet_that_reaches_a_console_types_no_command(attached):
    attack = b"\r\nhopseal factory-reset confirm\r\n"
    payload = attack + bytes(byte ^ 0x80 for byte in attack) + bytes(range(256))
    assert attached.link.send_packet(udp(host(), address(attached.nodes[0]), 9, payload))
    written = b"".join(attached.link.transmit(attached.now + n / 200) for n in range(20))
    assert len(written) > len(payload)
    assert not set(written) & set(b"\0\t\n\r\x0e\x10\x1b {")
    attached.link = None
    attached.run(6)
    attached.write(written + b"\r")
    attached.run(3)
    assert not attached.said(0, "halted")
    assert console_answers(attached)


def test_the_sinks_frames_hold_no_line_of_the_console(attached):
    attached.run(0.1)
    attached.heard.clear()
    forged = b'\r\n{"event":"reading"}\r\n'
    request = echo(host(), address(attached.nodes[0]), 1, forged + bytes(range(256)))
    assert attached.link.send_packet(request)
    assert attached.run(1, lambda: attached.of(link.Packet))
    for line in attached.heard.split(b"\r\n")[1:]:
        assert not set(line) & set(b"\0\t\n\r\x0e\x10\x1b {")


def test_a_port_that_echoes_does_not_pass_for_a_sink(attached):
    attached.plugged = False
    for _ in range(500):
        attached.run(0.01)
        mirrored = attached.link.transmit(attached.now + 0.009)
        attached.events += attached.link.receive(mirrored, attached.now)
    assert not attached.link.up


def test_a_router_is_refused_with_the_reason():
    with Rig() as rig:
        rig.add(ROUTER)
        rig.start_gateway()
        rig.run(10)
        assert rig.events == [link.Refused("it is not a sink")]


def test_a_sink_of_another_version_is_refused_with_the_reason():
    welcome = link_framing.encode(bytes([0x82, 2, 7, 0, 0, 0]), 0)
    (refusal,) = link.SinkLink(identity=7).receive(welcome * 5, 0)
    assert refusal == link.Refused("it speaks version 2 of the link, and not 1")


def test_a_later_gateway_is_answered_in_this_version(rig):
    hello = link_framing.encode(bytes([0x81, 9, 7, 0, 0, 0, 1, 2, 3]), 0)
    rig.write(b"hopseal gateway attach\r" + hello)
    rig.run(0.1)
    assert [up.eui64 for up in link.SinkLink(identity=7).receive(bytes(rig.heard), 0)] == rig.nodes


def test_a_full_mesh_holds_the_gateway_back_and_loses_nothing(attached):
    router = attached.add(ROUTER, 10)
    assert attached.run(60, lambda: attached.said(1, "address"))
    draw, refusals = random.Random(1), 0
    requests = [udp(host(), address(router), 9, draw.randbytes(1232)) for _ in range(20)]
    for request in requests:
        while not attached.link.send_packet(request):
            refusals += 1
            attached.run(0.02)
    attached.run(3)
    assert refusals > 0
    assert not attached.of(link.Undelivered)
    for node in (SINK, ROUTER):
        attached.tell(f"type {node} hopseal counters")
        counters = attached.said(node, "counters")[0]["counters"]
        assert not {"queue_full", "reassembly_timeout", "reassembly_full"} & set(counters)


@pytest.mark.parametrize(
    "wrong",
    [
        lambda end: end.send_packet(bytes(39)),
        lambda end: end.send_packet(bytes(1281)),
        lambda end: end.send_line("hopseal status\nhopseal reboot"),
        lambda end: end.send_line("x" * 128),
        lambda end: end.send_line(" "),
        lambda end: end.set_prefix(IPv6Network("fd00::/48")),
        lambda end: end.set_prefix(IPv6Network("fe80::/64")),
        lambda end: end.set_prefix(IPv6Network("ff02::/64")),
    ],
)
def test_what_cannot_be_sent_is_an_error(wrong):
    with pytest.raises(ValueError, match=r"IPv6 packet|command|/64"):
        wrong(link.SinkLink())
