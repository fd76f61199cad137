# SPDX-License-Identifier: Apache-2.0
"""Signed images, and the commands that make their key and roll them out."""
