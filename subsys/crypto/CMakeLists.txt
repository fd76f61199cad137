# SPDX-License-Identifier: Apache-2.0

hopseal_sources(crypto.c wipe.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_CURVE_CORTEX_M4 curve_cortex_m4.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_CURVE_PSA curve_psa.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_PSA_PLATFORM psa_platform.c)
