/* SPDX-License-Identifier: Apache-2.0 */

/* When a sensor signs a reading, and how the sink hands out the verifier's challenge. */

#ifndef HOPSEAL_SERVICES_SIGNING_SIGNING_H_
#define HOPSEAL_SERVICES_SIGNING_SIGNING_H_

#include "services/signing/format.h"

/* A router can forge a challenge, so a node answers at most one in this time. */
#define HOPSEAL_ANSWER_GAP_US 10000000U

struct hopseal_signing {
	struct hopseal_device *device;
	struct hopseal_node *node;
	bool sink;
	/* The latest that was typed at the sink, or that reached the sensor. */
	struct hopseal_challenge challenge;

	/* On a sensor. */
	struct hopseal_schedule schedule;
	struct hopseal_reading next;
	uint64_t answer_at;
	bool periodic_owed;
	bool answer_owed;
	/* The core holds a payload, perhaps for hours if the harvest gate is shut. */
	bool in_progress;

	/* On the sink: the next route to challenge, and a node that showed an older challenge. */
	size_t round_slot;
	uint64_t round_at;
	struct hopseal_addr behind;
	bool has_behind;
};

/* Its receive() needs little stack; the others run the core. */
extern const struct hopseal_component hopseal_signing_component;

#endif /* HOPSEAL_SERVICES_SIGNING_SIGNING_H_ */
