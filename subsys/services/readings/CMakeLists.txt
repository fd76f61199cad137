# SPDX-License-Identifier: Apache-2.0

hopseal_sources_ifdef(CONFIG_HOPSEAL_READINGS format.c ledger.c readings.c)
if(CONFIG_HOPSEAL_READINGS OR CONFIG_HOPSEAL_VALUES)
  hopseal_sources(schedule.c)
endif()
