/* SPDX-License-Identifier: Apache-2.0 */

/* The console's form of records: one JSON object a line, in printable ASCII, kept in a backlog. */

#ifndef HOPSEAL_MGMT_JSON_H_
#define HOPSEAL_MGMT_JSON_H_

#include <hopseal/encoder.h>

#include "mgmt/backlog.h"

/* The least room for a backlog. It holds the longest of Hopseal's own lines. */
#define HOPSEAL_JSON_MIN_SIZE 1856

/* Called as each record ends. kept is false if it had to be dropped. */
typedef void (*hopseal_json_ended_t)(void *ctx, bool kept);

struct hopseal_json {
	struct hopseal_encoder encoder;
	struct hopseal_backlog backlog;
	hopseal_json_ended_t ended;
	void *ctx;
	/* How many braces are open, and whether the last has no field yet. */
	size_t depth;
	bool empty;
};

void hopseal_json_init(struct hopseal_json *json, char *text, size_t size,
		       hopseal_json_ended_t ended, void *ctx);

#endif /* HOPSEAL_MGMT_JSON_H_ */
