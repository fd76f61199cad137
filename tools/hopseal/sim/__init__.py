# SPDX-License-Identifier: Apache-2.0
"""Simulated networks: scenarios, the engines that run them, and their results."""
