# SPDX-License-Identifier: Apache-2.0
"""Host tools for Hopseal networks."""
