# SPDX-License-Identifier: Apache-2.0

hopseal_sources_ifdef(CONFIG_HOPSEAL_MGMT device.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_STANDALONE echo.c standalone.c)
