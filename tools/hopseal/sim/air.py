# SPDX-License-Identifier: Apache-2.0
"""Adds up what went on the air, from the capture and the engine's two tables."""

import csv
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hopseal.errors import HopsealError
from hopseal.sim.plan import AIR_CSV, AIR_PCAP, RADIO_CSV

_PCAP_HEADER = struct.Struct("<I16xI")
_PCAP_RECORD = struct.Struct("<8xI4x")
_PCAP_MAGIC, _LINK_TYPE = 0xA1B2C3D4, 195

_PHY_HEADER_BYTES, _BYTE_US = 6, 32
_TYPE_MASK, _TYPE_DATA, _SECURED = 0x07, 0x01, 0x08
_DESTINATION_MODE, _SHORT, _EXTENDED = 0x0C, 0x08, 0x0C
_DESTINATION_AT = 5
_BROADCAST = b"\xff\xff"


@dataclass
class Air:
    """Air times are microseconds. Injected frames are left out."""

    data_us: Counter[float] = field(default_factory=Counter)
    """Unicast data frames in the measured time, by dBm."""
    total_us: Counter[float] = field(default_factory=Counter)
    """All frames in the measured time, by dBm."""
    sent_us: dict[int, Counter[float]] = field(default_factory=dict)
    """All frames of the run, by node and then dBm."""
    last_dbm: dict[tuple[int, bytes], float] = field(default_factory=dict)
    """The power of the last secured data frame, by node and the EUI-64 that it was for."""


def read_frames(path: Path) -> Iterator[bytes]:
    """Give each frame of a capture, with its FCS."""
    with path.open("rb") as pcap:
        if _PCAP_HEADER.unpack(pcap.read(_PCAP_HEADER.size)) != (_PCAP_MAGIC, _LINK_TYPE):
            raise ValueError("it is not a capture of IEEE 802.15.4 frames")
        while header := pcap.read(_PCAP_RECORD.size):
            (length,) = _PCAP_RECORD.unpack(header)
            frame = pcap.read(min(length, 127))
            if len(frame) != length:
                raise ValueError("a frame is cut short or too long")
            yield frame


def _is_unicast_data(frame: bytes) -> bool:
    if len(frame) <= _DESTINATION_AT or frame[0] & _TYPE_MASK != _TYPE_DATA:
        return False
    mode = frame[1] & _DESTINATION_MODE
    return mode == _EXTENDED or (
        mode == _SHORT and not frame.startswith(_BROADCAST, _DESTINATION_AT)
    )


def read_air(out_dir: Path, measure_from_us: int) -> Air:
    air = Air()
    try:
        with (out_dir / AIR_CSV).open(newline="") as table:
            rows = csv.reader(table)
            next(rows, None)
            for (time_us, sender, power), frame in zip(
                rows, read_frames(out_dir / AIR_PCAP), strict=True
            ):
                if (node := int(sender)) >= 0:
                    _count(air, node, float(power), frame, int(time_us) >= measure_from_us)
    except (ValueError, struct.error) as error:
        raise HopsealError(f"{out_dir / AIR_PCAP} or its {AIR_CSV} is damaged: {error}") from None
    return air


def _count(air: Air, node: int, dbm: float, frame: bytes, measured: bool) -> None:
    micros = (_PHY_HEADER_BYTES + len(frame)) * _BYTE_US
    if node not in air.sent_us:
        air.sent_us[node] = Counter()
    air.sent_us[node][dbm] += micros
    if measured:
        air.total_us[dbm] += micros
    if _is_unicast_data(frame):
        if measured:
            air.data_us[dbm] += micros
        if frame[0] & _SECURED:
            air.last_dbm[node, frame[_DESTINATION_AT + 7 : _DESTINATION_AT - 1 : -1]] = dbm


def read_radio_on_us(out_dir: Path) -> dict[int, int]:
    """Give how long each node's radio listened or sent."""
    try:
        with (out_dir / RADIO_CSV).open(newline="") as table:
            return {
                int(row["node"]): int(row["listen_us"]) + int(row["transmit_us"])
                for row in csv.DictReader(table)
            }
    except (ValueError, KeyError, TypeError) as error:
        raise HopsealError(f"{out_dir / RADIO_CSV} is damaged: {error}") from None
