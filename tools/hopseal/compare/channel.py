# SPDX-License-Identifier: Apache-2.0
"""The channel that the engines simulate, as expected values."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from hopseal.sim.plan import Channel, Position

Floats = NDArray[np.float64]
_Words = NDArray[np.uint64]

_SHADOWING_DRAW = 1
# Below the first a receiver does not lock on a frame; above the second no bit is wrong.
_LOCK_DB, _FLAWLESS_DB = -4.0, 7.0
_STEP_DB = 0.01
_FADING_DEVIATIONS = 6


def _mix(state: _Words) -> _Words:
    """One output of SplitMix64."""
    z = state + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def _uniform(word: _Words) -> Floats:
    return ((word >> np.uint64(11)).astype(np.float64) + 0.5) / 2**53


def shadowing_db(channel: Channel, seed: int, count: int) -> Floats:
    """The fixed, random part of the loss between each pair of `count` nodes."""
    index = np.arange(count, dtype=np.uint64)
    word = _mix(_mix(np.array([seed], dtype=np.uint64)) ^ np.uint64(_SHADOWING_DRAW))
    word = _mix(_mix(word ^ np.minimum.outer(index, index)) ^ np.maximum.outer(index, index))
    gauss: Floats = np.sqrt(-2 * np.log(_uniform(word))) * np.cos(2 * np.pi * _uniform(_mix(word)))
    return channel.shadowing_db * gauss


def path_loss_db(channel: Channel, positions: Sequence[Position]) -> Floats:
    """The loss between each pair of places that distance and floors cause."""
    x, y, floor = np.array([(p.x, p.y, p.floor) for p in positions], dtype=np.float64).T
    floors = np.abs(np.subtract.outer(floor, floor))
    flat = np.hypot(np.subtract.outer(x, x), np.subtract.outer(y, y))
    metres = np.maximum(1, np.hypot(flat, floors * channel.floor_height_m))
    spread: Floats = 10 * channel.exponent * np.log10(metres) + channel.floor_loss_db * floors
    return channel.loss_at_1m_db + spread


def _steady_success(snr_db: Floats, psdu: int) -> Floats:
    """IEEE 802.15.4-2006, E.4.1.8."""
    ratio = 10 ** (np.minimum(snr_db, _FLAWLESS_DB) / 10)
    terms = [(-1) ** k * math.comb(16, k) * np.exp(20 * ratio * (1 / k - 1)) for k in range(2, 17)]
    bit_errors = np.sum(terms, axis=0) / 30
    return np.where(snr_db < _LOCK_DB, 0.0, (1 - bit_errors) ** (8 * psdu))


@cache
def _faded_curve(psdu: int, fading_db: float) -> tuple[Floats, Floats]:
    reach = math.ceil(_FADING_DEVIATIONS * fading_db / _STEP_DB)
    first, last = round(_LOCK_DB / _STEP_DB) - reach, round(_FLAWLESS_DB / _STEP_DB) + reach
    steps = np.arange(first - reach, last + reach + 1, dtype=np.float64)
    steady = _steady_success(steps * _STEP_DB, psdu)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) * _STEP_DB / (fading_db or 1)) ** 2)
    faded = np.convolve(steady, weights / weights.sum(), "valid")
    return np.arange(first, last + 1, dtype=np.float64) * _STEP_DB, faded


def success(snr_db: Floats, psdu: int, fading_db: float) -> Floats:
    """The chance that a frame arrives, averaged over fading, at each mean signal to noise ratio."""
    chance: Floats = np.interp(snr_db, *_faded_curve(psdu, fading_db), left=0, right=1)
    return chance
