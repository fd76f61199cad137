# SPDX-License-Identifier: Apache-2.0
"""200 routers that offer more readings than the air can carry."""

from collections import Counter
from statistics import median

import pytest
from mesh_grid import grid

NODES = grid(20, 10)
# The intervals at which they offer 20, 40, 60 and 200 readings a second.
AT_20, AT_40, AT_60, AT_200 = "10s", "5s", "3300ms", "1s"


def change(at_s: int, interval: str) -> list[dict]:
    line = f"hopseal settings set reading_interval {interval}"
    names = [each["name"] for each in NODES if each["role"] == "router"]
    return [{"at": f"{at_s}s", "console": {"node": name, "line": line}} for name in names]


# Each load has its last change in minute 2 or 3, or begins while the tree is still forming.
@pytest.mark.parametrize(
    ("first", "events", "from_s"),
    [
        (AT_60, [], 60),
        (AT_200, [], 60),
        ("1min", change(120, AT_200), 120),
        (AT_20, [*change(90, AT_40), *change(120, AT_60), *change(180, AT_200)], 120),
    ],
    ids=["60", "200", "200 at once", "in steps"],
)
def test_every_half_minute_delivers_40_a_second_and_all_get_their_share(
    on_host, first, events, from_s
):
    run = on_host(NODES, duration="7min", config={"reading_interval": first}, events=events)
    readings = [each for each in run.events("sink", "reading") if each["at"] >= from_s]
    halves = Counter(int(each["at"] // 30) for each in readings)
    rates = [halves[half] / 30 for half in range(from_s // 30, 14)]
    shares = Counter(each["from"] for each in readings if each["at"] >= 120)
    print([round(rate) for rate in rates], min(shares.values()), median(shares.values()))
    assert min(rates) >= 40
    assert len(shares) == 199
    assert min(shares.values()) >= median(shares.values()) / 2


def test_a_command_passes_the_crowd(on_host):
    send = {"from": "sink", "to": "n0-0", "bytes": 20, "every": "5s", "count": 12}
    events = [{"at": "3min", "send": send}]
    run = on_host(NODES, duration="250s", config={"reading_interval": AT_200}, events=events)
    (flow,) = run.summary["flows"]
    print(flow)
    assert flow["delivered"] == 12
    assert flow["latency_s"]["median"] <= 1
