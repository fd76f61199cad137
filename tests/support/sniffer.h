/* SPDX-License-Identifier: Apache-2.0 */

/* Reads secured frames with the keys that nodes log, and watches for a nonce used twice. */

#ifndef SUPPORT_SNIFFER_H_
#define SUPPORT_SNIFFER_H_

#include <hopseal/events.h>

#include "frame.h"
#include "table.h"

struct logged_key {
	uint8_t bytes[HOPSEAL_KEY_SIZE];
	uint8_t index;
};

/* The keys that one node has logged, in all its boots. Starts zeroed. */
struct key_log {
	struct logged_key *keys;
	size_t count;
};

/* An IEEE 802.15.4-2006 frame with key identifier mode 1, in the clear. */
struct opened_frame {
	/* The header, the auxiliary header and the payload, with no MIC. */
	struct host_frame plain;
	/* Where the payload starts in it. */
	size_t payload;
	struct logged_key key;
	uint32_t counter;
	uint8_t level;
	struct hopseal_addr source;
};

void key_log_add(struct key_log *log, const struct hopseal_event *event);
void key_log_free(struct key_log *log);

/* Returns whether the frame is secured, under one of these keys. */
bool sniffer_open(const struct key_log *log, const struct host_frame *frame,
		  struct opened_frame *opened);

/* Secures an opened frame again, after a test has changed its payload or its counter. */
struct host_frame sniffer_seal(const struct opened_frame *opened);

/* Notes a frame in `seen`. Returns what is wrong with it, or NULL. */
const char *sniffer_check(struct table *seen, const struct key_log *log,
			  const struct host_frame *frame);

#endif /* SUPPORT_SNIFFER_H_ */
