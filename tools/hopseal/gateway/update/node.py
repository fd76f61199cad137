# SPDX-License-Identifier: Apache-2.0
"""What a rollout knows of one node. docs/updates.md explains each state."""

import math
from dataclasses import dataclass

from hopseal.firmware.image import REASONS, Label
from hopseal.gateway.update.messages import Task

DONE = ("updated", "current")
FAILED = ("reverted", "lost")
"""These count against the image."""
REFUSED = (*REASONS, "not_supported")
UNDER_WAY = ("restarting", "trial")
HELD_UP = ("low_battery", "flash_failed")


@dataclass
class Node:
    eui64: str
    is_target: bool
    is_sink: bool
    moved_at: float
    """When it last made progress, or showed that it waits only for us."""
    state: str = "waiting"
    pages: int = 0
    running: Label | None = None
    has_room: bool = False
    task: Task | None = None
    """What it has acknowledged in this rollout."""
    misses: int = 0
    """Requests in a row that it has not answered."""
    asking: bool = False
    ask_at: float = -math.inf
    restart_at: float | None = None
    """When we want it to restart. It stays until the node is through, or declines."""
    rank: int = 0
    """Nodes restart by rank: those with no child, the other routers, and the sinks."""
    stalled: bool = False

    @property
    def is_settled(self) -> bool:
        return self.state in (*DONE, *FAILED, *REFUSED, "skipped")

    @property
    def is_pending(self) -> bool:
        return self.is_target and not self.is_settled

    @property
    def is_active(self) -> bool:
        """The rollout waits for it."""
        return self.is_pending and not self.stalled and self.state not in HELD_UP

    @property
    def is_restarting(self) -> bool:
        return self.is_pending and (self.restart_at is not None or self.state in UNDER_WAY)

    @property
    def shown(self) -> str:
        if self.stalled and self.is_pending and self.state not in HELD_UP:
            return "unreachable" if self.state == "waiting" else "stalled"
        return self.state
