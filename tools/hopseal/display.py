# SPDX-License-Identifier: Apache-2.0
"""Numbers for people to read."""

import math


def figure(value: float) -> str:
    """Write at least three significant digits, with no exponent."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}"
