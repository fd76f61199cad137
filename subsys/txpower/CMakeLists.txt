# SPDX-License-Identifier: Apache-2.0

hopseal_sources(feedback.c fixed.c margin.c model.c path.c radio_nrf52840.c txpower.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_TXPOWER_WITH_THRESHOLD threshold.c)
