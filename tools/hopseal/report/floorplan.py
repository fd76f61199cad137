# SPDX-License-Identifier: Apache-2.0
"""Lays out the nodes where they stand at the end, one panel for each floor, and their tree."""

import math
from collections import defaultdict
from dataclasses import dataclass

from hopseal.sim import plan
from hopseal.sim.summary import Run, Summary

WIDTH = 640
_TALLEST, _MARGIN = 640, 38
_MOST_LABELS = 60


@dataclass(frozen=True)
class Dot:
    name: str
    style: str
    """Its role, `dozing`, `out` if it is not in the tree, or `unknown` if its image is silent."""
    x: float
    y: float


@dataclass(frozen=True)
class Edge:
    child: Dot
    parent: Dot
    between_floors: bool


@dataclass(frozen=True)
class FloorPlan:
    height: float
    panel_size: tuple[float, float]
    panels: list[tuple[int, float, float]]
    """Each floor's number and its top left corner."""
    dots: list[Dot]
    edges: list[Edge]
    labelled: bool
    ruler: tuple[float, float] | None
    """A round number of metres, and its length in the picture. None if nodes have no positions."""


def _by_depth(summary: Summary) -> list[plan.Position]:
    """Draw the tree from the top down, for nodes that have no positions."""
    children = defaultdict(list)
    for name, node in summary.nodes.items():
        children[node.parent].append(name)
    row = [name for name, node in summary.nodes.items() if node.role == "sink"]
    rows, left = [], dict.fromkeys(summary.nodes)
    while row:
        rows.append(row)
        for name in row:
            del left[name]
        row = [child for name in row for child in children[name] if child in left]
    rows.append(list(left))
    width = max(*map(len, rows), len(rows))
    places = {
        name: plan.Position((column + 0.5) * width / len(row), -depth, 0)
        for depth, row in enumerate(rows)
        for column, name in enumerate(row)
    }
    return [places[name] for name in summary.nodes]


def draw(run: Run, summary: Summary) -> FloorPlan:
    to_scale = all(node.at for node in run.scenario.nodes)
    places = [node.position for node in run.nodes] if to_scale else _by_depth(summary)
    for action in run.timeline.actions:
        if isinstance(action, plan.Move):
            places[action.node] = action.position
    west, north = min(place.x for place in places), max(place.y for place in places)
    across = max(place.x for place in places) - west
    down = north - min(place.y for place in places)

    floors = sorted({place.floor for place in places}, reverse=True)
    columns = math.isqrt(len(floors))
    rows = math.ceil(len(floors) / columns)
    width = WIDTH / columns
    margin = min(_MARGIN, width / 4)
    tallest = max(_TALLEST / rows, 3 * margin)
    scale = min((width - 2 * margin) / max(across, 1), (tallest - 2 * margin) / max(down, 1))
    height = down * scale + 2 * margin
    corners = {f: (n % columns * width, n // columns * height) for n, f in enumerate(floors)}

    dots, floor_of = {}, {}
    for (name, node), place in zip(summary.nodes.items(), places, strict=True):
        left, top = corners[place.floor]
        x = left + width / 2 + (place.x - west - across / 2) * scale
        y = top + margin + (north - place.y) * scale
        style = node.role if node.role == "sink" or node.parent is not None else "out"
        style = "dozing" if style == "router" and node.wake_interval_s else style
        style = "unknown" if "parent" in node.unknown else style
        dots[name], floor_of[name] = Dot(name, style, round(x, 1), round(y, 1)), place.floor
    metres = 10.0 ** math.floor(math.log10(WIDTH / 3 / scale))
    return FloorPlan(
        height=round(rows * height, 1),
        panel_size=(round(width, 1), round(height, 1)),
        panels=[(floor, round(x, 1), round(y, 1)) for floor, (x, y) in corners.items() if to_scale],
        dots=list(dots.values()),
        edges=[
            Edge(dots[name], dots[node.parent], floor_of[name] != floor_of[node.parent])
            for name, node in summary.nodes.items()
            if node.parent is not None
        ],
        labelled=len(dots) <= _MOST_LABELS,
        ruler=(metres, round(metres * scale, 1)) if to_scale else None,
    )
