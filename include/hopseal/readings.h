/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Temperature readings for the sink, and when to take them. Needs CONFIG_HOPSEAL_READINGS.
 */

#ifndef HOPSEAL_READINGS_H_
#define HOPSEAL_READINGS_H_

#include <hopseal/device.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hopseal_reading {
	/** From hopseal_node_info. */
	uint32_t boot_id;
	/** From 0 at each boot. */
	uint32_t seq;
	int32_t centi_celsius;
};

/**
 * @brief Send a reading to the sink, which prints it once.
 *
 * @return As hopseal_device_send(), or -ENOTSUP if the setting plain_readings is off.
 */
int hopseal_reading_send(struct hopseal_device *device, const struct hopseal_reading *reading);

/**
 * The first reading falls at a random point of the first interval, and each later gap is within a
 * tenth of the interval either way, so nodes that boot together do not send together. Times are
 * microseconds on any clock that does not go back.
 */
struct hopseal_schedule {
	/** When the next reading is due, or HOPSEAL_NEVER. The rest is private. */
	uint64_t due;
	uint64_t random;
	uint32_t interval_ms;
	uint32_t next_seq;
	bool sink;
};

/** @brief Nothing is due until hopseal_schedule_poll() gives an interval, and never on a sink. */
void hopseal_schedule_init(struct hopseal_schedule *schedule, const struct hopseal_node_info *info);

/**
 * @brief Call this once after init, whenever `due` has come, and at any other time.
 *
 * @param interval_ms The setting in force, or 0 for no readings. A new value starts afresh.
 * @return Whether a reading is to be made now, with its @p seq. Missed ones are not made up.
 */
bool hopseal_schedule_poll(struct hopseal_schedule *schedule, uint64_t now, uint32_t interval_ms,
			   uint32_t *seq);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_READINGS_H_ */
