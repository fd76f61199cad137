/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief An application's named values, which reach the gateway sealed from end to end.
 *
 * Each sample keeps its time, and stays in RAM until the gateway has stored it. This needs
 * CONFIG_HOPSEAL_VALUES. Call it from threads, never from an interrupt.
 */

#ifndef HOPSEAL_VALUES_H_
#define HOPSEAL_VALUES_H_

#include <hopseal/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most bytes in a name and in a unit, which are UTF-8. */
#define HOPSEAL_VALUE_NAME_MAX     32
#define HOPSEAL_VALUE_UNIT_MAX     16
#define HOPSEAL_VALUE_DECIMALS_MAX 9

enum hopseal_value_type {
	/** An int32_t over ten to the power of `decimals`: 2125 and 2 give 21.25. */
	HOPSEAL_VALUE_NUMBER = 0,
	/** 0 is false, and anything else is true. */
	HOPSEAL_VALUE_BOOL = 1,
};

/** Only the name is needed. */
struct hopseal_value {
	const char *name;
	/** One of SenML's (RFC 8428, section 12.1), such as "Cel", "%RH" or "V", or NULL. */
	const char *unit;
	enum hopseal_value_type type;
	uint8_t decimals;
	/**
	 * Takes a sample on the schedule. It runs on the application's thread with the node
	 * unlocked, so it can wait for a sensor. Returns 0 or a negative errno.
	 */
	int (*read)(void *state, const struct hopseal_value *value, int32_t *sample);
	/** How often read() is called, or 0 to follow the setting reading_interval. */
	uint32_t interval_ms;
	/** If not 0, a sample is kept only if it differs by this much from the last that was. */
	uint32_t change;
	/**
	 * Carries out a command, once. It runs with the node locked, so it must not wait long.
	 * After 0 the new value is reported; a negative errno fails the command.
	 */
	int (*set)(void *state, const struct hopseal_value *value, int32_t wanted);
	/** A number outside these never reaches set(). Both 0 allow any. */
	int32_t min;
	int32_t max;
	/** For callbacks that serve several values. */
	const void *user_data;
};

/**
 * @brief Add values, all or none. They must last for ever. The callbacks get @p state.
 *
 * @retval -EINVAL A name is empty or too long, or another member is out of its range.
 * @retval -EEXIST A name is taken.
 * @retval -ENOSPC There would be more than CONFIG_HOPSEAL_VALUES_MAX.
 */
int hopseal_values_declare(struct hopseal_device *device, const struct hopseal_value *values,
			   size_t count, void *state);

/**
 * @brief Report a sample that was taken just now. It never waits for the network.
 *
 * @param number If not NULL, gets the sample's number. Numbers count from 0 at each boot.
 * @retval -EALREADY It is within `change` of the last, and was not kept.
 * @retval -ENOENT The value was not declared.
 * @retval -ENETDOWN The node has not started.
 */
int hopseal_value_report(struct hopseal_device *device, const struct hopseal_value *value,
			 int32_t sample, uint32_t *number);

/** @return Whether the node has a session with a gateway, and that gateway answers. */
bool hopseal_values_connected(struct hopseal_device *device);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_VALUES_H_ */
