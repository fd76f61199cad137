# SPDX-License-Identifier: Apache-2.0
"""`hopseal plan`: a model of a node's energy. Values are in SI units unless their names differ."""
