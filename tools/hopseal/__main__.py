# SPDX-License-Identifier: Apache-2.0
"""`python -m hopseal`."""

import sys

from hopseal.cli import main

sys.exit(main())
