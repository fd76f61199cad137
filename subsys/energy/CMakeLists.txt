# SPDX-License-Identifier: Apache-2.0

hopseal_sources_ifdef(CONFIG_HOPSEAL_ENERGY meter.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_HARVEST_GATE gate.c)
