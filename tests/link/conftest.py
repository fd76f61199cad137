# SPDX-License-Identifier: Apache-2.0

import pytest
from rig import PROGRAM, SINK, Rig


@pytest.fixture
def rig():
    """A sink with no gateway."""
    if not PROGRAM.is_file():
        pytest.fail(f"{PROGRAM} is missing; `make unit-tests` builds it", pytrace=False)
    with Rig() as made:
        made.add(SINK)
        yield made


@pytest.fixture
def attached(rig):
    rig.start_gateway()
    assert rig.run(1, lambda: rig.lines("address"))
    return rig
