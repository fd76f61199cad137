# SPDX-License-Identifier: Apache-2.0
"""Changes a deployed network's channel and authority."""
