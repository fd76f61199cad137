# SPDX-License-Identifier: Apache-2.0
import pytest

from hopseal.display import duration, si
from hopseal.quantities import Kind, parse


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("2500mAh", Kind.CHARGE, 9000),
        ("2500 MAH", Kind.CHARGE, 9000),
        ("2500 mA h", Kind.CHARGE, 9000),
        ("2.5 Ah", Kind.CHARGE, 9000),
        ("10 min", Kind.TIME, 600),
        (" 10\u00a0Minutes ", Kind.TIME, 600),
        ("2 weeks", Kind.TIME, 1_209_600),
        ("0.47F", Kind.CAPACITANCE, 0.47),
        ("470mF", Kind.CAPACITANCE, 0.47),
        (".47 f", Kind.CAPACITANCE, 0.47),
        ("3.2 \u00b5A", Kind.CURRENT, 3.2e-6),
        ("3.2\u03bcA", Kind.CURRENT, 3.2e-6),
        ("3300 mV", Kind.VOLTAGE, 3.3),
        ("3.300 V", Kind.VOLTAGE, 3.3),
        ("8mhz", Kind.CLOCK, 8e6),
        ("6 Wh", Kind.ENERGY, 21_600),
        ("1.5e-3 J", Kind.ENERGY, 0.0015),
        ("10 uW/cm\u00b2", Kind.PER_AREA, 0.1),
    ],
)
def test_a_quantity_is_read_as_people_type_it(text, kind, value):
    assert parse(text, kind).value == value


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("3,3 V", Kind.VOLTAGE, "write a decimal point"),
        ("2,500mAh", Kind.CHARGE, "no thousands separator"),
        ("2 500 mAh", Kind.CHARGE, "no thousands separator"),
        ("2.500 mAh", Kind.CHARGE, "write 2500 mAh or 2.5 mAh"),
        ("3V3", Kind.VOLTAGE, "not a quantity"),
        ("1.2.3 V", Kind.VOLTAGE, "not a number"),
        ("30min1h", Kind.TIME, "from the largest unit"),
        ("10\u00b2 s", Kind.TIME, "not a quantity"),
        ("10 m", Kind.TIME, "needs a unit"),
        ("2500", Kind.CHARGE, "needs a unit"),
        ("2500 mA", Kind.CHARGE, "needs a unit"),
        ("470 MF", Kind.CAPACITANCE, "ambiguous"),
        ("2 MJ", Kind.ENERGY, "ambiguous"),
        ("-3 V", Kind.VOLTAGE, "more than zero"),
        ("0 F", Kind.CAPACITANCE, "more than zero"),
        ("nan V", Kind.VOLTAGE, "not a quantity"),
        ("1e99 V", Kind.VOLTAGE, "from 0.1 to 100 V"),
        ("9" * 5000 + "V", Kind.VOLTAGE, "at most 48 characters"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_doubtful_quantity_is_refused(text, kind, message):
    with pytest.raises(ValueError, match=message):
        parse(text, kind)


def test_figures_are_shown_in_the_unit_that_suits_them():
    assert [si(watts, "W") for watts in (0, 46.34e-6, 0.9999e-3)] == ["0 W", "46.3 uW", "1 mW"]
    assert [duration(s) for s in (90, 3600, 86_400, 4e8)] == [
        "90 s",
        "60 min",
        "24 h",
        "12.7 years",
    ]
