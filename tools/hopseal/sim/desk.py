# SPDX-License-Identifier: Apache-2.0
"""Plays the owner of a scenario's authority, who moves, rotates and revokes."""

import logging
import math
from collections import deque

from hopseal.changes import signing
from hopseal.errors import HopsealError
from hopseal.fleet.folder import Folder
from hopseal.gateway.core import Gateway
from hopseal.sim import network, schema
from hopseal.sim.timeline import Decree
from hopseal.units import SECOND

_LOOK_S = 1.0

log = logging.getLogger("hopseal.gateway")


class Desk:
    """The network's folder follows each change."""

    def __init__(self, folder: Folder, seed: int, decrees: list[tuple[int, Decree]]) -> None:
        self.failures: list[str] = []
        self.retired_s: list[float] = []
        self._folder, self._seed, self._decrees = folder, seed, deque(decrees)
        self._authority = network.authority(seed)
        self._look_at = self._force_at = self._retire_at = math.inf

    @property
    def deadline(self) -> float:
        next_s = self._decrees[0][0] / SECOND if self._decrees else math.inf
        return min(next_s, self._look_at, self._retire_at)

    def serve(self, gateway: Gateway | None, now: float) -> None:
        changed = False
        while self._decrees and self._decrees[0][0] / SECOND <= now:
            try:
                self._carry_out(self._decrees.popleft()[1], now)
                changed = True
            except HopsealError as error:
                self.failures.append(f"at {now:,.0f} s: {error}")
        if now >= self._retire_at:
            inventory, self._retire_at = self._folder.read(), math.inf
            signing.retire(inventory, self._authority)
            self._folder.save(inventory)
            log.info("the old authority is retired")
            self.retired_s.append(now)
            changed = True
        if gateway and changed:
            gateway.use(self._folder.read())
        if now >= self._look_at:
            self._look_at = now + _LOOK_S
            if now >= self._force_at or (
                gateway and all(map(gateway.census.has_moved, gateway.router.members.nodes()))
            ):
                self._look_at, self._retire_at = math.inf, now + signing.SETTLE_S

    def _carry_out(self, decree: Decree, now: float) -> None:
        inventory = self._folder.read()
        if isinstance(decree, schema.ChannelMove):
            signing.order_channel(
                inventory, self._authority, decree.to, now, decree.notice // SECOND
            )
        elif isinstance(decree, schema.Rotation):
            by_recovery = decree.by is schema.Sponsor.RECOVERY
            if inventory.trust.former and not by_recovery:
                raise HopsealError("the last rotation of the authority has not ended")
            sponsor = network.recovery(self._seed) if by_recovery else self._authority
            self._authority = network.successor(self._seed, inventory.trust.number + 1)
            signing.begin_rotation(inventory, self._authority, sponsor)
            self._folder.hand_over(inventory, self._authority, None)
            patience_us = math.inf if decree.force_after is None else decree.force_after
            self._look_at, self._force_at = now + _LOOK_S, now + patience_us / SECOND
            self._retire_at = math.inf
        else:
            inventory.revoke(self._authority, decree)
        self._folder.save(inventory)
