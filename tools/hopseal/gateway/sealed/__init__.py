# SPDX-License-Identifier: Apache-2.0
"""The gateway's end of the sessions that docs/sealed.md describes. Nothing here does I/O."""
