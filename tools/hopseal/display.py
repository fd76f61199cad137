# SPDX-License-Identifier: Apache-2.0
"""Numbers for people to read."""

import math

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
