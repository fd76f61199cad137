# SPDX-License-Identifier: Apache-2.0
"""The prefix and global packets, between the host's end of the link and a chain of nodes."""

from ipaddress import IPv6Address, IPv6Network

import pytest
from rig import LEAF, PREFIX, ROUTER, address, echo, host, reply_to, udp

from hopseal.gateway import link

HOP_M = 100
POLL_S = 30
OTHER = IPv6Network("2001:db8:0:7::/64")


def has_address(rig, node, prefix=PREFIX):
    since_boot = rig.printed[node][::-1]
    last = next(each for each in since_boot if each["event"] in ("boot", "address"))
    return IPv6Address(last.get("address", "::")) == address(rig.nodes[node], prefix)


def all_have(rig, prefix=PREFIX):
    return lambda: all(has_address(rig, node, prefix) for node in range(len(rig.nodes)))


@pytest.fixture
def formed(rig):
    """A sink, two routers and a sleeping leaf in a row."""
    for hop, role in enumerate((ROUTER, ROUTER, LEAF), 1):
        rig.add(role, hop * HOP_M)
    rig.run(120)
    assert rig.said(3, "parent")[-1]["depth"] == 3
    return rig


@pytest.fixture
def chain(formed):
    formed.start_gateway()
    assert formed.run(POLL_S + 5, all_have(formed))
    return formed


def test_a_new_session_hears_of_every_route(chain):
    assert {route.eui64 for route in chain.of(link.Route) if not route.fresh} == {*chain.nodes[1:]}


@pytest.mark.parametrize("source", [host(), PREFIX[1], "2001:db8::1"])
def test_the_largest_ping_reaches_every_node_and_comes_back(chain, source):
    for node in chain.nodes:
        assert chain.ping(address(node), 1232, POLL_S + 5, source)
        assert chain.of(link.Packet)[-1].origin == node


def test_every_size_of_packet_arrives_whole(chain):
    for size in [*range(150), 1231]:
        assert chain.ping(address(chain.nodes[2]), size), size


def test_a_node_reaches_the_host_and_other_nodes_by_way_of_it(chain):
    chain.tell("type 3 hopseal ping gateway 1232")
    assert chain.run(5, lambda: chain.of(link.Packet))
    (request,) = chain.of(link.Packet)
    assert request.data == echo(address(chain.nodes[3]), host(), 0x48530001, request.data[48:])
    chain.link.send_packet(reply_to(request.data))
    assert chain.run(POLL_S + 5, lambda: chain.said(3, "pong"))

    chain.events.clear()
    chain.tell(f"type 1 hopseal ping {chain.nodes[2]} 700")
    for count in (1, 2):
        assert chain.run(5, lambda count=count: len(chain.of(link.Packet)) == count)
        chain.link.send_packet(chain.of(link.Packet)[-1].data)
    assert chain.run(5, lambda: chain.said(1, "pong"))
    assert chain.said(1, "pong") == [
        {"event": "pong", "from": chain.nodes[2], "bytes": 700, "seq": 1}
    ]


def test_with_no_gateway_nodes_ping_link_local_addresses(formed):
    formed.tell(f"type 0 hopseal ping {formed.nodes[2]} 1232")
    assert formed.run(5, lambda: formed.said(0, "pong"))
    formed.tell("type 1 hopseal ping gateway 8")
    assert formed.said(1, "error") == [{"event": "error", "reason": "no_route"}]


def test_the_sink_hands_back_what_it_cannot_or_must_not_deliver(chain):
    router = address(chain.nodes[1])
    cases = [
        ("no_route", echo(host(), PREFIX[0x1234], 1, bytes(1232))),
        ("no_route", echo(host(), host(), 1, b"")),
        ("no_route", echo(host(), address(chain.nodes[1], OTHER), 1, b"")),
        ("no_route", echo(host(), "ff02::1", 1, b"")),
        ("refused", echo("fe80::ff:fe00:1", router, 1, b"")),
        ("refused", echo("::", router, 1, b"")),
        ("refused", echo(host(), router, 1, b"") + b"more than its length says"),
        *(
            ("refused", udp(host(), address(node), port, b"\x01\x01\x01\x01"))
            for port in (61616, 61617, 61618)
            for node in chain.nodes[:2]
        ),
    ]
    for _, packet in cases:
        assert chain.link.send_packet(packet)
    chain.run(2)
    assert chain.of(link.Undelivered) == [link.Undelivered(*case) for case in cases]


def test_a_host_cannot_pass_for_a_node_with_a_component(chain):
    for node in chain.nodes[:2]:
        chain.link.send_packet(udp(address(chain.nodes[2]), address(node), 61619, b"\x01"))
    chain.run(2)
    assert not chain.of(link.Undelivered)
    assert not chain.said(0, "datagram") + chain.said(1, "datagram")


@pytest.mark.parametrize("node", [0, 1, 3])
def test_a_node_is_reachable_again_after_it_reboots(chain, node):
    chain.tell(f"off {node}")
    chain.run(10)
    chain.tell(f"on {node}")
    assert chain.run(2 * POLL_S, all_have(chain))
    chain.run(POLL_S)
    assert chain.ping(address(chain.nodes[3]), 100, POLL_S + 5)


def test_a_node_that_joins_while_the_gateway_is_away_gets_the_prefix(chain):
    chain.link = None
    chain.run(10)
    chain.add(LEAF, 3 * HOP_M)
    assert chain.run(3 * POLL_S, all_have(chain))


@pytest.mark.parametrize("sink_reboots", [False, True])
def test_a_changed_prefix_replaces_the_old_one_everywhere(chain, sink_reboots):
    if sink_reboots:
        chain.tell("off 0")
        chain.tell("on 0")
    chain.start_gateway(OTHER)
    assert chain.run(3 * POLL_S, all_have(chain, OTHER))
    assert chain.ping(address(chain.nodes[3], OTHER), 1232, POLL_S + 5, host(OTHER))


def test_a_node_that_was_cut_off_during_a_change_catches_up(chain):
    chain.tell("off 1")
    chain.tell("off 2")
    chain.start_gateway(OTHER)
    chain.run(600)
    assert has_address(chain, 3, PREFIX)
    chain.tell("on 1")
    chain.tell("on 2")
    assert chain.run(600, all_have(chain, OTHER))
