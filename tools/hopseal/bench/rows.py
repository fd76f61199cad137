# SPDX-License-Identifier: Apache-2.0
"""The table: each figure with its target, and something to compare it with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rich.table import Table

from hopseal.display import figure

LEVELS = (1, 2, 3, 5, 6, 7)
NODE_COUNTS = (2, 5, 17)

_TINYSEC = {"energy": "10", "latency": "7.9", "throughput": "6"}


@dataclass(frozen=True)
class Row:
    key: str
    """In bench.json."""
    label: str
    at_most: float | None = None
    at_least: float | None = None
    comparison: str = ""
    """Words, or the key of another figure."""

    def verdict(self, value: float | None) -> str:
        if value is None:
            return "skipped"
        if self.at_most is not None:
            return "holds" if value <= self.at_most else "MISSED"
        if self.at_least is not None:
            return "holds" if value >= self.at_least else "MISSED"
        return ""


def _security() -> Iterator[Row]:
    for level in LEVELS:
        for cost, tinysec in _TINYSEC.items():
            key, label = f"level{level}_{cost}_percent", f"Level {level}: cost in {cost}, %"
            if level == 5:
                yield Row(key, label, 25, comparison=f"TinySec: {tinysec}")
            else:
                yield Row(key, label)


def _against_baseline(key: str, label: str, at_most: float) -> Row:
    return Row(key, label, at_most, comparison=f"baseline_{key}")


ROWS = (
    _against_baseline("first_contact_instructions", "First contact: instructions", 3_100_000),
    Row("first_contact_speedup", "First contact: times fewer than baseline", at_least=30),
    _against_baseline("known_peer_instructions", "Known peer: instructions", 2_300_000),
    _against_baseline("first_contact_ms", "First contact: ms at 46 MIPS", 200),
    Row("first_contact_mj", "First contact: mJ a side", 1.5, comparison="Ilia et al.: 113"),
    Row("joining_mj", "The same with the first reports and status"),
    Row("first_contact_frames", "First contact: frames", 8, comparison="DTLS 1.3: about 10"),
    Row("known_peer_frames", "Known peer: frames", 5),
    Row("key_update_frames", "Key update: frames", 3),
    Row("key_update_instructions", "Key update: instructions", 150_000),
    Row(
        "full_frame_instructions",
        "Securing a full frame: instructions",
        12_000,
        comparison="PSA call: 17,500",
    ),
    *_security(),
    Row("own_flash_bytes", "Own code at -Os: flash, bytes", 40_000),
    Row("neighbor_ram_bytes", "A neighbour: RAM, bytes", 384),
    Row("lean_flash_bytes", "Lean Zephyr: flash, bytes", 150_000, comparison="OpenThread: 358 kB"),
    Row("lean_ram_bytes", "Lean Zephyr: RAM, bytes", 48_000, comparison="OpenThread: 93 kB"),
    *(
        Row(
            f"renode_{count}_nodes_{clock.lower()}_s",
            f"Renode, {count} nodes: {clock} s a virtual s",
        )
        for count in NODE_COUNTS
        for clock in ("wall", "CPU")
    ),
)


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else figure(value)


def render(figures: Mapping[str, float], stacks: Mapping[str, Mapping[str, int]]) -> Table:
    table = Table("Measure", "Figure", "Target", "", "For comparison", box=None)
    table.columns[1].justify = table.columns[2].justify = "right"
    for row in ROWS:
        value, other = figures.get(row.key), figures.get(row.comparison)
        bounds = (("<=", row.at_most), (">=", row.at_least))
        table.add_row(
            row.label,
            "" if value is None else _number(value),
            "".join(f"{sign} {bound:,}" for sign, bound in bounds if bound is not None),
            row.verdict(value),
            row.comparison if other is None else f"baseline: {_number(other)}",
        )
    for name, stack in stacks.items():
        table.add_row(f"Stack {name}: peak, bytes", f"{stack['peak']:,}", f"of {stack['size']:,}")
    return table
