# SPDX-License-Identifier: Apache-2.0
"""Provisions a scenario's nodes. Every key comes from the seed, so none of them is a secret."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec

from hopseal.authority import Authority, compressed_point
from hopseal.identity import Identity, pins
from hopseal.sim import plan
from hopseal.sim.scenario import Scenario

PAN_ID = 0x4853

_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


def _derive_key(seed: int, label: str) -> ec.EllipticCurvePrivateKey:
    digest = hashlib.sha256(f"hopseal simulation {seed} {label}".encode()).digest()
    # 255 bits and odd: never zero, and always below the order of the group.
    return ec.derive_private_key(int.from_bytes(digest, "big") >> 1 | 1, ec.SECP256R1())


def authority(seed: int, *, foreign: bool = False) -> Authority:
    return Authority(_derive_key(seed, "foreign authority" if foreign else "authority"))


def successor(seed: int, number: int) -> Authority:
    return Authority(_derive_key(seed, f"authority {number}"))


def recovery(seed: int) -> Authority:
    return Authority(_derive_key(seed, "recovery"))


def node_key(seed: int, index: int) -> ec.EllipticCurvePrivateKey:
    return _derive_key(seed, f"node {serial_number(index)}")


def gateway_key(seed: int) -> ec.EllipticCurvePrivateKey:
    return _derive_key(seed, "gateway")


def firmware_key(seed: int) -> ec.EllipticCurvePrivateKey:
    return _derive_key(seed, "firmware")


def ephemeral_keys(seed: int) -> Iterator[ec.EllipticCurvePrivateKey]:
    """For the handshakes of a scenario's gateway."""
    return (_derive_key(seed, f"ephemeral {number}") for number in itertools.count())


def serial_number(index: int) -> int:
    return index + 1


def log_name(name: str, index: int) -> str:
    """Name a log for its node where that is safe on any system, and else for its place."""
    return f"{name}.log" if _PLAIN_NAME.fullmatch(name) else f"node.{serial_number(index)}.log"


def provision(scenario: Scenario, images: Sequence[Path | None]) -> tuple[plan.Node, ...]:
    seed = scenario.values.seed
    issuers = {foreign: authority(seed, foreign=foreign) for foreign in (False, True)}
    pinned = pins(compressed_point(recovery(seed).key.public_key()))
    nodes = []
    for index, (node, image) in enumerate(zip(scenario.nodes, images, strict=True)):
        serial = serial_number(index)
        eui64 = scenario.addresses[index]
        key = node_key(seed, index)
        issuer = issuers[node.foreign]
        identity = Identity(
            key=key,
            credential=issuer.credential(eui64, serial, node.role, key.public_key()),
            authority=issuer.key.public_key(),
            channel=scenario.values.radio_channel,
            pan_id=PAN_ID,
            settings=scenario.settings_of(node),
            pins={} if node.foreign else pinned,
        )
        nodes.append(
            plan.Node(
                index=index,
                log_name=log_name(node.name, index),
                eui64=eui64,
                position=node.position,
                start_us=node.start,
                uptime_us=node.uptime,
                identity=identity.page(),
                firmware=image,
                supply=node.supply.planned() if node.supply else None,
            )
        )
    return tuple(nodes)
