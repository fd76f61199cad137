# SPDX-License-Identifier: Apache-2.0
"""The error that users see."""


class HopsealError(Exception):
    """A failure whose message names the cause. The command prints it with no traceback."""
