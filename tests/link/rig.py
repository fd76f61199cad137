# SPDX-License-Identifier: Apache-2.0
"""The host's end of the link on a cable to a simulated sink, in virtual time. rig.c runs it."""

import json
import math
import random
import struct
import subprocess
from collections import defaultdict
from ipaddress import IPv6Address, IPv6Network
from pathlib import Path

from hopseal.gateway import ipv6, link
from hopseal.gateway.router import VALUES_PORT

PROGRAM = Path(__file__).parents[2] / "out" / "tests" / "link" / "link_rig"
PREFIX = IPv6Network("fd12:3456:789a:1::/64")
SINK, ROUTER, LEAF = range(3)
ICMP, UDP = 58, 17
ECHO_REQUEST, ECHO_REPLY = 128, 129


def address(eui64, prefix=PREFIX):
    return prefix[int(eui64, 16) ^ 0x02 << 56]


def host(prefix=PREFIX):
    return prefix[link.HOST_IID]


def packet(source, destination, protocol, message):
    """An IPv6 packet, with the checksum of its ICMP or UDP message filled in."""
    addresses = IPv6Address(source).packed + IPv6Address(destination).packed
    covered = addresses + struct.pack(">II", len(message), protocol) + message
    total = int.from_bytes(covered + bytes(len(covered) % 2), "big") % 0xFFFF
    at = 2 if protocol == ICMP else 6
    check = (0xFFFF - total if total or protocol == UDP else 0).to_bytes(2, "big")
    header = struct.pack(">IHBB", 6 << 28, len(message), protocol, 64)
    return header + addresses + message[:at] + check + message[at + 2 :]


def echo(source, destination, number, data, kind=ECHO_REQUEST):
    return packet(source, destination, ICMP, struct.pack(">BxxxI", kind, number) + data)


def udp(source, destination, port, data):
    message = struct.pack(">HHHxx", port, port, 8 + len(data)) + data
    return packet(source, destination, UDP, message)


def reply_to(request):
    source, destination, (number,) = (
        request[8:24],
        request[24:40],
        struct.unpack(">I", request[44:48]),
    )
    return echo(destination, source, number, request[48:], ECHO_REPLY)


class Rig:
    def __init__(self):
        self._process = subprocess.Popen(
            [PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self._random = random.Random(1)
        self._us = 0
        self._arrived = b""
        self.nodes = []
        self.link = None
        self.events = []
        self.knocks = 0
        """Packets in which nodes ask for a session. They are not among the events."""
        self.printed = defaultdict(list)
        # Everything that the sink has sent, and whether the cable carries it.
        self.heard = bytearray()
        self.plugged = True
        self.damage = 0.0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        assert self._process.returncode == 0

    @property
    def now(self):
        return self._us / 1e6

    def tell(self, line):
        print(line, file=self._process.stdin, flush=True)
        while True:
            word, rest = self._process.stdout.readline().split(maxsplit=1)
            if word == "now":
                self._us = int(rest)
                return
            if word == "added":
                self.nodes.append(rest.strip())
            elif word == "serial":
                self.heard += bytes.fromhex(rest)
                self._arrived += self._carry(bytes.fromhex(rest))
            else:
                node, text = rest.split(maxsplit=1)
                self.printed[int(node)].append(json.loads(text))

    def add(self, role, metres=0):
        self.tell(f"add {role} {metres}")
        return self.nodes[-1]

    def write(self, data):
        if carried := self._carry(data):
            self.tell(f"write 0 {carried.hex()}")

    def start_gateway(self, prefix=PREFIX):
        self.link = link.SinkLink(identity=self._random.getrandbits(32))
        self.link.set_prefix(prefix)

    def run(self, seconds, until=lambda: False):
        """Returns whether `until` came to hold. It is asked at every step."""
        end = self._us + round(seconds * 1e6)
        while True:
            arrived, self._arrived = self._arrived, b""
            if self.link:
                for event in self.link.receive(arrived, self.now):
                    if isinstance(event, link.Packet) and ipv6.udp_port(event.data) == VALUES_PORT:
                        self.knocks += 1
                    else:
                        self.events.append(event)
            if until():
                return True
            while self.link and (data := self.link.transmit(self.now)):
                assert len(data) <= 64
                self.write(data)
            if self._us >= end:
                return False
            due = math.ceil(max(self.link.deadline, self.now) * 1e6) if self.link else end
            self.tell(f"run {min(end, max(due, self._us + 1))}")

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def lines(self, event):
        records = (json.loads(line.text) for line in self.of(link.Line))
        return [record for record in records if record["event"] == event]

    def said(self, node, event):
        return [record for record in self.printed[node] if record["event"] == event]

    def ping(self, to, size=8, seconds=5, source=None):
        """Whether the exact reply comes, and only once the link has taken the request."""
        request = echo(source or host(), to, len(self.events), self._random.randbytes(size))
        wanted, seen = reply_to(request), len(self.events)
        return self.link.send_packet(request) and self.run(
            seconds, lambda: any(getattr(e, "data", None) == wanted for e in self.events[seen:])
        )

    def _carry(self, data):
        """A damaged byte is changed, dropped or doubled."""
        if not self.plugged or not self.damage:
            return data if self.plugged else b""
        carried = bytearray()
        for byte in data:
            if self._random.random() >= self.damage:
                carried.append(byte)
            else:
                changed = [byte ^ self._random.randrange(1, 256)]
                carried += bytes(self._random.choice([changed, changed, [], [byte, byte]]))
        return bytes(carried)
