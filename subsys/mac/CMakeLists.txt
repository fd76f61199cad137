# SPDX-License-Identifier: Apache-2.0

hopseal_sources(csma.c mac.c measure.c noise.c polls.c receiver.c sleepers.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_WINDOWS aim.c budget.c calls.c strangers.c window.c)
