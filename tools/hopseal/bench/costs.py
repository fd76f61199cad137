# SPDX-License-Identifier: Apache-2.0
"""Turns counted instructions and frames into time and energy."""

from collections.abc import Iterable
from dataclasses import dataclass

from hopseal import frames
from hopseal.radio import Radio

MIPS = 46
"""An nRF52840 at 64 MHz, at the 1.4 cycles an instruction that its curve code takes."""

READING_PAYLOAD = 24 + 6
"""A 24-byte reading behind compressed IPv6 and UDP headers."""

_CCA_US, _TURNAROUND_US, _INTERFRAME_US = 128, 192, 640
_MEAN_BACKOFF_US = 3.5 * 320
_BEFORE_FRAME_US = _CCA_US + _TURNAROUND_US
_ACK_US = frames.air_us(frames.ACK_PSDU)


def microjoules(
    radio: Radio, instructions: int, sent: Iterable[int], received: Iterable[int]
) -> float:
    """One node's energy at 0 dBm, given the lengths of its acknowledged frames."""
    send_us = listen_us = 0.0
    for psdu in sent:
        send_us += frames.air_us(psdu)
        listen_us += _BEFORE_FRAME_US + _TURNAROUND_US + _ACK_US
    for psdu in received:
        listen_us += frames.air_us(psdu) + _TURNAROUND_US
        send_us += _ACK_US
    nanocoulombs = (
        instructions / MIPS * radio.cpu_ma
        + send_us * radio.transmit_current_ma(0)
        + listen_us * radio.listen_ma
    )
    return nanocoulombs * radio.volts / 1000


@dataclass(frozen=True)
class Hop:
    """One frame from one node to the next, and the instructions that each spends on security."""

    psdu: int
    seal: int = 0
    open: int = 0

    def energy_uj(self, radio: Radio) -> float:
        return microjoules(radio, self.seal + self.open, [self.psdu], [self.psdu])

    def latency_us(self) -> float:
        on_air = _MEAN_BACKOFF_US + _BEFORE_FRAME_US + frames.air_us(self.psdu)
        return on_air + (self.seal + self.open) / MIPS

    def period_us(self) -> float:
        """From one frame to the next of a sender that never waits. The receiver keeps up."""
        return self.latency_us() - self.open / MIPS + _TURNAROUND_US + _ACK_US + _INTERFRAME_US


@dataclass(frozen=True)
class Overhead:
    """Percent more energy, more latency and less throughput."""

    energy: float
    latency: float
    throughput: float


def security_overhead(radio: Radio, level: int, secured: Hop) -> Overhead:
    """Compare with the frame without its security header and MIC, which takes no instructions."""
    plain = Hop(secured.psdu - frames.security_bytes(level))
    return Overhead(
        energy=100 * (secured.energy_uj(radio) / plain.energy_uj(radio) - 1),
        latency=100 * (secured.latency_us() / plain.latency_us() - 1),
        throughput=100 * (1 - plain.period_us() / secured.period_us()),
    )
