/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Getting a frame to a sleeping router. If we know its window well, the frame is aimed at that.
 * Otherwise we call first: short wake-up frames sweep the time in which the window may lie, and the
 * frame follows the one that is acknowledged. A call before a broadcast counts down to it.
 *
 * Wake-up frames and their ACKs prove nothing. They can move one frame, and never teach a window.
 */

#include "mac/internal.h"

/* RFC 4944's "not a LoWPAN frame", and then the milliseconds until a broadcast. */
#define CALL_DISPATCH 0x01
#define CALL_BYTES    3
/* From one wake-up frame to the next: less than a window, and with room for others between. */
#define CALL_STEP_US  2200U

/* With a guard up to this the frame goes by itself, at a random time so that CCA can work. */
#define DIRECT_GUARD_US 1000U
#define JITTER_US       400U
#define LATE_US         600U
/* Making a frame takes less than this, and the receiver is ready this long before it goes. */
#define MAKING_US       700U
#define WARM_US         100U

/* While both ends stay on: the spread of the back-off, and how long before the end one may go. */
#define LINGER_JITTER_US 1900U
#define LINGER_MARGIN_US 3000U

/* A call for a whole interval counts as so many misses. */
#define SWEEP_MISSES 3

/*
 * Most misses are fades or collisions, and a call drowns the window for every sender that cannot
 * hear it. So the guard widens only for the last attempts.
 */
static const uint16_t extra_guard_us[] = {3000, 24000};
#define DIRECT_MISSES (CONFIG_HOPSEAL_MAC_RETRIES - 1)

/* A frame outside any link may still be for a neighbour that has one. */
static uint16_t wake_ms_of(const struct hopseal_mac *mac, const struct hopseal_transmission *tx)
{
	const struct hopseal_windows *w = &mac->windows;
	const struct hopseal_addr *peer = &tx->frame.destination;

	if (tx->link != HOPSEAL_NO_LINK || !tx->frame.ack_request) {
		return hopseal_window_peer_ms(mac, tx->link);
	}
	if (hopseal_addr_equal(peer, &w->contact)) {
		return w->contact_wake_ms;
	}
	return hopseal_window_peer_ms(mac, hopseal_linksec_find(mac->linksec, peer));
}

static const struct hopseal_linger *usable_linger(const struct hopseal_mac *mac, int link)
{
	const struct hopseal_linger *linger = hopseal_window_lingers(mac, link);

	return linger != NULL && mac->env->now + LINGER_MARGIN_US < linger->until ? linger : NULL;
}

static uint64_t earliest(const struct hopseal_mac *mac)
{
	return mac->env->now + JITTER_US + (mac->receiver.listening ? 0 : mac->radio.wake_us);
}

uint64_t hopseal_call_ready_at(const struct hopseal_mac *mac, int link)
{
	uint64_t lead = JITTER_US + mac->radio.wake_us + MAKING_US;
	struct hopseal_target target;

	if (hopseal_window_peer_ms(mac, link) == 0 || usable_linger(mac, link) != NULL ||
	    !hopseal_aim_find(mac, link, earliest(mac), 0, &target)) {
		return mac->env->now;
	}
	return target.middle - HOPSEAL_MIN(target.guard_us + lead, target.middle);
}

static void plan_call(struct hopseal_transmission *tx, uint64_t from, uint64_t length)
{
	tx->send_at = from;
	tx->call_until = from + length;
}

/*
 * Two senders that cannot hear each other would meet in every window, unless they let some pass. A
 * router has only one parent, so the frame from above goes first, and a poll makes way for it.
 */
static uint32_t windows_to_skip(struct hopseal_mac *mac, const struct hopseal_transmission *tx)
{
	if (tx->misses + tx->busy == 0) {
		return 0;
	}
	if (tx->link == HOPSEAL_NO_LINK || mac->windows.aims[tx->link].lost ||
	    tx->misses >= DIRECT_MISSES) {
		return hopseal_random(mac->env, tx->misses + 1U);
	}
	if (!tx->ascends) {
		return 0;
	}
	return tx->frame.poll && tx->misses == 1 ? 1 : hopseal_random(mac->env, 2);
}

/* In a crowd, a miss is no sign that the window is elsewhere. */
static uint32_t extra_guard(const struct hopseal_mac *mac, const struct hopseal_transmission *tx)
{
	size_t stage = (size_t)tx->misses - DIRECT_MISSES;

	if (tx->misses < DIRECT_MISSES) {
		return 0;
	}
	return extra_guard_us[hopseal_mac_is_crowded(mac)
				      ? 0
				      : HOPSEAL_MIN(stage, HOPSEAL_COUNT(extra_guard_us) - 1)];
}

static void plan_window(struct hopseal_mac *mac, struct hopseal_transmission *tx, uint64_t interval)
{
	uint64_t from = earliest(mac) + windows_to_skip(mac, tx) * interval;
	struct hopseal_target target;

	if (tx->answered_at != 0 && tx->misses < CONFIG_HOPSEAL_MAC_RETRIES) {
		tx->send_at = tx->answered_at +
			      ((earliest(mac) - tx->answered_at) / interval + 1) * interval;
	} else if (tx->link == HOPSEAL_NO_LINK ||
		   !hopseal_aim_find(mac, tx->link, from, extra_guard(mac, tx), &target)) {
		bool paid = hopseal_budget_allows(mac, tx->link == HOPSEAL_NO_LINK
							       ? HOPSEAL_FOR_CALLING
							       : HOPSEAL_FOR_JOINING);

		/* An unpaid call is cut to one frame, in case the router is awake. */
		plan_call(tx, from + hopseal_random(mac->env, CALL_STEP_US),
			  paid ? interval + CALL_STEP_US : 0);
		tx->sweeps = true;
	} else if (target.guard_us > DIRECT_GUARD_US) {
		plan_call(tx, target.middle - target.guard_us, 2 * target.guard_us + LATE_US);
	} else {
		tx->send_at = target.middle - JITTER_US + hopseal_random(mac->env, 2 * JITTER_US);
	}
}

bool hopseal_call_plan(struct hopseal_mac *mac, struct hopseal_transmission *tx)
{
	uint64_t interval = HOPSEAL_MS(wake_ms_of(mac, tx));
	const struct hopseal_linger *linger = usable_linger(mac, tx->link);
	uint64_t now = mac->env->now;

	tx->call_until = 0;
	tx->sweeps = false;
	tx->aimed = interval != 0 || tx->call_ms != 0;
	if (tx->call_ms != 0) {
		plan_call(tx, earliest(mac), HOPSEAL_MS(tx->call_ms) + CALL_STEP_US);
		tx->call_ms = 0;
		tx->sweeps = true;
	} else if (interval == 0) {
		return false;
	} else if (linger != NULL && tx->link != HOPSEAL_NO_LINK) {
		tx->send_at =
			HOPSEAL_MAX(now, linger->from) + hopseal_random(mac->env, LINGER_JITTER_US);
	} else if (now + LINGER_MARGIN_US < tx->awake_until) {
		tx->send_at = now + hopseal_random(mac->env, LINGER_JITTER_US);
	} else {
		plan_window(mac, tx, interval);
	}
	return true;
}

bool hopseal_call_is_punctual(struct hopseal_mac *mac, struct hopseal_transmission *tx)
{
	if (!tx->aimed || tx->call_until != 0 || mac->env->now <= tx->send_at + LATE_US ||
	    hopseal_frame_is_broadcast(&tx->frame)) {
		return true;
	}
	return !hopseal_call_plan(mac, tx);
}

struct hopseal_span hopseal_call_write(struct hopseal_mac *mac,
				       const struct hopseal_transmission *tx)
{
	struct hopseal_windows *windows = &mac->windows;
	struct hopseal_writer out = hopseal_writer_of(windows->call, sizeof(windows->call));
	const struct hopseal_frame frame = {.source = tx->frame.source,
					    .destination = tx->frame.destination,
					    .pan_id = tx->frame.pan_id,
					    .sequence = (uint8_t)hopseal_random(mac->env, 1U << 8),
					    .ack_request = tx->frame.ack_request,
					    .pending = true};
	uint64_t left = tx->call_until - HOPSEAL_MIN(tx->call_until, mac->env->now);
	uint8_t payload[CALL_BYTES];
	struct hopseal_writer w = hopseal_writer_of(payload, sizeof(payload));

	hopseal_put_u8(&w, CALL_DISPATCH);
	hopseal_put_be(&w, frame.ack_request ? 0 : (uint32_t)(left / HOPSEAL_MS(1)), 2);
	(void)hopseal_frame_seal(&out, &frame, NULL, hopseal_written(&w));
	return hopseal_written(&out);
}

bool hopseal_call_take(struct hopseal_mac *mac, const struct hopseal_rx *rx, uint64_t at)
{
	struct hopseal_reader r = hopseal_reader_of(rx->payload);
	uint32_t left_ms;

	if (!rx->frame.pending || rx->payload.len != CALL_BYTES ||
	    hopseal_get_u8(&r) != CALL_DISPATCH) {
		return false;
	}
	left_ms = hopseal_get_be(&r, 2);
	if (hopseal_window_own_ms(mac) == 0) {
		return true;
	}
	if (!hopseal_frame_is_broadcast(&rx->frame)) {
		hopseal_strangers_called(mac, &rx->frame.source);
	} else if (left_ms <= HOPSEAL_WAKE_MAX_MS + HOPSEAL_LINGER_US / 1000) {
		hopseal_strangers_announced(mac, at + HOPSEAL_MS(left_ms));
	}
	return true;
}

bool hopseal_call_sent(struct hopseal_mac *mac, struct hopseal_transmission *tx,
		       enum hopseal_tx_result result)
{
	bool broadcast = hopseal_frame_is_broadcast(&tx->frame);
	uint64_t now = mac->env->now;

	if (!broadcast && (result == HOPSEAL_TX_DONE || result == HOPSEAL_TX_DONE_PENDING)) {
		tx->call_until = 0;
		tx->answered_at = tx->began_at;
		tx->awake_until = now + HOPSEAL_LINGER_US;
		tx->send_at = now + HOPSEAL_RESTART_US + hopseal_random(mac->env, JITTER_US);
		return true;
	}
	tx->send_at =
		HOPSEAL_MAX(now, tx->began_at + CALL_STEP_US / (result == HOPSEAL_TX_BUSY ? 2 : 1));
	if (tx->send_at <= tx->call_until) {
		return true;
	}
	if (broadcast) {
		tx->send_at = tx->call_until + CALL_STEP_US;
	} else if (tx->sweeps) {
		tx->misses +=
			tx->link == HOPSEAL_NO_LINK ? CONFIG_HOPSEAL_MAC_RETRIES : SWEEP_MISSES - 1;
	}
	tx->call_until = 0;
	return broadcast;
}

void hopseal_call_ended(struct hopseal_mac *mac, const struct hopseal_transmission *tx,
			enum hopseal_tx_result result)
{
	bool delivered = result != HOPSEAL_TX_NO_ACK;
	struct hopseal_aim *aim;

	if (tx->link == HOPSEAL_NO_LINK) {
		if (tx->traffic <= HOPSEAL_TRAFFIC_OPEN_ONCE && hopseal_window_own_ms(mac) != 0) {
			hopseal_strangers_answered(mac, delivered && tx->frame.ack_request);
		}
		return;
	}
	aim = &mac->windows.aims[tx->link];
	if (delivered && tx->frame.pending &&
	    (hopseal_window_own_ms(mac) != 0 || aim->wake_ms != 0)) {
		hopseal_window_linger(mac, tx->link);
	}
	if (aim->wake_ms == 0) {
		return;
	}
	aim->lost = (!delivered || (tx->answered_at != 0 && tx->misses > SWEEP_MISSES)) &&
		    !hopseal_mac_is_crowded(mac);
	if (delivered) {
		aim->sent_name = hopseal_frame_name(&tx->frame);
		aim->sent_at = tx->began_at;
		hopseal_window_note_aimed(mac, tx->began_at);
	}
}

/* The crystal runs before an aimed frame goes, so that its time does not depend on the crystal. */
bool hopseal_call_service(struct hopseal_mac *mac, bool *calling)
{
	uint64_t early = WARM_US + (mac->receiver.listening ? CALL_STEP_US : 0);
	bool on = false;

	for (size_t i = 0; i < HOPSEAL_MAC_FRAMES; i++) {
		const struct hopseal_transmission *tx = &mac->frames[i];

		if (tx->state != HOPSEAL_MAC_FREE && tx->aimed &&
		    hopseal_mac_listens(mac, tx->send_at - HOPSEAL_MIN(tx->send_at, early),
					HOPSEAL_NEVER)) {
			on = true;
			*calling |= tx->sweeps && tx->call_until != 0;
		}
	}
	return on;
}
