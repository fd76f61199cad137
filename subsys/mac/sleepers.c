/* SPDX-License-Identifier: Apache-2.0 */

/* Neighbours that sleep: when each listens, and the radio's table of those that have mail. */

#include "mac/internal.h"

/* Anyone can pose as a stranger, so they enter the table at a limited rate. */
#define STRANGER_SPACING HOPSEAL_MS(100)
#define STRANGER_BURST   (8 * STRANGER_SPACING)

static struct hopseal_pending *find(struct hopseal_mac *mac, const struct hopseal_addr *addr)
{
	struct hopseal_pending *pending = mac->sleepers.pending;

	for (size_t i = 0; i < mac->sleepers.end; i++) {
		if (pending[i].in_use && hopseal_addr_equal(&pending[i].addr, addr)) {
			return &pending[i];
		}
	}
	return NULL;
}

static void release(struct hopseal_mac *mac, struct hopseal_pending *slot)
{
	if (slot != NULL && slot->in_use) {
		mac->env->port->radio_pending(mac->env->ctx, &slot->addr, false);
		*slot = (struct hopseal_pending){0};
	}
}

/* Takes a free slot, or else those of strangers in turn. NULL if links hold them all. */
static struct hopseal_pending *summon(struct hopseal_mac *mac, const struct hopseal_addr *addr)
{
	struct hopseal_sleepers *s = &mac->sleepers;
	struct hopseal_pending *slot = find(mac, addr);
	size_t slots = HOPSEAL_MIN(mac->radio.pending_slots, HOPSEAL_PENDING_SLOTS);

	if (slot != NULL || slots == 0) {
		return slot;
	}
	for (size_t i = 0; i < slots && slot == NULL; i++) {
		slot = s->pending[i].in_use ? NULL : &s->pending[i];
	}
	for (size_t i = 0; i < slots && slot == NULL; i++) {
		s->next_stranger = (uint8_t)((s->next_stranger + 1U) % slots);
		slot = s->pending[s->next_stranger].linked ? NULL : &s->pending[s->next_stranger];
	}
	if (slot != NULL) {
		s->end = (uint8_t)HOPSEAL_MAX(s->end, slot - s->pending + 1);
		release(mac, slot);
		*slot = (struct hopseal_pending){.addr = *addr, .in_use = true};
		mac->env->port->radio_pending(mac->env->ctx, addr, true);
	}
	return slot;
}

bool hopseal_mac_is_awake(const struct hopseal_mac *mac, int link)
{
	const struct hopseal_sleepers *s = &mac->sleepers;

	if (hopseal_mac_peer_sleep(mac, link) == 0) {
		return true;
	}
	for (size_t i = 0; i < HOPSEAL_COUNT(s->awake); i++) {
		if (s->awake[i].link == link && mac->env->now < s->awake[i].until) {
			return true;
		}
	}
	return false;
}

void hopseal_mac_defer(struct hopseal_mac *mac, int link)
{
	struct hopseal_pending *slot;

	if (hopseal_mac_is_awake(mac, link)) {
		(void)hopseal_due(mac->env, hopseal_call_ready_at(mac, link));
		return;
	}
	slot = summon(mac, hopseal_linksec_peer(mac->linksec, link));
	if (slot != NULL) {
		mac->sleepers.any_linked = true;
		slot->linked = true;
		slot->wanted = true;
	}
}

void hopseal_sleepers_heard(struct hopseal_mac *mac, int link, const struct hopseal_frame *frame,
			    uint64_t at)
{
	struct hopseal_sleepers *s = &mac->sleepers;
	struct hopseal_pending *slot = find(mac, &frame->source);

	hopseal_sleepers_served(mac, link);
	if (slot != NULL) {
		/* Whatever is still held back is deferred again before the slot is settled. */
		s->any_linked = true;
		slot->linked = true;
		slot->wanted = false;
	}
	if ((frame->pending || (frame->poll && slot != NULL)) &&
	    hopseal_window_peer_ms(mac, link) == 0) {
		size_t older = s->awake[1].until < s->awake[0].until;

		s->awake[older].link = link;
		s->awake[older].until = at + HOPSEAL_SLEEPER_WAIT / 2;
	}
}

void hopseal_sleepers_served(struct hopseal_mac *mac, int link)
{
	for (size_t i = 0; i < HOPSEAL_COUNT(mac->sleepers.awake); i++) {
		if (mac->sleepers.awake[i].link == link) {
			mac->sleepers.awake[i].until = 0;
		}
	}
}

void hopseal_mac_summon_stranger(struct hopseal_mac *mac, const struct hopseal_addr *addr)
{
	uint64_t full_at = HOPSEAL_MAX(mac->sleepers.strangers_full_at, mac->env->now);

	if (full_at < mac->env->now + STRANGER_BURST) {
		mac->sleepers.strangers_full_at = full_at + STRANGER_SPACING;
		(void)summon(mac, addr);
	}
}

void hopseal_mac_settle(struct hopseal_mac *mac)
{
	struct hopseal_pending *pending = mac->sleepers.pending;

	if (!mac->sleepers.any_linked) {
		return;
	}
	mac->sleepers.any_linked = false;
	for (size_t i = 0; i < mac->sleepers.end; i++) {
		if (pending[i].linked && !pending[i].wanted) {
			release(mac, &pending[i]);
		}
		mac->sleepers.any_linked |= pending[i].linked;
	}
}

void hopseal_mac_forget(struct hopseal_mac *mac, int link)
{
	mac->sleepers.poll_ms[link] = 0;
	hopseal_window_forget(mac, link);
	hopseal_sleepers_served(mac, link);
	release(mac, find(mac, hopseal_linksec_peer(mac->linksec, link)));
}
