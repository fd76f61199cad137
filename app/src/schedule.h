/* SPDX-License-Identifier: Apache-2.0 */

/*
 * When to take readings. The first falls at a random point of the first interval, and each later
 * gap is within a tenth of the interval either way, so nodes that boot together do not send
 * together. Times are microseconds on any clock that does not go back.
 */

#ifndef APP_SCHEDULE_H_
#define APP_SCHEDULE_H_

#include <hopseal/node.h>

struct app_schedule {
	/* When the next reading is due, or HOPSEAL_NEVER. */
	uint64_t due;
	uint64_t random;
	uint32_t interval_ms;
	uint32_t next_seq;
	bool sink;
};

/* Nothing is due until app_schedule_poll() gives an interval, and never on a sink. */
void app_schedule_init(struct app_schedule *schedule, const struct hopseal_node_info *info);

/*
 * Call this once after init, whenever `due` has come, and at any other time. interval_ms is the
 * setting in force (0 for no readings); a new value starts the schedule afresh. Returns true,
 * with the sequence number, if a reading is to be made now. Missed readings are not made up.
 */
bool app_schedule_poll(struct app_schedule *schedule, uint64_t now, uint32_t interval_ms,
		       uint32_t *seq);

#endif /* APP_SCHEDULE_H_ */
