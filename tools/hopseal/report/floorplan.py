# SPDX-License-Identifier: Apache-2.0
"""Lays out the nodes where they stand at the end, one panel for each floor, and their tree."""

import math
from dataclasses import dataclass

from hopseal.report import labels
from hopseal.report.labels import Label
from hopseal.sim import plan
from hopseal.sim.run import Run
from hopseal.sim.summary import NodeSummary, Summary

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
    labels: list[Label]
    ruler: tuple[float, float]
    """A round number of metres, and its length in the picture."""


def style_of(node: NodeSummary) -> str:
    if "parent" in node.unknown:
        return "unknown"
    if node.role != "sink" and node.parent is None:
        return "out"
    return "dozing" if node.wake_interval_s else node.role


def draw(run: Run, summary: Summary) -> FloorPlan:
    places = [node.position for node in run.nodes]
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
        dots[name] = Dot(name, style_of(node), round(x, 1), round(y, 1))
        floor_of[name] = place.floor
    named = [(dot.name, dot.x, dot.y) for dot in dots.values() if len(dots) <= _MOST_LABELS]
    captions = [(x, y, x + 64, y + 20) for x, y in corners.values()]
    metres = 10.0 ** math.floor(math.log10(WIDTH / 3 / scale))
    return FloorPlan(
        height=round(rows * height, 1),
        panel_size=(round(width, 1), round(height, 1)),
        panels=[(floor, round(x, 1), round(y, 1)) for floor, (x, y) in corners.items()],
        dots=list(dots.values()),
        edges=[
            Edge(dots[name], dots[node.parent], floor_of[name] != floor_of[node.parent])
            for name, node in summary.nodes.items()
            if node.parent is not None
        ],
        labels=labels.place(named, (0, 0, WIDTH, rows * height), captions),
        ruler=(metres, round(metres * scale, 1)),
    )
