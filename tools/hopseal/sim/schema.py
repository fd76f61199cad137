# SPDX-License-Identifier: Apache-2.0
"""The keys of a scenario file, each with its type and range. Times become microseconds."""

import re
from enum import Enum, auto
from typing import Annotated

from pydantic import BeforeValidator, Field, model_validator

from hopseal import quantities
from hopseal.authority import Role
from hopseal.eui64 import parse as parse_eui64
from hopseal.fields import NOTHING, NestedError, Section, choice, node_name, number, scalar, time
from hopseal.firmware import image
from hopseal.settings import Settings, microfarads
from hopseal.signed import parse_challenge
from hopseal.sim import k7, plan
from hopseal.units import DAY, HOUR, MILLISECOND, SECOND

MAX_NODES = 2_000
MAX_DESCRIPTION = 2000
MAX_EVENTS = 10_000
MAX_DURATION = 366 * DAY
MAX_CONSOLE_LINE = 127
MAX_FRAME = 125
BROWNOUT_VOLTS = 1.8
MAX_VOLTS = 20
MIN_BOOT_UJ = 100
MAX_DRIFT_PPM = 100_000
MAX_DATAGRAM = 1232

EVERY_NODE = "all"
NEIGHBORS = "neighbors"


def _path(text: str) -> str:
    if len(text) > 4096 or not text.isprintable():
        raise ValueError("expected 'bare' or the path of an ELF file")
    return text


def _trace_path(text: str) -> str:
    if len(text) > 4096 or not text.isprintable():
        raise ValueError("expected the path of a K7 file")
    return text


def _console_line(text: str) -> str:
    if len(text) > MAX_CONSOLE_LINE or not (text.isascii() and text.isprintable()):
        raise ValueError(f"a line is at most {MAX_CONSOLE_LINE} printable ASCII characters")
    return text


def _frame(text: str) -> bytes:
    try:
        frame = bytes.fromhex(text)
    except ValueError:
        raise ValueError("expected pairs of hexadecimal digits") from None
    if len(frame) > MAX_FRAME:
        raise ValueError(f"a frame has at most {MAX_FRAME} bytes, without its FCS")
    return frame


def _volts(text: str) -> float:
    volts = quantities.parse(text, quantities.Kind.VOLTAGE).value
    if not BROWNOUT_VOLTS + 0.05 <= volts <= MAX_VOLTS:
        span = f"{BROWNOUT_VOLTS + 0.05:g} V to {MAX_VOLTS} V"
        raise ValueError(f"{text!r} must be from {span}: a node browns out at {BROWNOUT_VOLTS} V")
    return volts


def _watts(text: str) -> float:
    return quantities.parse(text, quantities.Kind.POWER, or_zero=True).value


def _flag(text: str) -> bool:
    if (word := text[:80].strip().lower()) not in ("true", "false"):
        raise ValueError(f"{word!r} must be true or false")
    return word == "true"


def _three_numbers(value: object) -> object:
    if not isinstance(value, list) or len(value) != 3:
        raise ValueError("a position is three numbers: [x m, y m, floor]")
    return value


def _targets(value: object) -> object:
    """Turn a name into a list of one, and `all` into an empty list."""
    if isinstance(value, str):
        return [] if value.strip().lower() == EVERY_NODE else [value]
    if not isinstance(value, list) or not value:
        raise ValueError(f"expected a node's name, a list of names, or {EVERY_NODE}")
    return value


def _channels(value: object) -> object:
    """Turn a channel into a list of one, and `all` into a list of them all."""
    if isinstance(value, str):
        return list(map(str, plan.RADIO_CHANNELS)) if value.strip().lower() == "all" else [value]
    if not isinstance(value, list) or not value:
        raise ValueError("expected a channel, a list of channels, or all")
    return value


def _list_of_at_most(limit: int) -> BeforeValidator:
    def validate(value: object) -> object:
        if value in NOTHING:
            return []
        if not isinstance(value, list):
            raise ValueError("expected a list, with '- ' before each item")
        if len(value) > limit:
            raise ValueError(f"there are {len(value):,}, and the limit is {limit:,}")
        return value

    return BeforeValidator(validate)


Name = Annotated[str, scalar(node_name)]
Time = Annotated[int, time(0, MAX_DURATION)]
Dbm = Annotated[int, number(-40, 20, "dBm", whole=True)]
RadioChannel = Annotated[int, number(plan.RADIO_CHANNELS[0], plan.RADIO_CHANNELS[-1], whole=True)]
Metres = Annotated[float, number(-100_000, 100_000, "m")]
Floor = Annotated[int, number(-200, 200, whole=True)]
Place = Annotated[tuple[Metres, Metres, Floor], BeforeValidator(_three_numbers)]
Targets = Annotated[tuple[Name, ...] | None, BeforeValidator(_targets)]

_DEFAULT = plan.Channel()


class Channel(Section):
    loss_at_1m_db: Annotated[float, number(0, 200, "dB")] = _DEFAULT.loss_at_1m_db
    exponent: Annotated[float, number(0, 10)] = _DEFAULT.exponent
    floor_loss_db: Annotated[float, number(0, 200, "dB")] = _DEFAULT.floor_loss_db
    floor_height_m: Annotated[float, number(0, 100, "m")] = _DEFAULT.floor_height_m
    shadowing_db: Annotated[float, number(0, 50, "dB")] = _DEFAULT.shadowing_db
    fading_db: Annotated[float, number(0, 50, "dB")] = _DEFAULT.fading_db
    noise_dbm: Annotated[float, number(-150, 0, "dBm")] = _DEFAULT.noise_dbm
    trace: Annotated[str | None, scalar(_trace_path)] = None
    trace_start: Time = 0

    def planned(self) -> plan.Channel:
        return plan.Channel(**self.model_dump(exclude={"trace", "trace_start"}))


class Credential(Enum):
    VALID = auto()
    FOREIGN = auto()


class Supply(Section):
    """In microfarads, watts and volts."""

    capacitor: Annotated[int, scalar(microfarads)]
    panel: Annotated[float, scalar(_watts)]
    daylight: Annotated[int, time(0, DAY)] = 12 * HOUR
    full: Annotated[float, scalar(_volts)] = 3.6
    restart: Annotated[float, scalar(_volts)] = 2.0
    gate: Annotated[bool, scalar(_flag)] = True

    @model_validator(mode="after")
    def _can_boot(self) -> "Supply":
        if self.restart > self.full:
            raise NestedError((), f"supply: 'restart' is {self.restart:g} V, above 'full'")
        # With less, a node would boot and brown out thousands of times a second.
        if self.capacitor * (self.restart**2 - BROWNOUT_VOLTS**2) / 2 < MIN_BOOT_UJ:
            cause = f"supply: at 'restart' the capacitor must hold {MIN_BOOT_UJ} uJ for the node"
            raise NestedError((), cause)
        return self

    def planned(self) -> plan.Supply:
        return plan.Supply(self.capacitor / 1e6, self.full, self.restart, self.panel, self.daylight)


Celsius = Annotated[float | None, number(-40, 125)]
Humidity = Annotated[float | None, number(0, 100, "%")]
PinVolts = Annotated[float | None, number(0, 3.6, "V")]


class Sensor(Section):
    """What an SHT4x measures. A value that is left out stays as it was."""

    celsius: Celsius = None
    humidity: Humidity = None


class Adc(Section):
    """In volts. An input that is left out stays as it was."""

    vdd: Annotated[float | None, number(1.7, 3.6, "V")] = None
    vddh: Annotated[float | None, number(1.7, 5.5, "V")] = None
    ain0: PinVolts = None
    ain1: PinVolts = None
    ain2: PinVolts = None
    ain3: PinVolts = None
    ain4: PinVolts = None
    ain5: PinVolts = None
    ain6: PinVolts = None
    ain7: PinVolts = None


def _application(text: str) -> str:
    if not 0 < len(text.encode(errors="replace")) <= image.MAX_NAME or not text.isprintable():
        raise ValueError(f"an application's name is from 1 to {image.MAX_NAME} bytes of text")
    return text


Application = Annotated[str, scalar(_application)]
STOCK_APPLICATION = "hopseal-sensor"


class Node(Section):
    name: Name
    at: Annotated[tuple[Metres, Metres, Floor] | None, BeforeValidator(_three_numbers)] = None
    trace_id: Annotated[str | None, scalar(k7.node_id)] = None
    eui64: Annotated[bytes | None, scalar(parse_eui64)] = None
    role: Annotated[Role, choice(Role)] = Role.ROUTER
    start: Time = 0
    uptime: Annotated[int, time(0, 36_500 * DAY)] = 0
    credential: Annotated[Credential, choice(Credential)] = Credential.VALID
    config: Settings = Settings()
    firmware: Annotated[str | None, scalar(_path)] = None
    application: Application = STOCK_APPLICATION
    supply: Supply | None = None
    sensor: Sensor | None = None
    adc: Adc | None = None

    @property
    def position(self) -> plan.Position:
        """With a trace a node may have none, and nothing then depends on what this gives."""
        return plan.Position(*self.at or (0, 0, 0))

    @property
    def foreign(self) -> bool:
        return self.credential is Credential.FOREIGN

    @property
    def collects(self) -> bool:
        """Whether it is a sink of the network under study."""
        return self.role is Role.SINK and not self.foreign


class Move(Section):
    node: Name
    to: Place
    speed: Annotated[float | None, number(0.001, 1000, "m/s")] = None


class Loss(Section):
    source: Name = Field(alias="from")
    to: Name
    db: Annotated[float, number(-200, 1000, "dB")]


class Console(Section):
    node: Name
    line: Annotated[str, scalar(_console_line)]


class Challenge(Section):
    nodes: Targets = ()
    value: Annotated[bytes | None, scalar(parse_challenge)] = None


class Replay(Section):
    since: Time = Field(alias="from")
    to: Time
    at: Place
    dbm: Dbm = 0


class Inject(Section):
    frame: Annotated[bytes, scalar(_frame)]
    at: Place
    dbm: Dbm = 0


class Send(Section):
    source: Name = Field(alias="from")
    to: Name
    size: Annotated[int, number(1, MAX_DATAGRAM, whole=True)] = Field(alias="bytes")
    every: Annotated[int, time(MILLISECOND, MAX_DURATION)] = SECOND
    count: Annotated[int, number(1, 10**9, whole=True)] = 1


class Noise(Section):
    dbm: Annotated[float | None, number(-150, 20, "dBm")] = None
    channels: Annotated[tuple[RadioChannel, ...], BeforeValidator(_channels)] = tuple(
        plan.RADIO_CHANNELS
    )
    duty: Annotated[float, number(0, 1)] = 1

    @model_validator(mode="after")
    def _has_a_level(self) -> "Noise":
        if self.duty and self.dbm is None:
            raise NestedError((), "noise: the key 'dbm' is missing")
        return self


class Drift(Section):
    node: Name
    ppm: Annotated[int, number(-MAX_DRIFT_PPM, MAX_DRIFT_PPM, "ppm", whole=True)]


class FlashCut(Section):
    node: Name
    operation: Annotated[int, number(1, 1_000_000, whole=True)]


class SensorChange(Sensor):
    node: Name


class AdcChange(Adc):
    node: Name


def _wishes(value: object) -> object:
    if not (
        isinstance(value, dict) and value and all(isinstance(wish, str) for wish in value.values())
    ):
        raise ValueError("expected keys with one value each, such as {led: true}")
    return value


class Set(Section):
    node: Name
    values: Annotated[dict[str, str], BeforeValidator(_wishes)]


def _version(text: str) -> image.Version:
    found = re.fullmatch(
        r"v?(\d{1,3})(?:\.(\d{1,3})(?:\.(\d{1,5}))?)?(?:\+(\d{1,10}))?", text.strip()
    )
    parts = [int(part or 0) for part in found.groups()] if found else []
    if not parts or any(part >> bits for part, bits in zip(parts, (8, 8, 16, 32), strict=True)):
        raise ValueError(f"{text[:40]!r} must be a version such as 1.2.3, up to 255.255.65535")
    return image.Version(*parts)


def _image_path(text: str) -> str:
    if len(text) > 4096 or not text.isprintable():
        raise ValueError("expected the path of a signed image")
    return text


class Fault(Enum):
    SILENT = auto()
    HANG = auto()


class Update(Section):
    size: Annotated[int | None, number(2048, image.MAX_SIZE, whole=True)] = Field(
        default=None, alias="bytes"
    )
    version: Annotated[image.Version | None, scalar(_version)] = None
    application: Application = STOCK_APPLICATION
    fault: Annotated[Fault | None, choice(Fault)] = None
    path: Annotated[str | None, scalar(_image_path)] = Field(default=None, alias="image")
    nodes: Targets = ()
    first: Annotated[int, number(0, MAX_NODES, whole=True)] = 1

    @model_validator(mode="after")
    def _has_one_image(self) -> "Update":
        if self.path and self.model_fields_set & {"size", "version", "application", "fault"}:
            raise NestedError((), "update: a real 'image' goes only with 'nodes' and 'first'")
        if not self.path and not (self.size and self.version):
            raise NestedError((), "update: give 'bytes' and 'version', or an 'image'")
        return self


class ChannelMove(Section):
    to: RadioChannel
    notice: Annotated[int, time(0, DAY)] = 300 * SECOND


class Sponsor(Enum):
    AUTHORITY = auto()
    RECOVERY = auto()


class Rotation(Section):
    by: Annotated[Sponsor, choice(Sponsor)] = Sponsor.AUTHORITY
    force_after: Time | None = None


class GatewayChange(Enum):
    STOP = auto()
    START = auto()


class Event(Section):
    """A time and exactly one of the other keys. An empty tuple of names means every node."""

    at: Time
    reboot: Targets = None
    power_off: Targets = None
    power_on: Targets = None
    revoke: Targets = None
    move: Move | None = None
    loss: Loss | None = None
    console: Console | None = None
    challenge: Challenge | None = None
    replay: Replay | None = None
    inject: Inject | None = None
    send: Send | None = None
    noise: Noise | None = None
    drift: Drift | None = None
    flash_cut: FlashCut | None = None
    sensor: SensorChange | None = None
    adc: AdcChange | None = None
    gateway: Annotated[GatewayChange | None, choice(GatewayChange)] = None
    set: Set | None = None
    update: Update | None = None
    move_channel: ChannelMove | None = None
    rotate_authority: Rotation | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> "Event":
        kinds = [key for key in self.key_names() if key != "at"]
        given = [key for key in kinds if key in self.model_fields_set]
        if not given:
            raise NestedError((), f"an event needs one of {', '.join(kinds)}")
        if len(given) > 1:
            raise NestedError((), f"an event does one thing, and this has {' and '.join(given)}")
        return self


def _description(text: str) -> str:
    if len(text) > MAX_DESCRIPTION:
        raise ValueError(f"it has more than {MAX_DESCRIPTION:,} characters")
    return " ".join(text.split())


class ScenarioFile(Section):
    duration: Annotated[int, time(MILLISECOND, MAX_DURATION)]
    seed: Annotated[int, number(0, 2**64 - 1, whole=True)] = 1
    measure_from: Time = 0
    radio_channel: RadioChannel = 15
    drift_ppm: Annotated[int, number(0, MAX_DRIFT_PPM, "ppm", whole=True)] = 0
    gateway: Annotated[bool, scalar(_flag)] = False
    channel: Channel = Channel()
    config: Settings = Settings()
    nodes: Annotated[tuple[Node, ...], _list_of_at_most(MAX_NODES)]
    events: Annotated[tuple[Event, ...], _list_of_at_most(MAX_EVENTS)] = ()
    description: Annotated[str, scalar(_description)] = ""
