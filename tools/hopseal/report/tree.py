# SPDX-License-Identifier: Apache-2.0
"""Draws a network whose nodes have no positions: a row for each node, indented under its parent."""

from collections import defaultdict
from dataclasses import dataclass

from hopseal.report import labels
from hopseal.report.floorplan import Dot, style_of
from hopseal.sim.summary import Summary

_ROW, _INDENT, _EDGE = 16, 22, 10


@dataclass(frozen=True)
class Tree:
    width: float
    height: float
    dots: list[Dot]
    edges: list[tuple[Dot, Dot]]
    """Child and parent."""


def draw(summary: Summary) -> Tree:
    children = defaultdict(list)
    for name, node in summary.nodes.items():
        children[node.parent].append(name)
    sinks_first = sorted(children[None], key=lambda name: summary.nodes[name].role != "sink")
    dots: dict[str, Dot] = {}
    edges = []
    # Nodes in a loop hang from no root, so every node gets a turn as one.
    for root in (*sinks_first, *summary.nodes):
        waiting: list[tuple[str, Dot | None]] = [(root, None)]
        while waiting:
            name, above = waiting.pop()
            if name not in dots:
                x, y = above.x + _INDENT if above else _EDGE, _EDGE + len(dots) * _ROW
                dot = dots[name] = Dot(name, style_of(summary.nodes[name]), x, y)
                edges += [(dot, above)] if above else []
                waiting += ((child, dot) for child in reversed(children[name]))
    width = max(dot.x + _EDGE + labels.width_of(dot.name) for dot in dots.values())
    return Tree(round(width), _EDGE + len(dots) * _ROW, list(dots.values()), edges)
