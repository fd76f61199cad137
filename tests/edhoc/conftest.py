# SPDX-License-Identifier: Apache-2.0
"""HOPSEAL_TEST_BUILD and HOPSEAL_VECTORS name other places for the build and for rfc9529.json."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from edhoc_party import Driver

ROOT = Path(__file__).resolve().parents[2]


def _running(name: str, asserts: bool) -> Iterator[Driver]:
    program = Path(os.environ.get("HOPSEAL_TEST_BUILD", ROOT / "out/tests")) / "edhoc" / name
    if not program.is_file():
        pytest.fail(f"{program} is missing: run make unit-tests", pytrace=False)
    driver = Driver(program)
    assert driver.result("asserts")[0] == asserts
    yield driver
    driver.close()


@pytest.fixture
def driver() -> Iterator[Driver]:
    yield from _running("edhoc_driver", asserts=True)


@pytest.fixture(params=["edhoc_driver", "edhoc_driver_ndebug"], ids=["asserts", "ndebug"])
def each_driver(request: pytest.FixtureRequest) -> Iterator[Driver]:
    yield from _running(request.param, asserts=request.param == "edhoc_driver")


@pytest.fixture(scope="session")
def vectors_file() -> Path:
    path = Path(os.environ.get("HOPSEAL_VECTORS", ROOT.parent / "shared/vectors")) / "rfc9529.json"
    if not path.is_file():
        pytest.skip("needs RFC 9529's traces: set HOPSEAL_VECTORS to the folder of rfc9529.json")
    return path
