# SPDX-License-Identifier: Apache-2.0
"""The gateway's files in the network folder."""

import contextlib
import json
import sqlite3
from ipaddress import IPv6Network

import pytest

from hopseal import cli
from hopseal.bench import gateway as bench
from hopseal.errors import HopsealError
from hopseal.gateway import files, store

NODE = "0248530000000002"
DAY_S = 86_400


class Shelf:
    def __init__(self, path):
        self.path, self.time = path, 0.0
        self.store = store.Store(path, lambda: self.time)

    def add(self, *numbers):
        for seq in numbers:
            self.store.add_reading(None, NODE, 7, seq, "temperature", 21.25)

    def flush(self, later_s=0.0):
        self.time += later_s
        self.store.flush(self.time)

    def column(self, name="seq", table="readings"):
        with contextlib.closing(sqlite3.connect(self.path)) as database:
            return [row[0] for row in database.execute(f"SELECT {name} FROM {table} ORDER BY id")]


@pytest.fixture
def shelf(tmp_path):
    made = Shelf(tmp_path / files.STORE)
    yield made
    made.store.close()


def test_a_reading_is_stored_once_even_across_a_restart(shelf):
    shelf.add(1, 2, 1)
    shelf.store.close()
    shelf.store = store.Store(shelf.path, lambda: 0)
    shelf.add(2, 3)
    shelf.flush()
    assert shelf.column() == [1, 2, 3]
    assert shelf.path.stat().st_mode & 0o777 == 0o600


def test_text_stays_text(shelf):
    event = {"event": "'); DROP TABLE events; --\ud800", "note": '"\0\ud800'}
    shelf.store.add_event(None, event)
    shelf.flush()
    assert shelf.store.failure is None
    assert shelf.column("kind", "events") == ["'); DROP TABLE events; --?"]
    assert json.loads(*shelf.column("fields", "events")) == {"note": event["note"]}


def test_rows_go_at_30_days_and_not_before(shelf):
    shelf.add(*range(5000))
    shelf.store.add_status(None, NODE, {"event": "status"})
    shelf.flush()
    shelf.flush(29 * DAY_S)
    assert len(shelf.column()) == 5000
    shelf.add(5000)
    for _ in range(4):
        shelf.flush(DAY_S / 2 + 1)
    shelf.flush(1)
    assert shelf.column() == [5000]
    assert shelf.column("node", "status") == []


def test_a_table_keeps_only_its_newest_rows(shelf, monkeypatch):
    monkeypatch.setattr(store, "MAX_ROWS", 10)
    shelf.add(*range(25))
    shelf.flush()
    shelf.flush(61)
    assert shelf.column() == list(range(15, 25))


def test_rows_wait_in_bounded_memory_while_another_program_locks_the_file(shelf, caplog):
    with contextlib.closing(sqlite3.connect(shelf.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        shelf.add(*range(store.MAX_WAITING + 5))
        shelf.flush()
        shelf.flush(store.RETRY_S)
        assert caplog.text.count("database is locked") == 1
    shelf.flush(store.RETRY_S)
    assert (shelf.store.failure, shelf.store.lost) == (None, 5)
    assert shelf.column() == list(range(5, store.MAX_WAITING + 5))


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 2", "has schema 2"), ("PRAGMA application_id = 0", "another program")],
)
def test_a_file_of_another_kind_is_refused_and_left_alone(tmp_path, change, message):
    path = tmp_path / files.STORE
    Shelf(path).store.close()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute(change)
    before = path.read_bytes()
    with pytest.raises(HopsealError, match=message):
        Shelf(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / files.STORE).write_text("readings\n" * 100)
    with pytest.raises(HopsealError, match="is damaged"):
        Shelf(tmp_path / files.STORE)


def test_the_prefix_is_random_unique_local_and_kept(tmp_path):
    prefix = files.random_prefix()
    assert prefix != files.random_prefix()
    assert prefix.prefixlen == 64
    assert prefix.subnet_of(IPv6Network("fd00::/8"))
    assert files.kept_prefix(tmp_path) is None
    files.keep_prefix(tmp_path, prefix)
    assert files.kept_prefix(tmp_path) == prefix


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1, "prefix": "fe80::/64"}', "damaged"),
        ('{"format": 2}', "has format 2"),
    ],
)
def test_a_kept_prefix_that_cannot_be_read_is_not_replaced(tmp_path, text, message):
    (tmp_path / files.SETTINGS).write_text(text)
    with pytest.raises(HopsealError, match=message):
        files.keep_prefix(tmp_path, files.random_prefix())
    assert (tmp_path / files.SETTINGS).read_text() == text


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--prefix", "fd00::/48", "must end in /64"),
        ("--prefix", "fd00::", "must end in /64"),
        ("--prefix", "fd00::1/64", "has bits set"),
        ("--prefix", "ff02::/64", "must be global"),
        ("--prefix", "10.0.0.0/8", "is not a prefix"),
        ("--tun", "tun%d", "an interface's name"),
        ("--tun", "x" * 16, "an interface's name"),
        ("--rate", "0", "from 100"),
        ("--keep", "30", "unit"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(capsys, option, value, message):
    with pytest.raises(SystemExit):
        cli.main(["gateway", "port", option, value])
    assert message in capsys.readouterr().err


def test_the_benchmark_finds_every_reading_in_both_programs(tmp_path):
    for figures in bench.measure(200, 2, tmp_path).values():
        assert figures.kept == figures.sent == 400
        assert len(figures.megabytes) == 4
