# SPDX-License-Identifier: Apache-2.0
"""What `make bench` runs: the firmware's costs, counted in Renode and set against their targets."""
