# SPDX-License-Identifier: Apache-2.0
"""The factory's CSV, as people save it."""

import pytest

from hopseal.authority import Role
from hopseal.errors import HopsealError
from hopseal.fleet import devices
from hopseal.settings import Setting
from hopseal.sim.scenario import Scenario

A, B = "f4ce360000000a01", "f4ce360000000a02"
PLAIN = f"eui64,name,role\n{A},Küche,sink\n{B},hall,leaf\n"


def read(tmp_path, content, **options):
    path = tmp_path / "devices.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return devices.read(path, **options)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", " , ").replace("\n", "\r"),
        f'"Batch 7;;\n\nEUI-64;Name;ROLE;\n;;;\n{A.upper()};Küche;Sink;\n\n{B};hall;LEAF',
        PLAIN.replace(A, "F4:CE:36:00:00:00:0A:01").replace(B, "f4-ce-36-00-00-00-0a-02"),
        f'sep=;\nrole;notes;name;eui64\nsink;"a;\nb";Küche;="{A}"\nleaf;;hall;\'{B}\n',
    ],
)
def test_every_spelling_gives_the_same_devices(tmp_path, content):
    rows = [(d.address.hex(), d.name, d.role) for d in read(tmp_path, content)]
    assert rows == [(A, "Küche", Role.SINK), (B, "hall", Role.LEAF)]


def test_a_legacy_encoding_is_named_and_not_guessed(tmp_path):
    with pytest.raises(HopsealError, match=r":2: .*save it as UTF-8"):
        read(tmp_path, PLAIN.encode("cp1252"))
    assert read(tmp_path, PLAIN.encode("cp1252"), encoding="cp1252")[0].name == "Küche"


def test_a_column_may_hold_a_setting(tmp_path):
    first, second = read(tmp_path, f"eui64,Reading interval\n{A},2 min\n{B},\n")
    assert (first.settings, second.settings) == ({Setting.READING_INTERVAL: 120_000}, {})


def test_decimal_addresses_pass_when_no_spreadsheet_could_have_kept_them(tmp_path):
    assert len(read(tmp_path, "eui64\n1234567890123450\n1234567890123451\n")) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{PLAIN}\nF4:CE:36:00:00:00:0A:01,x\n", f":5: duplicate address {A}.* line 2"),
        (f"{PLAIN}f4ce360000000a03,HALL\n", ":4: duplicate name 'hall'.* line 3"),
        ("eui64\n1.23457E+15\n", ":2: .*spreadsheet"),
        ("eui64;name\n1,23457E+15;a\n", ":2: .*spreadsheet"),
        ("eui64\n11223344556677\n", ":2: .*spreadsheet"),
        ("eui64\n1234567890123450\n", ":2: .*spreadsheet has rounded"),
        ("eui64\nffffffffffffffff\n", ":2: .*broadcast"),
        ("eui64,name\n,a\n", ":2: the EUI-64 is missing"),
        ("Title\n" + PLAIN.replace("role", "rol"), ":2: unknown column 'rol'; did you mean 'role'"),
        (f"eui64,price\n{A},3\n", ":1: unknown column 'price'; head it 'notes'"),
        (f"eiu64\n{A}\n", ":1: unknown column 'eiu64'; did you mean 'eui64'"),
        (PLAIN.replace("leaf", "laef"), ":3: .*did you mean 'leaf'"),
        (f"eui64,name,role\n{A},Sink\n", ":2: the row is short, so 'Sink' is its name"),
        (f"eui64,name\n{A},a,b\n", ":2: 'b' is in a column that has no heading"),
        (f'eui64,name\n{A},"a\n{B},b\n', ":2: not valid CSV"),
        (f"eui64,poll_interval\n{A},5\n", ":2: poll_interval: '5' needs one of the units"),
        (f"{A},a\n", ":1: there is no header"),
        (f"{A},a\neui64,name\n{B},b\n", ":1: there is an address above the header"),
        ("eui64\n", "no device"),
        pytest.param("eui64\n" + "x\n" * 50_001, "more than 50,000", id="rows"),
        pytest.param("x" * (9 << 20), "limit of 8 MiB", id="bytes"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_cause(tmp_path, content, message):
    with pytest.raises(HopsealError, match=message):
        read(tmp_path, content)


def scenario(tmp_path, first_line, second_address):
    path = tmp_path / "site.yaml"
    path.write_text(
        f"{first_line}\nduration: 5s\nnodes:\n"
        "  - {name: a, at: [0, 0, 0], role: sink, eui64: F4-CE-36-00-00-00-0A-01}\n"
        f"  - {{name: b, at: [1, 0, 0], EUI64: {second_address}}}\n"
    )
    return Scenario(path)


def test_a_scenario_takes_a_title_and_addresses(tmp_path):
    addresses = scenario(tmp_path, "Office, second floor", "00:11:22:33:44:55:16:17").addresses
    assert [address.hex() for address in addresses] == [A, "0011223344551617"]


@pytest.mark.parametrize(
    ("first_line", "address", "message"),
    [
        ("Office", A, ":5: .*already used on line 4"),
        ("Office", "1.2E+15", ":5: .*spreadsheet"),
        ("seed 5", B, "not valid YAML"),
    ],
)
def test_a_scenario_is_refused_with_its_line(tmp_path, first_line, address, message):
    with pytest.raises(HopsealError, match=message):
        scenario(tmp_path, first_line, address)


@pytest.mark.parametrize(
    "content",
    [
        f"IEEE Address,Name,Role\n{A},=a,leaf\n",
        f"DevEUI,Device Name,Type\n{A},=a,leaf\n",
        f",eui64,name,role\n0,{A},=a,leaf\n",
        f"serial,name,eui64,role,state,method,issued\n1,'=a,{A},leaf,issued,factory,x\n",
        f"eui64,name,role,serial,file\n{A},'=a,leaf,1,{A}.hex\n",
    ],
)
def test_the_exports_of_other_tools_and_of_this_one_open(tmp_path, content):
    rows = [(d.address.hex(), d.name, d.role) for d in read(tmp_path, content)]
    assert rows == [(A, "=a", Role.LEAF)]


@pytest.mark.parametrize(
    ("cell", "milliseconds"),
    [("00:05:00", 300_000), ("1h30min", 5_400_000), ("1 h 5 s", 3_605_000), ("3.6 s", 3600)],
)
def test_a_time_may_be_written_as_a_spreadsheet_or_a_person_does(tmp_path, cell, milliseconds):
    (device,) = read(tmp_path, f"eui64;reading_interval\n{A};{cell}\n")
    assert device.settings == {Setting.READING_INTERVAL: milliseconds}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"eui64;reading_interval\n{A};3.600 s\n", ":2: .*ambiguous: write 3600 s or 3.6 s"),
        (f"eui64\tpoll_interval\n{A}\t1.125s\n", ":2: .*ambiguous: write 1125s or 1.1250s"),
        (f"eui64,reading_interval\n{A},05:00\n", ":2: .*may be hours or minutes"),
        (f"eui64,reading_interval\n{A},30min1h\n", ":2: .*from the largest unit"),
        (f"eui64,state\n{A},revoked\n", ":2: this device is revoked"),
        (f",eui64\nkitchen,{A}\n", ":2: 'kitchen' is in a column that has no heading"),
        (b"PK\x03\x04\x14\x00\x06\x00", "a workbook .*CSV UTF-8"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "a workbook .*CSV UTF-8"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(HopsealError, match=cause):
        read(tmp_path, content)
