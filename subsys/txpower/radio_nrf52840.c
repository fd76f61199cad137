/* SPDX-License-Identifier: Apache-2.0 */

#include <hopseal/port.h>

#include "common/util.h"

/*
 * Whole-chip currents at 3 V with the DC/DC converter. Those at +8, 0 and -40 dBm are from the
 * product specification; the others are the radio's own, plus 1.6 mA.
 */
static const struct hopseal_radio_level levels[] = {
	{-40, 3830}, {-20, 4300}, {-16, 4400}, {-12, 4600}, {-8, 4900},
	{-4, 4700},  {0, 6400},   {4, 11200},  {8, 16400},
};

const struct hopseal_radio_table hopseal_radio_nrf52840 = {
	.levels = levels,
	.count = HOPSEAL_COUNT(levels),
	.noise_dbm = -100,
};
