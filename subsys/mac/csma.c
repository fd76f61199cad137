/* SPDX-License-Identifier: Apache-2.0 */

/* Unslotted CSMA-CA and retries. Each neighbour's frame has its own back-off. */

#include "mac/internal.h"

#define BACKOFF_PERIOD_US 320U
#define EXPONENT_MIN      3U
/* Above the standard's 5: hidden senders part only if the window outgrows a frame. */
#define EXPONENT_MAX      6U
#define BUSY_MAX          10

/* How long a radio that has failed is left alone. */
#define REST HOPSEAL_SECONDS(1)

/* After the second frame in a row that finds no clear channel, and four times more after each. */
#define JAM_REST         HOPSEAL_MS(16)
#define JAMS_MAX         3
#define JAMS_MAX_SLEEPER 6

/* The next frame of a burst has come by then. */
#define YIELD HOPSEAL_MS(10)

/* The channel assessment, the longest frame, and the wait for its ACK. */
#define ATTEMPT_US (188U + 4256U + 864U)

/* NOLINTBEGIN(bugprone-macro-parentheses): tx is a name to declare. */
#define EACH_FRAME(mac, tx)                                                                        \
	for (struct hopseal_transmission *tx = (mac)->frames;                                      \
	     tx < &(mac)->frames[HOPSEAL_MAC_FRAMES]; tx++)
/* NOLINTEND(bugprone-macro-parentheses) */

static uint32_t window(unsigned int misses, unsigned int busy)
{
	return 1U << HOPSEAL_MIN(EXPONENT_MIN + 2 * misses + busy, EXPONENT_MAX);
}

/* From the second miss on, the window is the widest. */
uint64_t hopseal_mac_delivery(const struct hopseal_mac *mac, int link)
{
	const uint32_t attempts = CONFIG_HOPSEAL_MAC_RETRIES + 1;
	uint32_t windows = hopseal_mac_is_crowded(mac) ? 2 * attempts : 2;
	uint32_t periods = window(0, 0) + window(1, 0) + (attempts - 2) * window(2, 0) - attempts;

	return HOPSEAL_MS((periods * BACKOFF_PERIOD_US + attempts * ATTEMPT_US + 999U) / 1000U +
			  windows * hopseal_window_peer_ms(mac, link));
}

bool hopseal_mac_is_free(const struct hopseal_mac *mac, int link)
{
	for (size_t i = 0; i < HOPSEAL_MAC_FRAMES; i++) {
		if (mac->frames[i].state != HOPSEAL_MAC_FREE && mac->frames[i].link == link) {
			return false;
		}
	}
	return true;
}

bool hopseal_mac_can_reach(const struct hopseal_mac *mac, int link)
{
	return hopseal_mac_is_free(mac, link) && hopseal_mac_is_awake(mac, link) &&
	       hopseal_call_ready_at(mac, link) <= mac->env->now;
}

bool hopseal_mac_promises(const struct hopseal_mac *mac, const struct hopseal_message *message)
{
	int link = message->link;

	if (hopseal_window_own_ms(mac) != 0 && hopseal_mac_peer_sleep(mac, link) != 0) {
		/* A leaf that gets a frame polls again at once. */
		return true;
	}
	return (message->expects_answer && hopseal_mac_sleeps(mac)) ||
	       (message->more && hopseal_window_peer_ms(mac, link) != 0);
}

/*
 * Another frame starts only while all the others wait after a miss or for a window, so that the
 * most pressing message still goes first. A sleeping leaf sends one at a time, since it listens
 * after some.
 */
struct hopseal_transmission *hopseal_mac_room(struct hopseal_mac *mac)
{
	struct hopseal_transmission *room = NULL;

	if (hopseal_measure_is_wanted(mac) || mac->sending != NULL ||
	    !hopseal_due(mac->env, mac->rest_until)) {
		return NULL;
	}
	EACH_FRAME(mac, tx)
	{
		if (tx->state == HOPSEAL_MAC_FREE) {
			room = tx;
		} else if (!hopseal_mac_is_parked(tx) || hopseal_mac_own_sleep(mac) != 0) {
			return NULL;
		}
	}
	return hopseal_receiver_is_waiting(mac) ? NULL : room;
}

void hopseal_mac_yield(struct hopseal_mac *mac)
{
	if (hopseal_window_own_ms(mac) != 0) {
		mac->rest_until = HOPSEAL_MAX(mac->rest_until, mac->env->now + YIELD);
	}
}

static void back_off(struct hopseal_mac *mac, struct hopseal_transmission *tx)
{
	tx->state = HOPSEAL_MAC_BACKING_OFF;
	if (!hopseal_call_plan(mac, tx)) {
		uint32_t periods = hopseal_random(mac->env, window(tx->misses, tx->busy));

		tx->send_at = mac->env->now + (uint64_t)periods * BACKOFF_PERIOD_US;
	}
}

void hopseal_mac_start(struct hopseal_mac *mac, struct hopseal_transmission *tx)
{
	tx->misses = 0;
	tx->busy = 0;
	tx->cancelled = false;
	tx->answered_at = 0;
	tx->awake_until = 0;
	mac->receiver.unanswered &= !tx->for_keys;
	back_off(mac, tx);
	hopseal_sleepers_served(mac, tx->link);
}

static struct hopseal_transmission *first_due(struct hopseal_mac *mac)
{
	struct hopseal_transmission *first = NULL;

	EACH_FRAME(mac, tx)
	{
		if (tx->state == HOPSEAL_MAC_BACKING_OFF &&
		    (first == NULL || tx->send_at < first->send_at)) {
			first = tx;
		}
	}
	if (first == NULL || mac->sending != NULL) {
		return NULL;
	}
	return hopseal_due(mac->env, HOPSEAL_MAX(first->send_at, mac->rest_until)) ? first : NULL;
}

struct hopseal_transmission *hopseal_mac_due(struct hopseal_mac *mac)
{
	struct hopseal_transmission *tx;

	do {
		tx = first_due(mac);
	} while (tx != NULL && !hopseal_call_is_punctual(mac, tx));
	return tx;
}

void hopseal_mac_transmit(struct hopseal_mac *mac, struct hopseal_transmission *tx)
{
	const struct hopseal_port *port = mac->env->port;
	struct hopseal_span bytes = tx->call_until != 0 ? hopseal_call_write(mac, tx)
							: hopseal_span_of(tx->bytes, tx->len);

	tx->state = HOPSEAL_MAC_SENDING;
	mac->sending = tx;
	mac->sending_len = (uint8_t)bytes.len;
	if (tx->aimed) {
		/* Securing the frame has taken time since the node last read its clock. */
		tx->began_at = port->now(mac->env->ctx) +
			       (mac->receiver.listening ? 0 : mac->radio.wake_us);
	}
	port->radio_send(mac->env->ctx, bytes.data, bytes.len, tx->dbm);
}

static void note_jam(struct hopseal_mac *mac, const struct hopseal_transmission *tx)
{
	uint8_t most = hopseal_mac_own_sleep(mac) != 0 ? JAMS_MAX_SLEEPER : JAMS_MAX;

	hopseal_count(mac->env, HOPSEAL_REASON_CHANNEL_BUSY);
	hopseal_noise_suspect(mac);
	mac->receiver.unanswered |= tx->for_keys;
	if (mac->jams > 0) {
		mac->rest_until = hopseal_after_about(mac->env, JAM_REST << 2 * (mac->jams - 1));
	}
	mac->jams = HOPSEAL_MIN(mac->jams + 1, most);
}

enum hopseal_mac_outcome hopseal_mac_sent(struct hopseal_mac *mac, enum hopseal_tx_result result)
{
	struct hopseal_transmission *tx = mac->sending;
	const struct hopseal_attempt attempt = {.len = mac->sending_len,
						.dbm = tx->dbm,
						.ack_request = tx->frame.ack_request,
						.for_keys = tx->for_keys,
						.result = result};

	hopseal_meter_attempt(mac->meter, &attempt);
	mac->sending = NULL;
	if (tx->call_until != 0 && result != HOPSEAL_TX_FAILED) {
		if (!tx->cancelled && hopseal_call_sent(mac, tx, result)) {
			tx->state = HOPSEAL_MAC_BACKING_OFF;
			return HOPSEAL_MAC_TRYING;
		}
		result = HOPSEAL_TX_NO_ACK;
	}
	tx->state = HOPSEAL_MAC_FREE;
	mac->busy_share -= (mac->busy_share + 15) / 16;
	if (result == HOPSEAL_TX_BUSY) {
		mac->busy_share += UINT8_MAX / 16;
	} else {
		mac->jams = 0;
	}
	if (result == HOPSEAL_TX_DONE || result == HOPSEAL_TX_DONE_PENDING) {
		hopseal_receiver_delivered(mac, tx, result);
		hopseal_call_ended(mac, tx, result);
		return HOPSEAL_MAC_DELIVERED;
	}
	if (result == HOPSEAL_TX_FAILED) {
		hopseal_count(mac->env, HOPSEAL_REASON_RADIO_FAILED);
		mac->rest_until = mac->env->now + REST;
		return HOPSEAL_MAC_GAVE_UP;
	}
	if (tx->cancelled) {
		return HOPSEAL_MAC_GAVE_UP;
	}
	if (result == HOPSEAL_TX_BUSY && ++tx->busy > BUSY_MAX) {
		note_jam(mac, tx);
		return HOPSEAL_MAC_GAVE_UP;
	}
	if (result == HOPSEAL_TX_NO_ACK && ++tx->misses > CONFIG_HOPSEAL_MAC_RETRIES) {
		tx->misses = CONFIG_HOPSEAL_MAC_RETRIES + 1;
		mac->receiver.unanswered |= tx->for_keys;
		hopseal_call_ended(mac, tx, result);
		return HOPSEAL_MAC_UNANSWERED;
	}
	back_off(mac, tx);
	return HOPSEAL_MAC_TRYING;
}

struct hopseal_transmission *hopseal_mac_cancel(struct hopseal_mac *mac, int link)
{
	EACH_FRAME(mac, tx)
	{
		if (tx->state == HOPSEAL_MAC_FREE || tx->link != link) {
			continue;
		}
		tx->link = HOPSEAL_NO_LINK;
		tx->cancelled = true;
		if (tx->state == HOPSEAL_MAC_BACKING_OFF) {
			tx->state = HOPSEAL_MAC_FREE;
			return tx;
		}
	}
	return NULL;
}
