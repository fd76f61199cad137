# SPDX-License-Identifier: Apache-2.0
"""What the gateway tells of nodes and their values. A node is its EUI-64, in lower-case hex."""

from dataclasses import dataclass, field

from hopseal.events import Event

Scalar = bool | int | float


@dataclass(frozen=True)
class Value:
    """As a node declared it. The name and the unit are the node's own words."""

    name: str
    unit: str = ""
    boolean: bool = False
    decimals: int = 0
    settable: bool = False
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Sample:
    node: str
    name: str
    value: Scalar
    time: float
    """When it was taken, on the store's clock. For a plain reading, when it arrived."""
    unit: str = ""
    verified: bool = True
    """False for a plain reading, which any router could have made."""
    boot: int = 0
    number: int = 0
    """Among the samples of that boot."""


@dataclass(frozen=True)
class Described:
    """A node's values are known for the first time, or have changed."""

    node: str
    values: tuple[Value, ...]


@dataclass(frozen=True)
class Sampled:
    """Each sample is now the latest of its value. One from a backlog draws no news."""

    node: str
    samples: tuple[Sample, ...]


@dataclass(frozen=True)
class Availability:
    node: str
    online: bool


News = Described | Sampled | Availability


@dataclass(frozen=True)
class Outcome:
    """How a command ended. docs/values.md lists the reasons."""

    reason: str | None = None
    """None if it was confirmed."""
    values: dict[str, Scalar | str | None] = field(default_factory=dict)
    """What `get` found, or what a `set` that failed had already changed."""
    units: dict[str, str] = field(default_factory=dict)
    lines: list[Event] = field(default_factory=list)
    """What a management command printed, without its last `ok` or `error`."""
