# SPDX-License-Identifier: Apache-2.0
"""How a scenario's `set` events fared."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from hopseal.sim.latency import Latency, latency_of
from hopseal.sim.station import Command


@dataclass(frozen=True)
class Commands:
    sent: int = 0
    confirmed: int = 0
    failed: int = 0
    reasons: dict[str, int] = field(default_factory=dict)
    latency_s: Latency | None = None


def commands_of(commands: Iterable[Command], from_us: int) -> Commands:
    """One that is under way at the end is neither confirmed nor failed."""
    sent = [command for command in commands if command.sent_us >= from_us]
    delays = [c.ended_us - c.sent_us for c in sent if c.ended_us is not None and not c.reason]
    reasons = Counter(command.reason for command in sent if command.reason)
    return Commands(
        len(sent), len(delays), reasons.total(), dict(sorted(reasons.items())), latency_of(delays)
    )
