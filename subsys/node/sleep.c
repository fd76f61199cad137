/* SPDX-License-Identifier: Apache-2.0 */

/*
 * When the receiver is on. For all but a sleeping leaf that is always. A sleeper listens only for
 * an answer that it expects, for beacons after a search, and while a handshake waits for its peer.
 */

#include "node/internal.h"

/* Answers to a search are spread over 400 ms. */
#define SEARCH_WAIT HOPSEAL_MS(450)

/* Anyone can set the bit in an ACK, so so many polls in a row that bring nothing end a round. */
#define EMPTY_POLLS_MAX 2

void hopseal_sleep_service(struct hopseal_node *node)
{
	struct hopseal_sleep *sleep = &node->sleep;
	bool sleeps = hopseal_poll_interval(&node->env) != 0;
	bool shaking = sleeps && hopseal_keymgmt_awaits_peer(&node->keymgmt);
	bool waiting = !hopseal_due(&node->env, sleep->listen_until);
	bool on = !sleeps || shaking || waiting;

	hopseal_meter_listen(&node->meter, on, shaking || (sleeps && sleep->for_keys));
	if (on != sleep->listening) {
		sleep->listening = on;
		node->env.port->radio_listen(node->env.ctx, on);
	}
}

bool hopseal_sleep_is_waiting(struct hopseal_node *node)
{
	return node->sleep.expecting && !hopseal_due(&node->env, node->sleep.listen_until);
}

bool hopseal_sleep_next_poll(struct hopseal_node *node, struct hopseal_message *message)
{
	struct hopseal_sleep *sleep = &node->sleep;
	uint64_t interval = hopseal_poll_interval(&node->env);
	int parent = hopseal_mesh_parent(&node->mesh);

	if (interval == 0 || parent == HOPSEAL_NO_LINK) {
		return false;
	}
	sleep->poll_at = HOPSEAL_MIN(sleep->poll_at, node->env.now + interval);
	if (!sleep->summoned && !hopseal_due(&node->env, sleep->poll_at)) {
		return false;
	}
	if (!sleep->summoned) {
		sleep->empty_polls = 0;
	}
	sleep->summoned = false;
	/* A little short of the interval, by chance, so that leaves drift apart. */
	sleep->poll_at = hopseal_after_about(&node->env, interval / 64) + interval - interval / 32;
	(void)hopseal_linksec_begin(&node->linksec, message, HOPSEAL_TRAFFIC_POLL, parent, NULL);
	return true;
}

void hopseal_sleep_sent(struct hopseal_node *node, enum hopseal_tx_result result)
{
	const struct hopseal_transmission *tx = &node->tx;
	struct hopseal_sleep *sleep = &node->sleep;
	bool pending = result == HOPSEAL_TX_DONE_PENDING;

	if (hopseal_poll_interval(&node->env) == 0) {
		return;
	}
	if (tx->traffic == HOPSEAL_TRAFFIC_BEACON) {
		sleep->listen_until = node->env.now + SEARCH_WAIT;
		sleep->for_keys = false;
	} else if (tx->frame.pending || (tx->frame.poll && pending)) {
		sleep->listen_until =
			HOPSEAL_MAX(sleep->listen_until, node->env.now + HOPSEAL_SLEEPER_WAIT);
		sleep->for_keys = tx->for_keys;
		sleep->expecting = true;
		sleep->fetching = tx->frame.poll;
		sleep->empty_polls += tx->frame.poll;
	} else if (pending && sleep->empty_polls < EMPTY_POLLS_MAX) {
		sleep->summoned = true;
	}
}

void hopseal_sleep_heard(struct hopseal_node *node)
{
	struct hopseal_sleep *sleep = &node->sleep;

	if (sleep->expecting) {
		sleep->listen_until = node->env.now;
		sleep->expecting = false;
		sleep->empty_polls = 0;
		/* The next poll finds out whether there is more. */
		sleep->summoned |= sleep->fetching;
	}
}
