# SPDX-License-Identifier: Apache-2.0
"""The optimum of `hopseal compare`, on layouts that can be worked out by hand."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
import pytest

from hopseal.compare import channel
from hopseal.compare.optimum import optimum
from hopseal.errors import HopsealError
from hopseal.settings import Objective
from hopseal.sim.plan import Channel, Position
from hopseal.sim.scenario import Scenario

ROOT = Path(__file__).parents[2]

# The loss is 70 dB at 10 m, 88.06 dB at 20 m and 98.63 dB at 30 m. A frame arrives with a margin
# of 7 dB over the noise, and never with under -4 dB.
LINE = """\
duration: 1000s
channel: {loss_at_1m_db: 10, exponent: 6, shadowing_db: 0, fading_db: 0, noise_dbm: -98}
config: {reading_interval: 10s}
nodes:
  - {name: sink, at: [0, 0, 0], role: sink}
  - {name: near, at: [10, 0, 0]%s}
  - {name: far, at: [20, 0, 0]%s}
"""
FRAME_MS = (6 + 66) * 0.032
WEAK_UJ = 0.01 * FRAME_MS
"""One frame at -20 dBm."""


@pytest.fixture
def line(tmp_path):
    def load(near="", far="", more="", changes=()):
        path = tmp_path / "line.yaml"
        path.write_text(LINE % (near, far) + more)
        return Scenario(path, changes)

    return load


def tree(result):
    return {name: (hop.parent, hop.dbm) for name, hop in result.hops.items()}


def test_least_radiation_takes_two_weak_hops_and_spares_the_dearest_reading(line):
    result = optimum(line(), Objective.RADIATED)
    assert tree(result) == {"near": ("sink", -20), "far": ("near", -20)}
    assert result.energy == pytest.approx((100 + 99 * 2) * WEAK_UJ)
    assert result.delivery == 0.995


def test_least_charge_takes_one_hop_at_a_level_that_is_cheaper_than_the_one_below(line):
    result = optimum(line(), Objective.BATTERY)
    assert tree(result) == {"near": ("sink", -20), "far": ("sink", -4)}
    assert result.energy == pytest.approx((100 * 4.3 + 99 * 4.7) * FRAME_MS)


def test_retries_are_paid_for(line):
    # At 0 dB the standard's bit error rate is 1.615e-4, so 91.8% of 66-byte frames arrive.
    result = optimum(line(changes=["channel.noise_dbm=-90"]), Objective.RADIATED, target=1)
    assert result.hops["near"].chance == pytest.approx(0.918, abs=0.001)
    assert result.energy == pytest.approx(300 * WEAK_UJ / 0.918, rel=0.001)


def test_a_leaf_relays_nothing(line):
    assert optimum(line(near=", role: leaf"), Objective.RADIATED).hops["far"].parent == "sink"


def test_a_node_that_its_cap_cuts_off_lowers_the_delivery(line):
    result = optimum(line(far=", config: {txpower_max_dbm: -30}"), Objective.RADIATED)
    assert (result.delivery, list(result.hops)) == (0.5, ["near"])
    assert result.energy == pytest.approx(100 * WEAK_UJ)


def test_a_foreign_node_neither_sends_nor_relays(line):
    result = optimum(line(near=", credential: foreign"), Objective.BATTERY, target=1)
    assert tree(result) == {"far": ("sink", -4)}
    assert result.energy == pytest.approx(100 * 4.7 * FRAME_MS)


@pytest.mark.parametrize(
    ("event", "hops_after"),
    [
        ("power_off: far", 1),
        ("revoke: far", 1),
        ("move: {node: far, to: [0, 10, 0]}", 2),
        ("loss: {from: far, to: sink, db: -18.1}", 2),
        ("loss: {from: sink, to: far, db: -18.1}", 3),
    ],
)
def test_the_channel_follows_the_events(line, event, hops_after):
    result = optimum(line(more=f"events: [{{at: 500s, {event}}}]"), Objective.RADIATED, target=1)
    assert result.energy == pytest.approx(50 * (3 + hops_after) * WEAK_UJ)


def test_only_the_measured_time_counts_with_the_frames_that_it_has(line):
    scenario = line(changes=["measure_from=500s", "security_level=7"])
    # The sequence number has grown by a byte, and the MIC by eight.
    expected = 150 * 0.01 * (6 + 66 + 1 + 8) * 0.032
    assert optimum(scenario, Objective.RADIATED, target=1).energy == pytest.approx(expected)


def test_a_scenario_without_readings_is_refused(line):
    with pytest.raises(HopsealError, match="no node makes a reading"):
        optimum(line(changes=["reading_interval=0"]), Objective.RADIATED)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """The host engine's own channel code."""
    path = tmp_path_factory.mktemp("engine") / "channel.so"
    source = ROOT / "port" / "host" / "channel.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", path, "-lm"], check=True)
    code = ctypes.CDLL(str(path))
    word, real = ctypes.c_uint64, ctypes.c_double
    code.host_hash.argtypes, code.host_hash.restype = [word, ctypes.c_int, word, word], word
    code.host_gauss.argtypes, code.host_gauss.restype = [word], real
    code.host_channel_success.argtypes = [real, ctypes.c_size_t]
    code.host_channel_success.restype = real
    return code


@pytest.mark.parametrize("seed", [0, 1, 2**64 - 1])
def test_shadowing_equals_the_engines(engine, seed):
    expected = [
        [4 * engine.host_gauss(engine.host_hash(seed, 1, min(a, b), max(a, b))) for b in range(9)]
        for a in range(9)
    ]
    assert channel.shadowing_db(Channel(), seed, 9) == pytest.approx(np.array(expected), abs=1e-12)


@pytest.mark.parametrize("snr_db", [-6.0, -1.0, 2.0, 6.0])
def test_the_faded_error_curve_is_the_mean_of_the_engines(engine, snr_db):
    faded = snr_db + np.random.default_rng(1).normal(0, 3, 20_000)
    expected = np.mean([engine.host_channel_success(10 ** (db / 10), 67) for db in faded])
    assert channel.success(np.array(snr_db), 67, 3.0) == pytest.approx(expected, abs=0.008)


def test_floors_add_distance_and_loss():
    places = [Position(0, 0, 0), Position(24, 0, 2), Position(0.5, 0, 0)]
    expected = [40, 40 + 30 * np.log10(25) + 24, 40]
    assert channel.path_loss_db(Channel(), places)[0] == pytest.approx(expected)
