# SPDX-License-Identifier: Apache-2.0
"""Scenarios that a test builds as data."""

import json
import math
from pathlib import Path


def node(name: str, at: list[float], role: str = "router", **keys) -> dict:
    return {"name": name, "at": [*at, 0][:3], "role": role, **keys}


def ring(count: int, radius_m: float) -> list[dict]:
    """Give leaves round the origin."""
    angles = [2 * math.pi * n / count for n in range(count)]
    places = [[round(radius_m * f(angle), 1) for f in (math.cos, math.sin)] for angle in angles]
    return [node(f"n{n}", at, "leaf") for n, at in enumerate(places)]


def outage(name: str, off_s: int, on_s: int) -> list[dict]:
    return [{"at": f"{off_s}s", "power_off": name}, {"at": f"{on_s}s", "power_on": name}]


def write(path: Path, nodes: list[dict], **keys) -> Path:
    path.write_text(json.dumps({**keys, "nodes": nodes}, indent=1), "utf-8")
    return path


SINK = node("sink", [0, 0], "sink")
