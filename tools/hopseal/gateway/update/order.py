# SPDX-License-Identifier: Apache-2.0
"""Which nodes restart when.

A few go first. Then each node with no child goes as soon as it is ready, since it cuts nobody
off. The other routers all go at one moment, so the network has one outage and not one for each
level. The sinks go last, one at a time.
"""

from collections.abc import Collection, Sequence

from hopseal.gateway.update.node import DONE, Node

CHILDLESS, ROUTER, SINK = range(3)


def next_to_restart(targets: Sequence[Node], parents: Collection[str], first: int) -> list[Node]:
    """`parents` are the nodes that have a child. This sets each waiting node's rank."""
    active = [node for node in targets if node.is_active]
    for node in active:
        if not node.is_restarting:
            node.rank = SINK if node.is_sink else ROUTER if node.eui64 in parents else CHILDLESS
    rank = min((node.rank for node in active), default=SINK)
    wave = [node for node in active if node.rank == rank and not node.is_restarting]
    ready = [node for node in wave if node.state == "ready"]
    under_way = sum(node.is_restarting for node in active)

    if rank == SINK:
        return [] if under_way else ready[:1]
    if (unproven := first - sum(node.state in DONE for node in targets)) > 0:
        return ready[: max(0, unproven - under_way)]
    if rank == CHILDLESS:
        return ready
    return ready if len(ready) == len(wave) else []
