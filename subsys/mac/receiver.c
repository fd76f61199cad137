/* SPDX-License-Identifier: Apache-2.0 */

/*
 * When the receiver is on. A node that sleeps listens only for an answer that it expects, for
 * beacons after a search, while a handshake waits for its peer and, as a router, in its windows.
 */

#include "mac/internal.h"

#define SEARCH_WAIT (HOPSEAL_SEARCH_WINDOW + HOPSEAL_MS(50))
/* This adds the answer's back-off and air time. */
#define BRIEF_WAIT  (HOPSEAL_BRIEF_WINDOW + HOPSEAL_MS(7))

/* Anyone can set the bit in an ACK, so so many polls in a row that bring nothing end a round. */
#define EMPTY_POLLS_MAX 2

void hopseal_mac_service(struct hopseal_mac *mac, bool awaits_peer)
{
	struct hopseal_receiver *rx = &mac->receiver;
	bool sleeps = hopseal_mac_sleeps(mac);
	bool shaking = sleeps && awaits_peer && !rx->unanswered;
	bool waiting = !hopseal_due(mac->env, rx->listen_until);
	bool idle = hopseal_mac_is_idle(mac);
	bool calling = false;
	bool measures;
	bool on = true;

	/* A sample holds new frames back, and one that waits for a window would make that long. */
	mac->noise.wanted = hopseal_due(mac->env, mac->noise.sample_at) &&
			    (idle || hopseal_window_longest_ms(mac) == 0);
	measures = hopseal_measure_is_wanted(mac) && idle && !waiting;
	mac->switch_at = HOPSEAL_NEVER;
	if (sleeps) {
		on = hopseal_call_service(mac, &calling) || shaking || waiting || measures;
	}
	if (hopseal_window_own_ms(mac) != 0) {
		on |= hopseal_window_service(mac);
		on |= hopseal_strangers_service(mac);
		hopseal_budget_spend(mac, HOPSEAL_BUDGET_REPAIR,
				     calling || shaking || (waiting && rx->searching));
		rx->invites = shaking || waiting;
	}
	hopseal_meter_listen(mac->meter, on, shaking || (waiting && rx->for_keys));
	if (on != rx->listening) {
		rx->listening = on;
		mac->env->port->radio_listen(mac->env->ctx, on);
	}
	if (measures) {
		hopseal_measure_begin(mac);
	}
}

void hopseal_mac_stop(struct hopseal_mac *mac)
{
	mac->env->port->radio_listen(mac->env->ctx, false);
}

bool hopseal_receiver_is_waiting(const struct hopseal_mac *mac)
{
	return mac->receiver.expecting && mac->env->now < mac->receiver.listen_until;
}

void hopseal_receiver_delivered(struct hopseal_mac *mac, const struct hopseal_transmission *tx,
				enum hopseal_tx_result result)
{
	struct hopseal_receiver *rx = &mac->receiver;
	bool pending = result == HOPSEAL_TX_DONE_PENDING;

	if (!hopseal_mac_sleeps(mac)) {
		return;
	}
	if (tx->searches) {
		rx->searching = !tx->frame.pending;
		rx->listen_until = mac->env->now + (tx->frame.pending ? BRIEF_WAIT : SEARCH_WAIT);
		rx->for_keys = false;
	} else if (hopseal_mac_own_sleep(mac) == 0) {
		/* The answer to a handshake datagram, or a hint, comes outside any link. */
		if (pending || (tx->expects_answer && tx->link == HOPSEAL_NO_LINK)) {
			rx->listen_until = HOPSEAL_MAX(rx->listen_until,
						       mac->env->now + HOPSEAL_SLEEPER_WAIT / 2);
			rx->for_keys = true;
			rx->searching = true;
		}
	} else if (tx->frame.pending && !tx->expects_answer) {
		/* The bit only promised more, but the parent takes it that we listen. */
		rx->listen_until =
			HOPSEAL_MAX(rx->listen_until, mac->env->now + HOPSEAL_SLEEPER_WAIT);
		rx->for_keys = tx->for_keys;
	} else if (tx->frame.pending || (tx->frame.poll && pending)) {
		rx->listen_until =
			HOPSEAL_MAX(rx->listen_until, mac->env->now + HOPSEAL_SLEEPER_WAIT);
		rx->for_keys = tx->for_keys;
		rx->expecting = true;
		rx->fetching = tx->frame.poll;
		rx->empty_polls += tx->frame.poll;
	} else if (pending && rx->empty_polls < EMPTY_POLLS_MAX) {
		rx->summoned = true;
	}
}

void hopseal_receiver_heard(struct hopseal_mac *mac)
{
	struct hopseal_receiver *rx = &mac->receiver;

	if (rx->expecting) {
		rx->listen_until = mac->env->now;
		rx->expecting = false;
		rx->empty_polls = 0;
		/* The next poll finds out whether there is more. */
		rx->summoned |= rx->fetching;
	}
}
