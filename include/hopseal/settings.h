/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Run-time settings. Kconfig gives the defaults, provisioning overrides those, and
 *        hopseal_node_set() overrides both.
 */

#ifndef HOPSEAL_SETTINGS_H_
#define HOPSEAL_SETTINGS_H_

#include <stdint.h>

/** The numbers are stored in flash and never change. Intervals are in milliseconds. */
enum hopseal_setting {
	/** 100 ms to 24 days, or 0 for no readings. Only the application reads it. */
	HOPSEAL_SETTING_READING_INTERVAL = 0,
	/** 1 s to 24 days. */
	HOPSEAL_SETTING_KEY_UPDATE_INTERVAL = 1,
	/** 5 s to 24 days. */
	HOPSEAL_SETTING_HANDSHAKE_INTERVAL = 2,
	/** 1, 2, 3, 5, 6 or 7. */
	HOPSEAL_SETTING_SECURITY_LEVEL = 3,
	/** 1 to CONFIG_HOPSEAL_NEIGHBOR_SLOTS. */
	HOPSEAL_SETTING_MAX_NEIGHBORS = 4,
	/** 100 ms to 1 h, or 0 for a leaf that never sleeps. */
	HOPSEAL_SETTING_POLL_INTERVAL = 5,
	/** A hopseal_txpower_policy. */
	HOPSEAL_SETTING_TXPOWER_POLICY = 6,
	/** A hopseal_txpower_objective. */
	HOPSEAL_SETTING_TXPOWER_OBJECTIVE = 7,
	/** -40 to 20, rounded down to a level of the radio. */
	HOPSEAL_SETTING_TXPOWER_FIXED_DBM = 8,
	/** -40 to 20: the regulatory cap on every frame. */
	HOPSEAL_SETTING_TXPOWER_MAX_DBM = 9,
	/** In microfarads, up to 1000 F: the capacitor that the harvest gate guards, or 0. */
	HOPSEAL_SETTING_STORE_CAPACITANCE = 10,
	/** 1 s to 24 days, or 0 to sign only when challenged. Only the application reads it. */
	HOPSEAL_SETTING_SIGNED_INTERVAL = 11,
	HOPSEAL_SETTING_COUNT,
};

enum hopseal_txpower_policy {
	HOPSEAL_TXPOWER_FIXED = 0,
	HOPSEAL_TXPOWER_MARGIN = 1,
	HOPSEAL_TXPOWER_THRESHOLD = 2,
	HOPSEAL_TXPOWER_THRESHOLD_FLOOR = 3,
};

enum hopseal_txpower_objective {
	HOPSEAL_OBJECTIVE_BATTERY = 0,
	HOPSEAL_OBJECTIVE_RADIATED = 1,
};

/** @return The setting's name as scenarios spell it, or NULL if there is no such setting. */
const char *hopseal_setting_name(enum hopseal_setting setting);

#endif /* HOPSEAL_SETTINGS_H_ */
