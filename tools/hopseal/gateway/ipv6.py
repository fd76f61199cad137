# SPDX-License-Identifier: Apache-2.0
"""The little of IPv6 (RFC 8200) and ICMPv6 (RFC 4443) that a router needs."""

import struct
from dataclasses import dataclass
from enum import Enum

MTU = 1280
HEADER = 40
ICMP = 58
UDP = 17

_HOP_LIMIT = 64
_FRAGMENT = 44
_OPTIONS = (0, 43, 60)
_FIRST_INFORMATIONAL = 128


class Problem(Enum):
    """An ICMPv6 error's type, code and parameter."""

    NO_ROUTE = (1, 0, 0)
    ADDRESS_UNREACHABLE = (1, 3, 0)
    TOO_BIG = (2, 0, MTU)


@dataclass(frozen=True)
class Addresses:
    source: bytes
    destination: bytes

    @classmethod
    def of(cls, packet: bytes) -> "Addresses | None":
        """Give None unless it is one whole IPv6 packet."""
        whole = len(packet) == HEADER + int.from_bytes(packet[4:6], "big")
        return cls(packet[8:24], packet[24:40]) if whole and packet[0] >> 4 == 6 else None


def flipped(identifier: bytes) -> bytes:
    """Turn an EUI-64 into the last half of its addresses, or back (RFC 4291, appendix A)."""
    return bytes([identifier[0] ^ 2]) + identifier[1:]


def is_routable(address: bytes) -> bool:
    """It is not multicast, link-local, loopback, unspecified or an IPv4 address in disguise."""
    return 0 < address[0] < 0xFE


def checksum(source: bytes, destination: bytes, protocol: int, payload: bytes) -> bytes:
    data = source + destination + struct.pack(">II", len(payload), protocol) + payload
    # The ones' complement sum of 16-bit words is the whole number modulo 0xffff.
    total = int.from_bytes(data + bytes(len(data) % 2), "big") % 0xFFFF
    return (0xFFFF - total).to_bytes(2, "big")


def packet_of(source: bytes, destination: bytes, protocol: int, payload: bytes) -> bytes:
    header = struct.pack(">IHBB", 6 << 28, len(payload), protocol, _HOP_LIMIT)
    return header + source + destination + payload


def icmp(source: bytes, destination: bytes, kind: int, code: int, body: bytes) -> bytes:
    start = bytes([kind, code])
    total = checksum(source, destination, ICMP, start + bytes(2) + body)
    return packet_of(source, destination, ICMP, start + total + body)


def udp(source: bytes, destination: bytes, port: int, payload: bytes) -> bytes:
    """From a port to the same one."""
    start = struct.pack(">HHH", port, port, 8 + len(payload))
    total = checksum(source, destination, UDP, start + bytes(2) + payload)
    return packet_of(source, destination, UDP, start + total + payload)


def _upper_layer(packet: bytes) -> tuple[int, bytes] | None:
    """Give the protocol and the bytes after any extension headers, or None for a later fragment."""
    protocol, rest = packet[6], packet[HEADER:]
    while protocol in (*_OPTIONS, _FRAGMENT):
        if len(rest) < 8 or (protocol == _FRAGMENT and int.from_bytes(rest[2:4], "big") >> 3):
            return None
        protocol, rest = rest[0], rest[8 if protocol == _FRAGMENT else 8 + 8 * rest[1] :]
    return protocol, rest


def udp_port(packet: bytes) -> int | None:
    """The port that a packet is for."""
    protocol, rest = _upper_layer(packet) or (0, b"")
    return int.from_bytes(rest[2:4], "big") if protocol == UDP else None


def udp_payload(packet: bytes) -> bytes | None:
    """Give None unless it is plain UDP whose length and checksum hold."""
    datagram = packet[HEADER:]
    whole = packet[6] == UDP and len(datagram) == int.from_bytes(datagram[4:6], "big") >= 8
    intact = whole and checksum(packet[8:24], packet[24:40], UDP, datagram) == b"\xff\xff"
    return datagram[8:] if intact else None


def may_draw_error(packet: bytes) -> bool:
    """An error never answers another, or a later fragment, which might be part of one."""
    protocol, rest = _upper_layer(packet) or (ICMP, b"")
    return protocol != ICMP or rest[:1] >= bytes([_FIRST_INFORMATIONAL])


def error_for(packet: bytes, problem: Problem, router: bytes) -> bytes:
    kind, code, parameter = problem.value
    body = parameter.to_bytes(4, "big") + packet[: MTU - HEADER - 8]
    return icmp(router, packet[8:24], kind, code, body)
