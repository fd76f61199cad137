# SPDX-License-Identifier: Apache-2.0
"""Numbers for people to read."""

import math
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

SHELF_LIFE_S = 10 * 365.25 * 86_400
"""Of a battery for which none is given."""


def figure(value: float) -> str:
    """Write at least three significant digits, with no exponent."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}"


def si(value: float, unit: str) -> str:
    """Write a value with the prefix that suits it: `46.3 uJ`."""
    value = float(f"{value:.3g}")
    power = min(2, max(-4, math.floor(math.log10(abs(value)) / 3))) if value else 0
    prefix = ("p", "n", "u", "m", "", "k", "M")[power + 4]
    return f"{value / 1000**power:,.4g} {prefix}{unit}"


def duration(seconds: float) -> str:
    """Write a time in the largest unit of which it has at least two."""
    sizes = {"years": 365.25 * 86_400, "days": 86_400, "h": 3600, "min": 60}
    for unit, size in sizes.items():
        if seconds >= 2 * size:
            return f"{float(f'{seconds / size:.3g}'):,.12g} {unit}"
    return si(seconds, "s")


def lifetime(seconds: float, capped: bool) -> str:
    """Write a battery's lifetime: `16 days`, or `10 years (capped)` at its shelf life."""
    return duration(seconds) + (" (capped)" if capped else "")


def printable(text: str) -> str:
    """A node chooses its own words, which must not steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Line up cells, one row to a line, for a table too long to lay out as a whole."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(" ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)


def counted(count: int, noun: str, one: str = "", many: str = "") -> str:
    """Write `1 node` or `2 nodes`, and then the word that agrees with it."""
    return f"1 {noun}{one}" if count == 1 else f"{count:,} {noun}s{many}"


def some(names: Sequence[str], most: int) -> str:
    """List names, and count those past the first `most`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
