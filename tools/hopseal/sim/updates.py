# SPDX-License-Identifier: Apache-2.0
"""The images of a scenario's `update` events, and those that the host engine's nodes start with."""

import random
from dataclasses import dataclass

from hopseal.errors import HopsealError
from hopseal.firmware import image, signing
from hopseal.gateway.update.rollout import Rollout, Wish
from hopseal.sim import network, schema
from hopseal.sim.scenario import Scenario
from hopseal.yamlfile import Location

STOCK_VERSION = image.Version(0, 2)
"""As the VERSION file has it."""

_BOARD = "host"


@dataclass(frozen=True)
class Result:
    """How one `update` event ended."""

    version: str
    result: str | None
    nodes: dict[str, str]

    @classmethod
    def of(cls, scenario: Scenario, rollout: Rollout) -> "Result":
        names = {a.hex(): n.name for a, n in zip(scenario.addresses, scenario.nodes, strict=True)}
        states = {names[node.eui64]: node.shown for node in rollout.targets}
        return cls(str(rollout.wish.image.label.version), rollout.result, states)


def _made(scenario: Scenario, update: schema.Update) -> image.Image:
    assert update.size
    assert update.version
    key = network.firmware_key(scenario.values.seed)
    kind = update.version, update.application, _BOARD
    overhead = len(signing.make(b"", *kind, key))
    fault = f"fault: {update.fault.name.lower()}".encode() if update.fault else b""
    body = fault + random.Random(update.size).randbytes(update.size - overhead - len(fault))
    return image.parse(signing.make(body, *kind, key))


def wish_of(scenario: Scenario, update: schema.Update, where: Location, nodes: list[int]) -> Wish:
    try:
        if update.path:
            chosen = signing.read(scenario.path.parent / update.path)
        else:
            chosen = _made(scenario, update)
    except HopsealError as error:
        raise scenario.error(where, f"update: {error}") from None
    addresses = tuple(scenario.addresses[index].hex() for index in nodes)
    return Wish(chosen, int(where[1]) + 1, addresses, update.first)


def first_images(scenario: Scenario, wishes: list[Wish]) -> list[bytes]:
    """With a real image, a node of no stated application is of that image's kind."""
    key = network.firmware_key(scenario.values.seed)
    real = next((wish.image for wish in wishes if wish.image.label.board != _BOARD), None)
    made: dict[tuple[str, str], bytes] = {}
    images = []
    for node in scenario.nodes:
        kind = node.application, real.label.board if real else _BOARD
        if real and "application" not in node.model_fields_set:
            kind = real.label.application, real.label.board
        if kind not in made:
            made[kind] = signing.make(
                b"", STOCK_VERSION, *kind, key, real.key_info if real else None
            )
        images.append(made[kind])
    return images
