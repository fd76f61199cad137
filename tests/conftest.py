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


def _given(variable: str, what: str) -> Path:
    if not os.environ.get(variable):
        pytest.skip(f"needs {what}: make test {variable}=build/zephyr/zephyr.elf")
    return _built(Path(os.environ[variable]))


@pytest.fixture(scope="session")
def zephyr_image() -> Path:
    return _given("FIRMWARE", "a Zephyr image")


@pytest.fixture(scope="session")
def dtls_image() -> Path:
    return _given("DTLS_FIRMWARE", "the image of samples/dtls, with a key")


@pytest.fixture(scope="session")
def sockets_image() -> Path:
    return _given("SOCKETS_FIRMWARE", "the image of samples/sockets")


@pytest.fixture(scope="session")
def greenhouse_image() -> Path:
    return _given("GREENHOUSE_FIRMWARE", "the image of samples/greenhouse")


@pytest.fixture(scope="session")
def humidity_image() -> Path:
    return _given("HUMIDITY_FIRMWARE", "the stock image with samples/humidity.overlay")


@pytest.fixture(scope="session")
def sysbuild() -> tuple[Path, Path]:
    """The application's ELF file, and the key that signed it."""
    folder, key = os.environ.get("SYSBUILD"), os.environ.get("SYSBUILD_KEY")
    if not (folder and key):
        pytest.skip(
            "needs a build with MCUboot: make test SYSBUILD=build SYSBUILD_KEY=firmware.pem"
        )
    return images.checked(Path(folder)), _built(Path(key))


@pytest.fixture(scope="session")
def rival_image() -> Path:
    return _given("RIVAL_FIRMWARE", "the image of tests/crypto/zephyr")


@pytest.fixture(scope="session", params=["bare", "zephyr"])
def image_kind(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture(scope="session")
def image(image_kind: str, request: pytest.FixtureRequest) -> Path:
    """Each image for Renode in turn."""
    return request.getfixturevalue(f"{image_kind}_image")
