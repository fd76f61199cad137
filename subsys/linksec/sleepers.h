/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Neighbours whose radio is mostly off, as their parent sees them.
 *
 * A sleeper listens for one frame after a poll that was answered with "frame pending", and after
 * any frame of its own that has the pending bit. Whatever would go to it at another time is held
 * back, and sets "frame pending" in the ACKs that it gets.
 */

#ifndef HOPSEAL_LINKSEC_SLEEPERS_H_
#define HOPSEAL_LINKSEC_SLEEPERS_H_

#include "common/env.h"
#include "linksec/frame.h"

/* What the radio's table of pending addresses holds. */
#define HOPSEAL_PENDING_SLOTS 16

struct hopseal_pending {
	struct hopseal_addr addr;
	bool in_use;
	/* Something was held back since it last listened. Never set for a node with no link. */
	bool wanted;
	bool linked;
};

struct hopseal_sleepers {
	struct hopseal_env *env;
	/* Each link's poll interval in milliseconds, or 0 if it is always listening. */
	uint32_t poll_ms[HOPSEAL_LINKS];
	struct hopseal_pending pending[HOPSEAL_PENDING_SLOTS];
	uint8_t next_stranger;
	/* The last sleepers to say that they listen, and until when. */
	struct {
		uint64_t until;
		int link;
	} awake[2];
};

/* How long a sleeper listens for its frame. Its parent starts one only in the first half. */
#define HOPSEAL_SLEEPER_WAIT HOPSEAL_MS(40)

static inline uint64_t hopseal_sleepers_interval(const struct hopseal_sleepers *s, int link)
{
	return HOPSEAL_MS(s->poll_ms[link]);
}

static inline void hopseal_sleepers_set_interval(struct hopseal_sleepers *s, int link,
						 uint32_t poll_ms)
{
	s->poll_ms[link] = poll_ms;
}

/* Whether the peer would hear a frame now. Ask only with one to send: "no" summons the peer. */
bool hopseal_sleepers_reach(struct hopseal_sleepers *s, int link, const struct hopseal_addr *peer);

/* An authenticated unicast frame came. */
void hopseal_sleepers_heard(struct hopseal_sleepers *s, int link,
			    const struct hopseal_frame *frame);

/* A frame has gone to the link, after which a sleeper stops listening. */
void hopseal_sleepers_served(struct hopseal_sleepers *s, int link);

/* A node that we have no key for may be a sleeper, which would otherwise never hear our hint. */
void hopseal_sleepers_summon_stranger(struct hopseal_sleepers *s, const struct hopseal_addr *addr);

/* Nothing is left to send, so whoever was not summoned again has nothing pending. */
void hopseal_sleepers_settle(struct hopseal_sleepers *s);

void hopseal_sleepers_forget(struct hopseal_sleepers *s, int link, const struct hopseal_addr *peer);

#endif /* HOPSEAL_LINKSEC_SLEEPERS_H_ */
