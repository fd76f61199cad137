# SPDX-License-Identifier: Apache-2.0
"""`hopseal sim` as a user meets it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hopseal import cli
from hopseal.sim import images


@pytest.fixture
def error_of(tmp_path, capsys):
    """Runs a command that must fail, and gives its one line of output."""

    def run(scenario: Path, *options: object) -> str:
        status = cli.main(
            ["sim", str(scenario), "--out", str(tmp_path / "out"), *map(str, options)]
        )
        output = capsys.readouterr()
        assert (status, output.out, output.err.count("\n")) == (1, "", 1)
        return output.err.removeprefix("hopseal: error: ")

    return run


def test_a_bad_scenario_gives_one_line_and_writes_nothing(pair, tmp_path):
    path = pair("chanel: {}")
    command = [sys.executable, "-m", "hopseal", "sim", path, "--out", tmp_path / "out"]
    result = subprocess.run(command, capture_output=True, text=True)
    message = f"hopseal: error: {path}:5: unknown key 'chanel'; did you mean 'channel'?\n"
    assert (result.returncode, result.stdout, result.stderr) == (1, "", message)
    assert not (tmp_path / "out").exists()


def test_a_missing_scenario_is_named(error_of, tmp_path):
    assert "none.yaml: No such file" in error_of(tmp_path / "none.yaml")


def test_a_missing_image_is_named(error_of, pair, tmp_path):
    assert "gone.elf: No such file" in error_of(pair(), "--firmware", tmp_path / "gone.elf")


def test_a_nodes_missing_image_is_named_with_its_line(error_of, pair, bare_image):
    path = pair("  - {name: two, at: [0, 1, 0], firmware: gone.elf}")
    assert error_of(path).startswith(f"{path}:5: cannot read the firmware image {path.parent}/gone")


def test_a_file_that_is_no_image_is_refused(error_of, pair):
    assert "is not an ELF image for Arm" in error_of(pair(), "--firmware", pair())


@pytest.mark.parametrize(("engine", "path"), [("renode", "BARE_IMAGE"), ("host", "HOST_PROGRAM")])
def test_a_program_that_was_not_built_says_how_to_build_it(
    error_of, pair, monkeypatch, engine, path
):
    monkeypatch.setattr(images, path, Path("not/built"))
    assert "is not built: run 'make setup'" in error_of(pair(), "--engine", engine)


def test_a_missing_renode_is_named(error_of, pair, monkeypatch, tmp_path, bare_image):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOPSEAL_RENODE", str(tmp_path / "none"))
    assert error_of(pair()).startswith("Renode is neither on PATH nor in")


def test_an_output_folder_that_is_a_file_is_left_alone(error_of, pair, tmp_path, host_program):
    (tmp_path / "out").write_text("mine")
    assert "cannot write to the folder" in error_of(pair(), "--engine", "host")
    assert (tmp_path / "out").read_text() == "mine"


def test_awkward_names_reach_the_table_and_summary_as_typed(pair, tmp_path, capsys, host_program):
    names = ["../x", "[/bold]", ":cat:", "007"]
    path = pair("".join(f"  - {{name: '{n}', at: [3, {i}, 0]}}\n" for i, n in enumerate(names)))
    out = tmp_path / "out"
    options = ["--engine", "host", "--seed", "9", "--set", "reading_interval=5s"]
    assert cli.main(["sim", str(path), "--out", str(out), *options]) == 0
    table = capsys.readouterr().out
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["engine"], summary["firmware"], summary["seed"]) == ("host", "host", 9)
    for name in names:
        assert name in table
        assert summary["nodes"][name]["delivered"] > 0
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["out", "pair.yaml"]


def test_no_command_gives_help(capsys):
    assert cli.main([]) == 0
    assert "hopseal demo" in capsys.readouterr().out


def test_an_output_that_is_not_utf_8_gets_escapes(pair, tmp_path, host_program):
    path = pair("  - {name: 厨房, at: [3, 0, 0]}\ngateway: true\n")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for words in (
        ["sim", path, "--engine=host", "--out", tmp_path],
        ["list", "--network", tmp_path / "network"],
    ):
        command = [sys.executable, "-m", "hopseal", *words]
        assert rb"\u53a8\u623f" in subprocess.check_output(command, env=environment)


@pytest.mark.parametrize("words", [["demo"], ["plan", "--json"]])
def test_a_reader_that_has_gone_is_no_error(tmp_path, host_program, words):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "hopseal", *words]
    result = subprocess.run(command, cwd=tmp_path, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert result.stderr == b""
    assert (tmp_path / "hopseal-demo" / "report.html").exists() == (words == ["demo"])
