/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Limits on what others can make a node do. For strangers: a cookie when busy, a budget of curve
 * time, and a rate for answers. For each linked member: a ration of handshakes.
 *
 * Every handshake outside a link is charged the time that its curve operations took, and gets it
 * back if the peer proves to be a member within its ration. So the limit holds on any back end and
 * CPU. Each role has its own budget: a flood of message_1 cannot stop us from joining.
 */

#include "keymgmt/internal.h"

/* Each budget refills at 1/128 of real time. */
#define CURVE_SHARE 128U
#define CURVE_BURST (HOPSEAL_MS(256) * CURVE_SHARE)

/* How many handshakes a member may have at once from a full ration. */
#define RATION_BURST 4

#define NOTICE_SPACING HOPSEAL_MS(40)
#define NOTICE_BURST   (8 * NOTICE_SPACING)

/* Of a sleeper's list parts: twice the longest list at once. */
#define PART_SPACING HOPSEAL_SECONDS(60)
#define PART_BURST   24

/* A cookie is good for one or two periods of 34 s. */
#define COOKIE_PERIOD_SHIFT 25

static uint64_t debt(const struct hopseal_keymgmt *km, uint64_t full_at)
{
	return full_at - HOPSEAL_MIN(full_at, km->env->now);
}

bool hopseal_guard_has_credit(const struct hopseal_keymgmt *km, bool initiator)
{
	return debt(km, km->guard.curve_full_at[initiator]) < CURVE_BURST;
}

void hopseal_guard_charge(struct hopseal_keymgmt *km, struct hopseal_session *s, uint32_t cost_us)
{
	uint64_t *full_at = &km->guard.curve_full_at[s->initiator];

	if (!s->exchange.secured) {
		*full_at = HOPSEAL_MAX(*full_at, km->env->now) + (uint64_t)cost_us * CURVE_SHARE;
		s->cost_us += cost_us;
	}
}

/* Takes a token, if there is one, from a bucket that holds burst and gains one each spacing. */
static bool spend(const struct hopseal_keymgmt *km, uint64_t *full_at, uint64_t spacing,
		  uint32_t burst)
{
	uint64_t owed = debt(km, *full_at) + spacing;

	if (owed > spacing * burst) {
		return false;
	}
	*full_at = km->env->now + owed;
	return true;
}

/* An operator who asks for handshakes more often than the share allows gets them. */
bool hopseal_guard_draw_ration(struct hopseal_keymgmt *km, int link)
{
	uint64_t scheduled = hopseal_interval(km->env, HOPSEAL_SETTING_HANDSHAKE_INTERVAL) / 2;
	uint64_t fair = (uint64_t)km->jobs->slowest_us * CURVE_SHARE;

	return spend(km, &km->links[link].ration_full_at, HOPSEAL_MIN(fair, scheduled),
		     RATION_BURST);
}

void hopseal_guard_refund(struct hopseal_keymgmt *km, int link, bool initiator, uint32_t cost_us)
{
	uint64_t *full_at = &km->guard.curve_full_at[initiator];

	if (cost_us > 0 && hopseal_guard_draw_ration(km, link)) {
		*full_at -= HOPSEAL_MIN(*full_at, (uint64_t)cost_us * CURVE_SHARE);
	}
}

/*
 * The CCM tag of nothing, under a nonce that names the exchange: two AES blocks. One of its bits
 * says whether the period is odd, so that checking a cookie takes one tag.
 */
static bool make_cookie(const struct hopseal_keymgmt *km, const struct hopseal_exchange *exchange,
			uint32_t period, uint8_t cookie[HOPSEAL_COOKIE_SIZE])
{
	uint8_t nonce[HOPSEAL_NONCE_SIZE];
	struct hopseal_writer w = hopseal_writer_of(nonce, sizeof(nonce));

	hopseal_put(&w, exchange->peer.bytes, sizeof(exchange->peer.bytes));
	hopseal_put_u8(&w, exchange->id);
	hopseal_put_be(&w, period, 4);
	if (hopseal_ccm_seal(km->guard.cookie_key, nonce, hopseal_span_of(NULL, 0), cookie, 0,
			     HOPSEAL_COOKIE_SIZE) != 0) {
		return false;
	}
	cookie[0] = (uint8_t)((cookie[0] & ~1U) | (period & 1U));
	return true;
}

/* A notice outside a link is also limited in rate. */
static bool has_room(const struct hopseal_keymgmt *km, const struct hopseal_exchange *exchange)
{
	return km->guard.notice_count < HOPSEAL_NOTICES &&
	       (exchange->secured || (debt(km, km->guard.notices_full_at) < NOTICE_BURST &&
				      hopseal_budget_allows(km->mac, HOPSEAL_FOR_ANSWER)));
}

static enum hopseal_reason check_cookie(struct hopseal_keymgmt *km,
					const struct hopseal_exchange *exchange,
					const uint8_t cookie[HOPSEAL_COOKIE_SIZE])
{
	uint32_t period = (uint32_t)(km->env->now >> COOKIE_PERIOD_SHIFT);
	uint32_t claimed = period - ((period ^ cookie[0]) & 1U);
	uint8_t expected[HOPSEAL_COOKIE_SIZE];

	if (!make_cookie(km, exchange, claimed, expected)) {
		return HOPSEAL_REASON_CRYPTO_FAILED;
	}
	if (hopseal_secret_equal(expected, cookie, sizeof(expected))) {
		return HOPSEAL_REASON_NONE;
	}
	if (has_room(km, exchange) &&
	    (claimed == period || make_cookie(km, exchange, period, expected))) {
		hopseal_guard_notify(km, exchange, HOPSEAL_NOTICE_COOKIE,
				     hopseal_span_of(expected, sizeof(expected)));
	}
	return HOPSEAL_REASON_COOKIE_NEEDED;
}

enum hopseal_reason hopseal_guard_screen(struct hopseal_keymgmt *km,
					 const struct hopseal_exchange *exchange,
					 const uint8_t cookie[HOPSEAL_COOKIE_SIZE], bool busy)
{
	if (!hopseal_guard_has_credit(km, false) ||
	    (!exchange->secured && !hopseal_budget_allows(km->mac, HOPSEAL_FOR_ANSWER))) {
		hopseal_guard_refuse(km, exchange, HOPSEAL_REFUSAL_BUSY);
		return HOPSEAL_REASON_RATE_LIMITED;
	}
	if (!busy && debt(km, km->guard.curve_full_at[false]) < CURVE_BURST / 2) {
		return HOPSEAL_REASON_NONE;
	}
	return check_cookie(km, exchange, cookie);
}

/* What drew a notice is already counted, so one that does not fit is simply not sent. */
void hopseal_guard_notify(struct hopseal_keymgmt *km, const struct hopseal_exchange *exchange,
			  enum hopseal_handshake_type type, struct hopseal_span body)
{
	struct hopseal_guard *guard = &km->guard;
	struct hopseal_reader r = hopseal_reader_of(body);
	struct hopseal_notice *notice;

	if (!has_room(km, exchange)) {
		return;
	}
	if (!exchange->secured) {
		guard->notices_full_at =
			HOPSEAL_MAX(guard->notices_full_at, km->env->now) + NOTICE_SPACING;
	}
	notice = &guard->notices[guard->notice_count++];
	notice->exchange = *exchange;
	notice->type = (uint8_t)type;
	notice->len = (uint8_t)HOPSEAL_MIN(body.len, sizeof(notice->body));
	hopseal_get(&r, notice->body, notice->len);
}

void hopseal_guard_refuse(struct hopseal_keymgmt *km, const struct hopseal_exchange *exchange,
			  enum hopseal_refusal why)
{
	uint8_t code = (uint8_t)why;

	hopseal_guard_notify(km, exchange, HOPSEAL_NOTICE_REFUSAL, hopseal_span_of(&code, 1));
}

/* A sleeper listens after each part, so it gives out only a few. */
enum hopseal_reason hopseal_guard_give_part(struct hopseal_keymgmt *km,
					    const struct hopseal_exchange *exchange,
					    enum hopseal_object_kind kind, size_t offset)
{
	struct hopseal_guard *guard = &km->guard;

	if (!has_room(km, exchange) ||
	    (hopseal_mac_own_sleep(km->mac) != 0 &&
	     !spend(km, &guard->parts_full_at, PART_SPACING, PART_BURST))) {
		return HOPSEAL_REASON_RATE_LIMITED;
	}
	guard->notices[guard->notice_count].offset = (uint16_t)offset;
	guard->notices[guard->notice_count].kind = (uint8_t)kind;
	hopseal_guard_notify(km, exchange, HOPSEAL_OPEN_LIST_PART, hopseal_span_of(NULL, 0));
	return HOPSEAL_REASON_NONE;
}

bool hopseal_guard_next(struct hopseal_keymgmt *km, struct hopseal_message *message)
{
	struct hopseal_guard *guard = &km->guard;

	while (guard->notice_count > 0 &&
	       hopseal_mac_is_free(km->mac,
				   hopseal_exchange_link(km, &guard->notices[0].exchange))) {
		struct hopseal_notice notice = guard->notices[0];
		const struct hopseal_fragment fragment = {
			.exchange = notice.exchange,
			.type = notice.type,
			.body = hopseal_span_of(notice.body, notice.len)};
		struct hopseal_writer *w = hopseal_fragment_begin(km, message, &notice.exchange,
								  HOPSEAL_TRAFFIC_OPEN_ONCE);

		guard->notice_count--;
		memmove(guard->notices, &guard->notices[1], guard->notice_count * sizeof(notice));
		if (w == NULL) {
			continue;
		}
		hopseal_fragment_put(w, &fragment);
		if (notice.type == HOPSEAL_OPEN_LIST_PART) {
			message->expects_answer = hopseal_object_put_part(
				km, w, (enum hopseal_object_kind)notice.kind, notice.offset);
		}
		return true;
	}
	return false;
}
