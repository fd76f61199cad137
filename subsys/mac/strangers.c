/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What a sleeping router does for a node that has proved nothing. The strangers' budget pays for
 * the listening that a wake-up frame or a handshake asks for, and a flat price for acting on any
 * other such frame. What turns out to have been a member's is given back.
 */

#include "mac/internal.h"

/* In time of listening: an answer and what may follow from it, and a frame of a handshake. */
#define FRAME_PRICE  HOPSEAL_MS(20)
#define ANSWER_PRICE HOPSEAL_MS(60)

/* An initiator's curve operations fit in this. One that is slower calls again. */
#define HANDSHAKE_WAIT  HOPSEAL_MS(120)
/* An announced broadcast may be this early, or this late for its back-offs. */
#define BROADCAST_EARLY HOPSEAL_MS(1)
#define BROADCAST_LATE  HOPSEAL_MS(14)

bool hopseal_strangers_admit(struct hopseal_mac *mac)
{
	if (hopseal_window_own_ms(mac) == 0 || mac->receiver.invites) {
		return true;
	}
	mac->windows.strangers.heard_at = mac->env->now;
	if (!hopseal_budget_allows(mac, HOPSEAL_FOR_STRANGER)) {
		return false;
	}
	hopseal_budget_charge(mac, HOPSEAL_BUDGET_STRANGERS, FRAME_PRICE);
	return true;
}

static void listen_for(struct hopseal_mac *mac, uint64_t time)
{
	struct hopseal_strangers *s = &mac->windows.strangers;

	if (hopseal_budget_allows(mac, HOPSEAL_FOR_STRANGER)) {
		s->listen_until = HOPSEAL_MAX(s->listen_until, mac->env->now + time);
	}
}

void hopseal_strangers_called(struct hopseal_mac *mac, const struct hopseal_addr *caller)
{
	mac->windows.strangers.caller = *caller;
	mac->windows.strangers.called_at = mac->env->now;
	mac->windows.strangers.heard_at = mac->env->now;
	listen_for(mac, HOPSEAL_LINGER_US);
}

/* Its frame comes at once or, if we had no credit, a window later. */
bool hopseal_strangers_was_caller(struct hopseal_mac *mac, const struct hopseal_addr *peer)
{
	struct hopseal_strangers *s = &mac->windows.strangers;
	uint64_t patience = HOPSEAL_MS(hopseal_window_own_ms(mac)) + HOPSEAL_LINGER_US;

	if (s->called_at == 0 || mac->env->now > s->called_at + patience ||
	    !hopseal_addr_equal(peer, &s->caller)) {
		return false;
	}
	s->called_at = 0;
	hopseal_budget_refund(mac, HOPSEAL_BUDGET_STRANGERS, HOPSEAL_LINGER_US);
	return true;
}

void hopseal_strangers_announced(struct hopseal_mac *mac, uint64_t at)
{
	struct hopseal_strangers *s = &mac->windows.strangers;

	s->heard_at = mac->env->now;
	if (hopseal_budget_allows(mac, HOPSEAL_FOR_STRANGER) &&
	    (s->broadcast_at == 0 || mac->env->now >= s->broadcast_at + BROADCAST_LATE)) {
		s->broadcast_at = at;
	}
}

void hopseal_strangers_broadcast_came(struct hopseal_mac *mac)
{
	struct hopseal_strangers *s = &mac->windows.strangers;

	if (mac->env->now >= s->broadcast_at) {
		s->broadcast_at = 0;
	}
}

void hopseal_strangers_answered(struct hopseal_mac *mac, bool delivered)
{
	if (delivered) {
		listen_for(mac, HANDSHAKE_WAIT);
	}
	hopseal_budget_charge(mac, HOPSEAL_BUDGET_STRANGERS, ANSWER_PRICE);
}

bool hopseal_strangers_service(struct hopseal_mac *mac)
{
	struct hopseal_strangers *s = &mac->windows.strangers;
	bool on = hopseal_mac_listens(mac, 0, s->listen_until);

	if (s->broadcast_at != 0) {
		on |= hopseal_mac_listens(mac, s->broadcast_at - BROADCAST_EARLY,
					  s->broadcast_at + BROADCAST_LATE);
	}
	hopseal_budget_spend(mac, HOPSEAL_BUDGET_STRANGERS, on);
	return on;
}
