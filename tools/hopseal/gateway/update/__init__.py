# SPDX-License-Identifier: Apache-2.0
"""Rolls an image out. docs/update-protocol.md describes the messages."""
