# SPDX-License-Identifier: Apache-2.0
"""Puts each name near its dot, where it covers no dot and no other name."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

HEIGHT = 13
_CELL_WIDTH = 6.8
"""Of the monospaced 11-pixel letters in report.css, with a little to spare."""
_MOST_CHARACTERS = 16
_DOT = 7
_RINGS = (8, 18, 30, 44, 60, 80, 104, 132, 164, 200)
_DIRECTIONS = (4, 12, 0, 8, 2, 6, 10, 14, 1, 3, 5, 7, 9, 11, 13, 15)

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    """Its middle."""
    leader: tuple[float, float, float, float] | None
    """A line from its dot to its edge, if it stands off."""


def shortened(name: str) -> str:
    return name if len(name) <= _MOST_CHARACTERS else name[: _MOST_CHARACTERS - 1] + "…"


def width_of(text: str) -> float:
    return cell_len(text) * _CELL_WIDTH + 4


def place(dots: Sequence[tuple[str, float, float]], area: Box, taken: Sequence[Box]) -> list[Label]:
    """A name for which there is no room is left out; the pointer still shows it."""
    boxes = [*taken, *((x - _DOT, y - _DOT, x + _DOT, y + _DOT) for _, x, y in dots)]
    labels = []
    for name, x, y in dots:
        text = shortened(name)
        for ring, box in _candidates(x, y, width_of(text)):
            left, top, right, bottom = box
            inside = left >= area[0] and top >= area[1] and right <= area[2] and bottom <= area[3]
            if inside and not any(_overlap(box, other) for other in boxes):
                boxes.append(box)
                edge = round(min(max(x, left), right), 1), round(min(max(y, top), bottom), 1)
                leader = (x, y, *edge) if ring > _RINGS[0] else None
                labels.append(
                    Label(text, round((left + right) / 2, 1), round((top + bottom) / 2, 1), leader)
                )
                break
    return labels


def _candidates(x: float, y: float, width: float) -> Iterator[tuple[int, Box]]:
    for ring in _RINGS:
        for sixteenths in _DIRECTIONS:
            angle = sixteenths * math.pi / 8
            middle_x = x + math.cos(angle) * (ring + width / 2)
            middle_y = y + math.sin(angle) * (ring + HEIGHT / 2)
            left, top = middle_x - width / 2, middle_y - HEIGHT / 2
            yield ring, (left, top, left + width, top + HEIGHT)


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
