/* SPDX-License-Identifier: Apache-2.0 */

/* What every subsystem of one node shares: its port, address, settings, counters and time. */

#ifndef HOPSEAL_COMMON_ENV_H_
#define HOPSEAL_COMMON_ENV_H_

#include <hopseal/node.h>

#include "common/util.h"

/* A link is known to every subsystem by its slot, from 0 up to this. */
#define HOPSEAL_LINKS   CONFIG_HOPSEAL_NEIGHBOR_SLOTS
#define HOPSEAL_NO_LINK (-1)

struct hopseal_env {
	const struct hopseal_port *port;
	void *ctx;
	/* Takes an event up to the node; link is the slot that it concerns, or HOPSEAL_NO_LINK. */
	void (*emit)(struct hopseal_env *env, const struct hopseal_event *event, int link);

	struct hopseal_addr addr;
	enum hopseal_role role;
	uint16_t pan_id;
	/* All zeros until a sink has given one. */
	uint8_t prefix[HOPSEAL_PREFIX_SIZE];

	uint64_t started_at;
	/* Read once at each entry into the node. */
	uint64_t now;
	/* The earliest deadline that was asked about since the entry. */
	uint64_t wake_at;
	uint32_t jitter_state;
	/* One past the highest slot that has ever held a link, to keep loops over links short. */
	int link_end;

	int32_t settings[HOPSEAL_SETTING_COUNT];
	uint32_t counters[HOPSEAL_REASON_COUNT];
};

/*
 * Subsystems keep deadlines, not timers. Each time the node runs they ask whether each has come,
 * and the node sleeps until the earliest that has not.
 */
static inline bool hopseal_due(struct hopseal_env *env, uint64_t at)
{
	if (at <= env->now) {
		return true;
	}
	env->wake_at = HOPSEAL_MIN(env->wake_at, at);
	return false;
}

/* A deadline that the node will wake for. */
uint64_t hopseal_after(struct hopseal_env *env, uint64_t delay);

/* Like hopseal_after(), with a delay from once to twice the one given. */
uint64_t hopseal_after_about(struct hopseal_env *env, uint64_t delay);

/* A number below bound, for jitter only: it is predictable. */
uint32_t hopseal_random(struct hopseal_env *env, uint32_t bound);

/* Bytes fit for keys. A failure is counted and leaves them zero. */
bool hopseal_entropy(struct hopseal_env *env, uint8_t *out, size_t len);

void hopseal_count(struct hopseal_env *env, enum hopseal_reason reason);

static inline uint64_t hopseal_interval(const struct hopseal_env *env, enum hopseal_setting setting)
{
	return HOPSEAL_MS((uint32_t)env->settings[setting]);
}

/* The network's prefix, or NULL. */
static inline const uint8_t *hopseal_prefix(const struct hopseal_env *env)
{
#ifdef CONFIG_HOPSEAL_PREFIX
	return env->prefix[0] != 0 ? env->prefix : NULL;
#else
	return NULL;
#endif
}

/* Whether a node could have this address. */
bool hopseal_addr_is_node(const struct hopseal_addr *addr);

#endif /* HOPSEAL_COMMON_ENV_H_ */
