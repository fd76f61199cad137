# SPDX-License-Identifier: Apache-2.0
"""`hopseal compare`: every power policy on one scenario, beside the least possible energy."""
