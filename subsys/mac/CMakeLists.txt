# SPDX-License-Identifier: Apache-2.0

hopseal_sources(csma.c mac.c measure.c noise.c receiver.c sleepers.c)
