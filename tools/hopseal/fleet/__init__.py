# SPDX-License-Identifier: Apache-2.0
"""Provisioning, the inventory and the monitor: the commands for real nodes."""
