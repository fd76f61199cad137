# SPDX-License-Identifier: Apache-2.0
"""The programs under test. `make test` builds the bare image and the host program first."""

import os
from pathlib import Path

import pytest

from hopseal.sim import images


def _built(path: Path) -> Path:
    if not path.is_file():
        pytest.fail(f"{path} is missing", pytrace=False)
    return path.resolve()


@pytest.fixture(scope="session")
def bare_image() -> Path:
    return _built(images.BARE_IMAGE)


@pytest.fixture(scope="session")
def host_program() -> Path:
    return _built(images.HOST_PROGRAM)


@pytest.fixture(scope="session")
def zephyr_image() -> Path:
    if not os.environ.get("FIRMWARE"):
        pytest.skip("needs a Zephyr image: make test FIRMWARE=build/zephyr/zephyr.elf")
    return _built(Path(os.environ["FIRMWARE"]))


@pytest.fixture(scope="session", params=["bare", "zephyr"])
def image_kind(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture(scope="session")
def image(image_kind: str, request: pytest.FixtureRequest) -> Path:
    """Each image for Renode in turn."""
    return request.getfixturevalue(f"{image_kind}_image")
