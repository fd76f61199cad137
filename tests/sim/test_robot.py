# SPDX-License-Identifier: Apache-2.0
"""The Robot Framework suites pass and give JUnit output, and each keyword can fail."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

SUITES = Path(__file__).parents[2] / "renode" / "robot"
UNTRUE = r"""
*** Settings ***
Library    hopseal.keywords.Network    engine=host
Suite Setup    Run Scenario    ${STAR}    duration=30s

*** Test Cases ***
Delivery    Delivery Should Be At Least    1    stranger
Nothing Made    Delivery Should Be At Least    0    sink
Parent    Parent Should Be    near    far
Too Late    Console Should Contain    near    "event":"boot"    after=5
Too Early    Console Should Contain    near    "event":"counters"    before=5
Printed    Console Should Not Contain    NEAR    "event":"boot"
Misspelt    Console Should Not Contain    naer    anything
"""


def robot(out: Path, *arguments: object) -> tuple[int, dict[str, str | None]]:
    """Give the exit status, and each test's failure from the JUnit file."""
    command = [sys.executable, "-m", "robot", "--outputdir", out, "--xunit", "junit.xml"]
    status = subprocess.run([*command, *arguments]).returncode
    cases = ElementTree.parse(out / "junit.xml").iter("testcase")
    return status, {
        f"{case.get('classname')}.{case.get('name')}": next((e.get("message") for e in case), None)
        for case in cases
    }


def test_every_suite_passes_on_the_host_engine(tmp_path, host_program):
    status, failures = robot(tmp_path, "--variable", "ENGINE:host", SUITES)
    assert (status, set(failures.values())) == (0, {None})
    assert len(list(tmp_path.glob("*/report.html"))) == len(list(SUITES.glob("*.robot")))


def test_the_demo_s_suite_passes_in_renode(tmp_path, image):
    status, failures = robot(tmp_path, "--variable", f"FIRMWARE:{image}", SUITES / "house7.robot")
    assert (status, list(failures.values())) == (0, [None] * 4)


def test_what_is_untrue_fails_with_its_reason(tmp_path, host_program):
    (tmp_path / "untrue.robot").write_text(UNTRUE)
    star = SUITES.parent / "scenarios" / "star5.yaml"
    status, failures = robot(tmp_path, "--variable", f"STAR:{star}", tmp_path / "untrue.robot")
    reasons = ["0 of ", "0 of 0", "is 'sink'", "did not", "did not", "printed", "no node is named"]
    assert status == len(reasons)
    for reason, failure in zip(reasons, failures.values(), strict=True):
        assert reason in failure
