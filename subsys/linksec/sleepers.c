/* SPDX-License-Identifier: Apache-2.0 */

#include "linksec/sleepers.h"

static struct hopseal_pending *find(struct hopseal_sleepers *s, const struct hopseal_addr *addr)
{
	for (size_t i = 0; i < HOPSEAL_PENDING_SLOTS; i++) {
		if (s->pending[i].in_use && hopseal_addr_equal(&s->pending[i].addr, addr)) {
			return &s->pending[i];
		}
	}
	return NULL;
}

static void release(struct hopseal_sleepers *s, struct hopseal_pending *slot)
{
	if (slot != NULL && slot->in_use) {
		s->env->port->radio_pending(s->env->ctx, &slot->addr, false);
		*slot = (struct hopseal_pending){0};
	}
}

/* Takes a free slot, or else those of strangers in turn. NULL if links hold them all. */
static struct hopseal_pending *summon(struct hopseal_sleepers *s, const struct hopseal_addr *addr)
{
	struct hopseal_pending *slot = find(s, addr);

	if (slot != NULL) {
		return slot;
	}
	s->next_stranger = (s->next_stranger + 1) % HOPSEAL_PENDING_SLOTS;
	for (size_t i = 0; i < HOPSEAL_PENDING_SLOTS; i++) {
		struct hopseal_pending *other =
			&s->pending[(s->next_stranger + i) % HOPSEAL_PENDING_SLOTS];

		if (!other->linked && (slot == NULL || (slot->in_use && !other->in_use))) {
			slot = other;
		}
	}
	if (slot != NULL) {
		release(s, slot);
		*slot = (struct hopseal_pending){.addr = *addr, .in_use = true};
		s->env->port->radio_pending(s->env->ctx, addr, true);
	}
	return slot;
}

bool hopseal_sleepers_reach(struct hopseal_sleepers *s, int link, const struct hopseal_addr *peer)
{
	struct hopseal_pending *slot;

	if (s->poll_ms[link] == 0) {
		return true;
	}
	for (size_t i = 0; i < HOPSEAL_COUNT(s->awake); i++) {
		if (s->awake[i].link == link && !hopseal_due(s->env, s->awake[i].until)) {
			return true;
		}
	}
	slot = summon(s, peer);
	if (slot != NULL) {
		slot->linked = true;
		slot->wanted = true;
	}
	return false;
}

void hopseal_sleepers_heard(struct hopseal_sleepers *s, int link, const struct hopseal_frame *frame)
{
	struct hopseal_pending *slot = find(s, &frame->source);

	hopseal_sleepers_served(s, link);
	if (slot != NULL) {
		/* Whatever is still held back asks again before the slot is settled. */
		slot->linked = true;
		slot->wanted = false;
	}
	if (frame->pending || (frame->poll && slot != NULL)) {
		size_t older = s->awake[1].until < s->awake[0].until;

		s->awake[older].link = link;
		s->awake[older].until = s->env->now + HOPSEAL_SLEEPER_WAIT / 2;
	}
}

void hopseal_sleepers_served(struct hopseal_sleepers *s, int link)
{
	for (size_t i = 0; i < HOPSEAL_COUNT(s->awake); i++) {
		if (s->awake[i].link == link) {
			s->awake[i].until = 0;
		}
	}
}

void hopseal_sleepers_summon_stranger(struct hopseal_sleepers *s, const struct hopseal_addr *addr)
{
	(void)summon(s, addr);
}

void hopseal_sleepers_settle(struct hopseal_sleepers *s)
{
	for (size_t i = 0; i < HOPSEAL_PENDING_SLOTS; i++) {
		if (s->pending[i].linked && !s->pending[i].wanted) {
			release(s, &s->pending[i]);
		}
	}
}

void hopseal_sleepers_forget(struct hopseal_sleepers *s, int link, const struct hopseal_addr *peer)
{
	s->poll_ms[link] = 0;
	hopseal_sleepers_served(s, link);
	release(s, find(s, peer));
}
