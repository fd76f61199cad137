/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Each setting's number and range.
 *
 * `make format` writes this from tools/hopseal/settings.py.
 */

#ifndef HOPSEAL_SETTINGS_TABLE_H_
#define HOPSEAL_SETTINGS_TABLE_H_

/* clang-format off */

/** The numbers are stored in flash and never change. Intervals are in milliseconds. */
enum hopseal_setting {
	/** How often the application takes a reading. */
	HOPSEAL_SETTING_READING_INTERVAL = 0,
	/** How often a link's key is updated. */
	HOPSEAL_SETTING_KEY_UPDATE_INTERVAL = 1,
	/** How often a link runs a new handshake. */
	HOPSEAL_SETTING_HANDSHAKE_INTERVAL = 2,
	/** The IEEE 802.15.4 level of data frames, but not 4, which authenticates nothing. */
	HOPSEAL_SETTING_SECURITY_LEVEL = 3,
	/** How many links the node keeps, at most the image's CONFIG_HOPSEAL_NEIGHBOR_SLOTS. */
	HOPSEAL_SETTING_MAX_NEIGHBORS = 4,
	/** How often a leaf asks its parent for what waits. */
	HOPSEAL_SETTING_POLL_INTERVAL = 5,
	/** How the power of each frame is chosen. */
	HOPSEAL_SETTING_TXPOWER_POLICY = 6,
	/** What the choice of parent and power saves. */
	HOPSEAL_SETTING_TXPOWER_OBJECTIVE = 7,
	/** The fixed policy's power, rounded down to a level of the radio. */
	HOPSEAL_SETTING_TXPOWER_FIXED_DBM = 8,
	/** The regulatory cap on every frame. */
	HOPSEAL_SETTING_TXPOWER_MAX_DBM = 9,
	/** The capacitor that the harvest gate guards. */
	HOPSEAL_SETTING_STORE_CAPACITANCE = 10,
	/** How often the application signs a reading. */
	HOPSEAL_SETTING_SIGNED_INTERVAL = 11,
	/** How often a router listens. Any other node takes it as the interval of routers near it. */
	HOPSEAL_SETTING_WAKE_INTERVAL = 12,
	/** Whether readings go to the sink unsealed while no gateway answers. */
	HOPSEAL_SETTING_PLAIN_READINGS = 13,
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

enum hopseal_plain_readings {
	HOPSEAL_PLAIN_ON = 0,
	HOPSEAL_PLAIN_OFF = 1,
};

/** Number, name, unit, least, most, whether 0 is allowed too, and words for values. */
#define HOPSEAL_SETTINGS(X) \
	X(READING_INTERVAL, "reading_interval", \
	  MS, 100, 2073600000, true, NULL) \
	X(KEY_UPDATE_INTERVAL, "key_update_interval", \
	  MS, 1000, 2073600000, false, NULL) \
	X(HANDSHAKE_INTERVAL, "handshake_interval", \
	  MS, 5000, 2073600000, false, NULL) \
	X(SECURITY_LEVEL, "security_level", \
	  COUNT, 1, 7, false, NULL) \
	X(MAX_NEIGHBORS, "max_neighbors", \
	  COUNT, 1, 127, false, NULL) \
	X(POLL_INTERVAL, "poll_interval", \
	  MS, 100, 3600000, true, NULL) \
	X(TXPOWER_POLICY, "txpower_policy", \
	  COUNT, 0, 3, false, "fixed", "margin", "threshold", "threshold_floor", NULL) \
	X(TXPOWER_OBJECTIVE, "txpower_objective", \
	  COUNT, 0, 1, false, "battery", "radiated", NULL) \
	X(TXPOWER_FIXED_DBM, "txpower_fixed_dbm", \
	  DBM, -40, 20, false, NULL) \
	X(TXPOWER_MAX_DBM, "txpower_max_dbm", \
	  DBM, -40, 20, false, NULL) \
	X(STORE_CAPACITANCE, "store_capacitance", \
	  UF, 1, 1000000000, true, NULL) \
	X(SIGNED_INTERVAL, "signed_interval", \
	  MS, 1000, 2073600000, true, NULL) \
	X(WAKE_INTERVAL, "wake_interval", \
	  MS, 100, 2000, true, NULL) \
	X(PLAIN_READINGS, "plain_readings", \
	  COUNT, 0, 1, false, "on", "off", NULL)

/* clang-format on */

#endif /* HOPSEAL_SETTINGS_TABLE_H_ */
