# SPDX-License-Identifier: Apache-2.0
"""What an engine is asked to run, and the files that it writes.

A plan is already checked, and holds none of the user's text but the paths of images. Times are
virtual microseconds since the run began. A node is named by its index in `Plan.nodes`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

AIR_PCAP = "air.pcap"
"""Classic pcap in microseconds, link type 195: every transmission once, with its FCS."""

AIR_CSV = "air.csv"
"""`time_us,node,dbm` for each record of the pcap, in order. Injected frames have node -1."""

RADIO_CSV = "radio.csv"
"""`node,listen_us,transmit_us`: totals for the run."""

TOTALS_CSV = "totals.csv"
"""`version,time_us,node,powered_us,radio_us,microcoulombs`: each node's sums at each `Totals`."""

EFFORT_CSV = "effort.csv"
"""`wall_s,cpu_s`: what a probed run took on the host, without Renode's start."""

IDENTITY_ADDRESS = 0xF8000
"""Where the identity's two pages lie in an nRF52840's flash."""

RADIO_CHANNELS = range(11, 27)

ADC_INPUTS = (*(f"ain{pin}" for pin in range(8)), "vdd", "vddh")

DEAD_DB = -1000.0
"""The gain of a link that passes nothing."""


@dataclass(frozen=True)
class Position:
    """Metres east and north, and a floor number."""

    x: float
    y: float
    floor: int


@dataclass(frozen=True)
class Channel:
    """Log-distance path loss, with shadowing fixed per pair and fading drawn per frame."""

    loss_at_1m_db: float = 40.0
    exponent: float = 3.0
    floor_loss_db: float = 12.0
    floor_height_m: float = 3.5
    shadowing_db: float = 4.0
    fading_db: float = 3.0
    noise_dbm: float = -100.0


@dataclass(frozen=True)
class Supply:
    """A capacitor, full at first, and a panel that is lit for the first part of each day."""

    farads: float
    full_volts: float
    restart_volts: float
    panel_watts: float
    daylight_us: int


@dataclass(frozen=True)
class Node:
    """A node, which is off until the engine powers it at `start_us`. No action says so."""

    index: int
    log_name: str
    """Its console log in the output folder; only ASCII letters, digits and `._-`."""
    eui64: bytes
    """Eight bytes, in the order in which people write them."""
    position: Position
    start_us: int
    uptime_us: int
    """What its clock reads at `start_us`."""
    identity: bytes
    """The identity's first flash page, 4096 bytes. The second is erased."""
    firmware: Path | None
    """An absolute path: the ELF image for Renode, or the host engine's program."""
    supply: Supply | None = None
    """For the host engine. With None, the node's power never runs out."""
    terminal: int | None = None
    """For Renode: a non-blocking descriptor, such as a pty's master, joined to the console.

    With one, virtual time passes no faster than real time.
    """
    debugger: int | None = None
    """For Renode, on one node at most: the descriptor of a Unix socket that listens for GDB.

    The network waits for GDB at this node's first instruction.
    """


@dataclass(frozen=True)
class PowerOn:
    """Boot a node with the flash that it had. Does nothing to one that is on."""

    time_us: int
    node: int


@dataclass(frozen=True)
class PowerOff:
    """Cut a node's power. Does nothing to one that is off."""

    time_us: int
    node: int


@dataclass(frozen=True)
class Reboot:
    """Reset a node, which keeps only its flash. Does nothing to one that is off."""

    time_us: int
    node: int


@dataclass(frozen=True)
class FlashCut:
    """For the host engine: power fails for a second during a node's n-th next write or erase."""

    time_us: int
    node: int
    operation: int


@dataclass(frozen=True)
class Move:
    """Put a node somewhere else, at once."""

    time_us: int
    node: int
    position: Position


@dataclass(frozen=True)
class Loss:
    """Set the extra loss from one node to another, in that direction only."""

    time_us: int
    source: int
    destination: int
    db: float


@dataclass(frozen=True)
class Link:
    """Set a measured link, in one direction and on one channel."""

    time_us: int
    source: int
    destination: int
    channel: int
    gain_db: float
    """What arrives of 0 dBm."""
    floor_dbm: float
    """The noise that its frames meet, in place of the channel's."""


@dataclass(frozen=True)
class Noise:
    """Set the interference on one channel, which is on for the share `duty` of the time."""

    time_us: int
    channel: int
    dbm: float
    duty: float


@dataclass(frozen=True)
class Drift:
    """Set how much a node's sleep clock gains. It keeps that through reboots."""

    time_us: int
    node: int
    ppm: int


@dataclass(frozen=True)
class Climate:
    """For Renode: set what a node's SHT4x measures. The first one attaches the sensor."""

    time_us: int
    node: int
    celsius: float
    humidity: float


@dataclass(frozen=True)
class Voltage:
    """For Renode: set one of a node's `ADC_INPUTS`, by its index there."""

    time_us: int
    node: int
    source: int
    volts: float


@dataclass(frozen=True)
class Console:
    """Type a line of at most 127 printable ASCII characters. The engine adds the line end."""

    time_us: int
    node: int
    line: str


@dataclass(frozen=True)
class Inject:
    """Put a frame on the air, with no CCA. The engine adds the FCS."""

    time_us: int
    position: Position
    dbm: int
    frame: bytes


@dataclass(frozen=True)
class Replay:
    """Send again each frame that began in `[from_us, to_us)`, with the spacing that they had.

    A frame captured at `t` is sent at `time_us + t - from_us`; `to_us` is at most `time_us`.
    """

    time_us: int
    position: Position
    dbm: int
    from_us: int
    to_us: int


@dataclass(frozen=True)
class Totals:
    """Note what each node has drawn so far."""

    time_us: int


Action = (
    PowerOn
    | PowerOff
    | Reboot
    | FlashCut
    | Move
    | Loss
    | Link
    | Noise
    | Drift
    | Climate
    | Voltage
    | Console
    | Inject
    | Replay
    | Totals
)


@dataclass(frozen=True)
class Probe:
    """Has Renode measure a run, from outside the firmware.

    Each node gets a file `nodeN.turns`, with a record for each of its processor's turns. A record
    is little-endian: the time at its end (8 bytes), an address, the link register at its end, and
    the number of instructions (4 bytes each). A turn has no address or link register.
    """

    mips: int = 64
    """Instructions in a microsecond."""
    turns: bool = False
    """Without it, only the effort is written."""
    blocks: frozenset[int] = frozenset()
    """Nodes that also get `nodeN.blocks`, with a record for each straight run of instructions."""


@dataclass(frozen=True)
class Wire:
    """The descriptor of a socket that speaks as wire.py says, and the nodes joined to it."""

    descriptor: int
    nodes: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    """One run. Actions are sorted by time, and those at one time happen in their order."""

    duration_us: int
    seed: int
    """From 0 to 2**64 - 1."""
    channel: Channel
    nodes: tuple[Node, ...]
    actions: tuple[Action, ...] = ()
    probe: Probe | None = None
    measured: bool = False
    """Nodes hear one another only over the links that actions set."""
    wire: Wire | None = None
    images: tuple[bytes, ...] = ()
    """For the host engine: each node has a bootloader, and starts with its signed image here."""
    salt: int = 0
    """Below 2**31. It changes the nodes' entropy, and leaves the channel as the seed has it."""


Progress = Callable[[int], None]
"""Told how many virtual microseconds are done."""

Unmodelled = Callable[[int, str], None]
"""Told at once of a node, and the part with no model that it has used for the first time."""

Engine = Callable[[Plan, Path, Progress, Unmodelled], None]
"""Runs a plan and writes the files above and the logs, whose lines are `[%14.6f] text`."""
