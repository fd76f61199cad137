/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The budget for keeping a sleeping router awake without proof. It pays for the listening that a
 * wake-up frame or a handshake asks for, and a flat price for acting on any other such frame. What
 * turns out to have been a member's is given back.
 */

#include "mac/internal.h"

/* The budget refills at 0.4% of real time. */
#define SHARE 250U
#define BURST (HOPSEAL_SECONDS(6) * SHARE)

/* In time of listening: an answer and what may follow from it, and our side of a handshake. */
#define FRAME_PRICE     HOPSEAL_MS(20)
#define ANSWER_PRICE    HOPSEAL_MS(40)
#define HANDSHAKE_WORTH HOPSEAL_SECONDS(1)

/* An initiator's curve operations fit in this. One that is slower calls again. */
#define HANDSHAKE_WAIT HOPSEAL_MS(120)
/* An announced broadcast may be this early, or this late for its back-offs. */
#define BROADCAST_EARLY HOPSEAL_MS(1)
#define BROADCAST_LATE  HOPSEAL_MS(14)

static uint64_t debt(const struct hopseal_mac *mac)
{
	uint64_t full_at = mac->windows.strangers.full_at;

	return full_at - HOPSEAL_MIN(full_at, mac->env->now);
}

/* An orphan's own handshakes need no credit, so the debt has a limit. */
static void charge(struct hopseal_mac *mac, uint64_t us)
{
	if (mac->env->now >= mac->windows.open_until && !mac->windows.held_open) {
		mac->windows.strangers.full_at =
			mac->env->now + HOPSEAL_MIN(debt(mac) + us * SHARE, 2 * BURST);
	}
}

static void refund(struct hopseal_mac *mac, uint64_t us)
{
	mac->windows.strangers.full_at -= HOPSEAL_MIN(debt(mac), us * SHARE);
}

bool hopseal_strangers_have_credit(const struct hopseal_mac *mac)
{
	return hopseal_window_own_ms(mac) == 0 || debt(mac) < BURST;
}

bool hopseal_strangers_admit(struct hopseal_mac *mac)
{
	if (hopseal_window_own_ms(mac) == 0 || mac->receiver.invites) {
		return true;
	}
	if (!hopseal_strangers_have_credit(mac)) {
		return false;
	}
	charge(mac, FRAME_PRICE);
	return true;
}

void hopseal_strangers_proved(struct hopseal_mac *mac)
{
	refund(mac, HANDSHAKE_WORTH);
}

static void listen_for(struct hopseal_mac *mac, uint64_t time)
{
	struct hopseal_strangers *s = &mac->windows.strangers;

	if (hopseal_strangers_have_credit(mac)) {
		s->listen_until = HOPSEAL_MAX(s->listen_until, mac->env->now + time);
	}
}

void hopseal_strangers_called(struct hopseal_mac *mac, const struct hopseal_addr *caller)
{
	mac->windows.strangers.caller = *caller;
	mac->windows.strangers.called_at = mac->env->now;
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
	refund(mac, HOPSEAL_LINGER_US);
	return true;
}

void hopseal_strangers_announced(struct hopseal_mac *mac, uint64_t at)
{
	struct hopseal_strangers *s = &mac->windows.strangers;

	if (hopseal_strangers_have_credit(mac) &&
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
	charge(mac, ANSWER_PRICE);
}

bool hopseal_strangers_service(struct hopseal_mac *mac, bool spending)
{
	struct hopseal_strangers *s = &mac->windows.strangers;
	bool on = hopseal_mac_listens(mac, 0, s->listen_until);

	if (s->broadcast_at != 0) {
		on |= hopseal_mac_listens(mac, s->broadcast_at - BROADCAST_EARLY,
					  s->broadcast_at + BROADCAST_LATE);
	}
	if (s->spending_since != 0) {
		charge(mac, mac->env->now - s->spending_since);
	}
	s->spending_since = on || spending ? mac->env->now : 0;
	return on;
}
