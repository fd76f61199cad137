# SPDX-License-Identifier: Apache-2.0
"""What a gateway carries and refuses, with real nodes on virtual time."""

import itertools
import random
import struct
from ipaddress import IPv6Address
from unittest import mock

import pytest
from virtual_site import CHAIN, ECHO_REPLY, ECHO_REQUEST, TWO_TREES, tell

from hopseal.gateway import ipv6, link, router, sink
from hopseal.sim import network

pytestmark = pytest.mark.usefixtures("host_program")

ELSEWHERE = IPv6Address("2001:db8::1").packed


def echo(source, destination, size=4):
    return ipv6.icmp(source, destination, ECHO_REQUEST, 0, bytes(size))


def errors(site):
    """The type, code and quoted packet of each ICMPv6 error that reached the host."""
    return [(p[40], p[41], p[48:]) for _, p in site.packets if p[40] < ECHO_REQUEST]


def test_the_checksum_is_that_of_rfc_1071():
    draw = random.Random(1)
    for size in range(40):
        ends, payload = draw.randbytes(32), draw.randbytes(size)
        words = ends + struct.pack(">II", size, 58) + payload + bytes(size % 2)
        total = sum(word for (word,) in struct.iter_unpack(">H", words))
        while total >> 16:
            total = (total & 0xFFFF) + (total >> 16)
        assert ipv6.checksum(ends[:16], ends[16:], 58, payload) == struct.pack(">H", total ^ 0xFFFF)


def test_what_cannot_be_delivered_draws_its_own_error(tmp_path):
    def story(site):
        yield 30
        sent = [
            echo(site.host, site.host[:8] + bytes(range(8)), 1236),
            echo(site.host, ELSEWHERE),
            echo(site.host, site.address("router"), 1237),
            echo(site.host, site.address("late")),
        ]
        for packet in sent:
            site.send(packet)
        yield 32
        kinds = [(1, 3), (1, 0), (2, 0), (1, 3)]
        assert errors(site) == [(*k, p[:1232]) for k, p in zip(kinds, sent, strict=True)]

    late = {"name": "late", "at": [0, 5, 0], "start": "39s"}
    tell(story, tmp_path, [*CHAIN, late], duration="40s")


def test_errors_are_rationed_and_never_answer_an_error_or_a_multicast(tmp_path):
    def story(site):
        yield 5
        nobody = site.host[:8] + bytes(range(8))
        error = ipv6.icmp(site.host, nobody, 1, 4, bytes(4))
        site.send(error)
        site.send(ipv6.packet_of(site.host, nobody, 60, bytes([58]) + bytes(7) + error[40:]))
        site.send(echo(site.host, IPv6Address("ff02::1").packed))
        site.send(echo(bytes(16), nobody))
        assert not site.packets
        for _ in range(100):
            site.send(echo(site.host, nobody))
        assert router.ERRORS_PER_S - 1 <= len(errors(site)) <= router.ERRORS_PER_S

    tell(story, tmp_path, CHAIN, duration="6s")


def test_a_packet_must_come_from_its_senders_own_address(tmp_path):
    def story(site):
        yield 30
        routing, way = site.gateway.router, site.gateway.sinks[0]
        own = site.address("leaf")
        forged = [site.address("router"), site.host, ELSEWHERE, b"\xfe\x80" + bytes(6) + own[8:]]
        for source in (*forged, own):
            routing.from_mesh(way, site.eui64["leaf"], echo(source, site.host), site.now)
        site.send(echo(own, site.address("router")))
        yield 32
        assert [packet for _, packet in site.packets] == [echo(own, site.host)]
        assert routing.dropped == {"wrong_source": 5}

    tell(story, tmp_path, CHAIN, duration="33s")


def test_damaged_packets_from_either_side_stop_nothing(tmp_path):
    def story(site):
        yield 30
        draw, routing, way = random.Random(1), site.gateway.router, site.gateway.sinks[0]
        ends = [site.host, site.address("router"), site.address("leaf"), ELSEWHERE]
        for _ in range(5000):
            protocol, payload = draw.choice([0, 17, 44, 58, 60]), draw.randbytes(draw.randrange(24))
            packet = bytearray(ipv6.packet_of(*draw.choices(ends, k=2), protocol, payload))
            packet[draw.randrange(len(packet))] ^= draw.randrange(256)
            packet = bytes(packet[: draw.choice([None, None, draw.randrange(48)])])
            site.send(packet)
            routing.from_mesh(way, site.eui64["leaf"], packet, site.now)
            routing.handed_back(way, draw.choice(["no_route", "refused"]), packet, site.now)
        assert routing.dropped["malformed"] > 1000
        yield 90
        yield from site.reach(["router"], 1, 2)

    tell(story, tmp_path, CHAIN, duration="100s")


def test_no_line_from_a_sink_stops_the_gateway_or_its_store(tmp_path):
    draw = random.Random(1)
    kinds = ["reading", "status", "alarm", "revocation", "revocation_list", "error", "halted", "x"]
    keys = ["from", "boot", "seq", "celsius", "version", "list", "reason", "mic_failures"]
    values = ["1", "-1", "1.5", "NaN", "1e999", "9" * 30, "null", "[]", '"00"', '"\\ud800"']
    values += ['"0248530000000002"'] * 4

    def lines():
        for depth in range(900, 1000):
            yield '{"event":"x","deep":' + "[" * depth + "]" * depth + "}"
        for _ in range(5000):
            fields = "".join(f',"{key}":{draw.choice(values)}' for key in keys)
            yield f'{{"event":"{draw.choice(kinds)}"{fields}}}'[: draw.choice([None, None, 40])]

    def story(site):
        yield 30
        end = site.gateway.sinks[0].link
        for line in lines():
            with mock.patch.object(end, "receive", return_value=[link.Line(line)]):
                site.gateway.receive(0, b"", site.now)
            yield site.now + 0.001
        assert site.gateway.router.dropped["malformed"] > 100
        yield from site.reach(["router"], 1, 2)

    tell(story, tmp_path, CHAIN, duration="40s")


def test_a_flood_is_held_to_the_rate_and_readings_go_on(tmp_path):
    def story(site):
        yield 30
        sink_link, sizes = site.gateway.sinks[0].link, []
        send = sink_link.send_packet
        sink_link.send_packet = lambda packet: send(packet) and not sizes.append(len(packet))
        for _ in range(2000):
            site.ping("router", 452)
            yield site.now + 0.01
        assert 0.9 * 20 * sink.RATE < sum(sizes) <= 20 * sink.RATE + 2 * ipv6.MTU
        assert site.gateway.router.dropped["rate_limit"] > 1700
        yield 60
        yield from site.reach(["router"], 1, 1)

    site = tell(story, tmp_path, CHAIN, duration="70s", config={"reading_interval": "2s"})
    stored = [each for each in site.outcome().stored if each.sender == site.eui64["leaf"]]
    assert len(stored) >= len(site.events("leaf", "made")) - 1 > 30


def test_traffic_takes_the_sink_that_a_node_uses_and_crosses_between_trees(tmp_path):
    def story(site):
        yield 30
        for name, used in (("near", 0), ("far", 1)):
            before = [each.link.counters.packets_out for each in site.gateway.sinks]
            yield from site.reach([name], 1, 1)
            before[used] += 1
            assert [each.link.counters.packets_out for each in site.gateway.sinks] == before

    line = "hopseal ping 0248530000000003 1232"
    events = [{"at": "40s", "console": {"node": "near", "line": line}}]
    site = tell(story, tmp_path, TWO_TREES, duration="45s", events=events)
    (pong,) = site.events("near", "pong")
    assert (pong["from"], pong["bytes"]) == (site.eui64["far"], 1232)
    assert [packet[40] for _, packet in site.packets] == [ECHO_REPLY] * 2


APART = [
    {"name": "west", "role": "sink", "at": [0, 0, 0]},
    {"name": "near", "at": [10, 0, 0]},
    {"name": "east", "role": "sink", "at": [5000, 0, 0]},
    {"name": "far", "at": [5010, 0, 0]},
]


def versions(site, name):
    return [event["version"] for event in site.events(name, "revocation")]


def type_list(console, signed):
    pieces = (signed[at : at + 48].hex() for at in range(0, len(signed), 48))
    for step in ("begin", *(f"add {piece}" for piece in pieces), "commit"):
        console.type(f"hopseal revocation {step}")


def test_a_list_reaches_a_sink_that_was_off_and_is_out_of_radio_range(tmp_path):
    def story(site):
        yield 60
        assert versions_held(site) == [1, 1]

    def versions_held(site):
        return [site.gateway.revocations.held_by(each).version for each in site.gateway.sinks]

    events = [
        {"at": "15s", "power_off": "east"},
        {"at": "20s", "revoke": "far"},
        {"at": "25s", "gateway": "stop"},
        {"at": "30s", "gateway": "start"},
        {"at": "40s", "power_on": "east"},
    ]
    site = tell(story, tmp_path, APART, duration="61s", events=events)
    assert versions(site, "east") == versions(site, "near") == [1]


def test_a_revoked_node_is_cut_off_as_soon_as_the_inventory_says_so(tmp_path):
    def story(site):
        yield 30
        yield from site.reach(["near", "far"], 1, 1)
        inventory = site.inventory.model_copy(deep=True)
        inventory.revoke(network.authority(1), [4])
        site.gateway.use(inventory)
        site.ping("far")
        assert [error[:2] for error in errors(site)] == [(1, 3)]

    site = tell(story, tmp_path, APART, duration="40s", config={"reading_interval": "1s"})
    assert versions(site, "west") == versions(site, "east") == [1]
    stored = [each for each in site.outcome().stored if each.sender == site.eui64["far"]]
    assert max(each.received_us for each in stored) <= 31e6


def test_a_forged_list_or_one_that_lets_a_node_back_in_is_not_passed_on(tmp_path):
    def story(site):
        yield 20
        answers = []
        console = site.gateway.open_console(answers.append)
        type_list(console, network.authority(1, foreign=True).revocation_list(5, [2, 4]))
        yield 22
        assert {"event": "error", "reason": "wrong_credential"} in answers
        type_list(console, network.authority(1).revocation_list(6, [2]))

    site = tell(story, tmp_path, APART, duration="40s", events=[{"at": "10s", "revoke": "far"}])
    assert versions(site, "west") == versions(site, "east") == [1]
    assert "run `hopseal push west` to merge them" in (tmp_path / "gateway.txt").read_text()


def test_two_programs_get_their_own_answers_and_the_readings_of_both_trees(tmp_path):
    first, second = [], []

    def story(site):
        yield 20
        consoles = [site.gateway.open_console(lines.append) for lines in (first, second)]
        for _ in range(5):
            consoles[0].type("hopseal status")
            consoles[1].type("hopseal settings get -")
        consoles[1].type("hopseal gateway attach")
        consoles[1].type("hopseal \xe9")

    site = tell(story, tmp_path, APART, duration="30s", config={"reading_interval": "2s"})
    answers = [e["event"] for e in first if e["event"] in ("node", "ok", "error")]
    assert answers == list(itertools.chain(*[["node", "ok"]] * 5))
    reasons = [e["reason"] for e in second if e["event"] in ("node", "ok", "error")]
    assert reasons == ["unknown_setting"] * 5 + ["unknown_command", "invalid"]
    for lines in (first, second):
        senders = {event["from"] for event in lines if event.get("name") == "temperature"}
        assert senders == {site.eui64["near"], site.eui64["far"]}
