# SPDX-License-Identifier: Apache-2.0
"""Plays the verifier of a run's signed readings."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

from hopseal.signed import RefusedError, Verifier
from hopseal.sim import network, schema
from hopseal.sim.console import History
from hopseal.sim.scenario import Scenario
from hopseal.sim.timeline import Timeline


@dataclass(frozen=True)
class Signed:
    verified: int
    refused: dict[str, int]


def verify_all(scenario: Scenario, timeline: Timeline, histories: Sequence[History]) -> Signed:
    """Judge each one by the challenge and the revocations of the moment when a sink printed it."""
    # Having seen the whole life of the network, it needs no challenge to tell what is a replay.
    verifier = Verifier(network.authority(scenario.values.seed).key.public_key(), challenge=b"")
    rotations = sum(isinstance(decree, schema.Rotation) for _, decree in timeline.decrees)
    successors = (network.successor(scenario.values.seed, 2 + n) for n in range(rotations))
    verifier.authorities += [each.key.public_key() for each in successors]
    challenges = deque(timeline.challenges)
    sinks = (h for h, node in zip(histories, scenario.nodes, strict=True) if node.collects)
    printed = sorted((each for sink in sinks for each in sink.signed), key=lambda each: each[0])
    refused: Counter[str] = Counter()
    for time_us, event in printed:
        while challenges and challenges[0][0] <= time_us:
            verifier.new_challenge(challenges.popleft()[1])
        revoked = (index for index, at in timeline.revoked_at.items() if at <= time_us)
        verifier.revoked = set(map(network.serial_number, revoked))
        try:
            verifier.verify(event)
        except RefusedError as error:
            refused[error.reason] += 1
    return Signed(len(printed) - refused.total(), dict(sorted(refused.items())))
