# SPDX-License-Identifier: Apache-2.0
"""Twenty minutes, in which each node's RTC overflows twice."""


def test_no_reading_is_lost_across_the_rtcs_overflow(simulate, image):
    run = simulate("slow3.yaml", image)
    readings = run.summary["readings"]
    assert readings["made"] >= 110
    assert (readings["delivered"], readings["duplicates"]) == (readings["made"], 0)
    for name in ("early", "late"):
        assert len(run.events(name, "boot")) == 1
        assert run.nodes[name]["last_delivered_s"] > 1170
        assert run.nodes[name]["keys"] >= 8
