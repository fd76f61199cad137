# SPDX-License-Identifier: Apache-2.0
"""The gateway between a network and Linux."""
