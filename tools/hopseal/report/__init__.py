# SPDX-License-Identifier: Apache-2.0
"""A run's report: one HTML file with no script, whose size does not grow with the run's length."""
