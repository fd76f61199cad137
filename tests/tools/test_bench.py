# SPDX-License-Identifier: Apache-2.0
"""The benchmark's arithmetic, on numbers small enough to work out by hand."""

import numpy as np
import pytest

from hopseal.bench import costs, rows, trace
from hopseal.bench.pairs import Exchange, Frame
from hopseal.radio import Radio

RADIO = Radio(volts=2.0, cpu_ma=1.0, listen_ma=5.0, sleep_ma=0.0, transmit_ma={0: 10.0, 8: 20.0})


def records(*each: tuple[int, int, int, int]) -> trace.Records:
    return np.array(list(each), trace.RECORD)


def test_energy_counts_the_processor_the_frame_and_its_ack() -> None:
    # 46,000 instructions take 1 ms, a frame of 44 bytes 1.6 ms, and an ACK 0.352 ms.
    assert costs.microjoules(RADIO, 46_000, [], []) == pytest.approx(2 * 1.0)
    assert costs.microjoules(RADIO, 0, [44], []) == pytest.approx(2 * (16 + 5 * 0.864))
    assert costs.microjoules(RADIO, 0, [], [44]) == pytest.approx(2 * (5 * 1.792 + 3.52))


def test_security_is_charged_its_bytes_and_its_instructions() -> None:
    overhead = costs.security_overhead(RADIO, 5, costs.Hop(54, seal=4600, open=9200))
    assert overhead.energy == pytest.approx(100 * (15 * 0.32 + 0.3) / 32.8)
    assert overhead.latency == pytest.approx(100 * (320 + 300) / 3040)
    assert overhead.throughput == pytest.approx(100 * (1 - 4224 / (4224 + 320 + 100)))


def test_an_exchange_reports_its_costlier_side_and_its_later_key() -> None:
    sent = [Frame(1000, 1, 44, False), Frame(5000, 0, 44, False), Frame(8000, 1, 44, True)]
    exchange = Exchange(0, 20_000, {0: 0, 1: 46_000}, sent, [7000, 10_000])
    assert (exchange.costlier, exchange.handshake_frames, exchange.latency_ms) == (46_000, 2, 9.0)
    assert exchange.costlier_mj(RADIO) == pytest.approx((2 + 2 * 40.64 + 24.96) / 1000)


def test_a_busy_span_takes_in_chained_turns_and_stops_at_a_pause() -> None:
    turns = records(*((end, 0, 0, 46 * 99) for end in (100, 1000, 1140, 1280, 1420, 3000)))
    start, end = trace.busy_span(turns, 1200, 1210, pause_us=50)
    assert (start, end) == (900, 1420)
    assert trace.instructions(trace.between(turns, start, end)) == 4 * 46 * 99


CALLER, FUNCTION, CALLEE = 0x100, 0x200, 0x300
BLOCKS = records(
    (1, CALLER, CALLER + 9, 3),
    (2, FUNCTION, FUNCTION + 9, 5),
    (3, CALLEE, FUNCTION + 9, 70),
    (4, FUNCTION + 8, FUNCTION + 9, 2),
    (5, CALLER + 8, CALLER + 17, 1),
    (6, FUNCTION, FUNCTION + 9, 5),
)


def test_a_call_counts_its_callees_and_only_once_it_has_returned() -> None:
    assert trace.calls(BLOCKS, FUNCTION) == [(4, 77)]


def test_a_profile_gives_each_instruction_to_one_function() -> None:
    names = {CALLER: "caller", FUNCTION: "function", CALLEE: "callee", 0x400: "unused"}
    assert trace.profile(BLOCKS, names) == {"caller": 4, "function": 12, "callee": 70}


@pytest.mark.parametrize(
    ("row", "value", "verdict"),
    [
        (rows.Row("", "", at_most=8), 8, "holds"),
        (rows.Row("", "", at_most=8), 8.01, "MISSED"),
        (rows.Row("", "", at_least=30), 30, "holds"),
        (rows.Row("", "", at_least=30), 29.9, "MISSED"),
        (rows.Row("", "", at_most=8), None, "skipped"),
    ],
)
def test_a_figure_is_judged_by_its_bound(row: rows.Row, value: float | None, verdict: str) -> None:
    assert row.verdict(value) == verdict
