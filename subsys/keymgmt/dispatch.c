/* SPDX-License-Identifier: Apache-2.0 */

/* Sorts each handshake datagram to its session. Nothing here costs a curve operation. */

#include "keymgmt/internal.h"

#include "energy/gate.h"

/* A responder repeats a message no more often than an initiator can ask for it. */
#define REPEATS_MAX  12
#define BUSY_RESENDS 3
/* For how many deliveries the higher address holds back when both sides start at once. */
#define YIELD        8

/* Answers a repeat of the initiator's last message. */
static enum hopseal_reason answer_repeat(struct hopseal_keymgmt *km, struct hopseal_session *s,
					 const struct hopseal_fragment *fragment)
{
	if (fragment->index != 0) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	if (s->step == HOPSEAL_STEP_EPHEMERAL || hopseal_session_needs_job(s)) {
		hopseal_guard_notify(km, &s->exchange, HOPSEAL_NOTICE_WAIT,
				     hopseal_span_of(NULL, 0));
	} else if (s->out.type == fragment->type + 1 && s->out.offset == s->out.len &&
		   s->resends < REPEATS_MAX) {
		s->resends++;
		hopseal_session_send(km, s);
	}
	return HOPSEAL_REASON_DUPLICATE;
}

/*
 * When both sides start, the lower address stays the initiator. The higher only holds its own
 * handshake back, so that a forged message_1 cannot end it.
 */
static bool we_stay_initiator(struct hopseal_keymgmt *km, const struct hopseal_exchange *exchange)
{
	struct hopseal_session *ours = hopseal_session_ours(km, &exchange->peer);

	if (ours == NULL || ours->exchange.secured != exchange->secured) {
		return false;
	}
	if (memcmp(km->env->addr.bytes, exchange->peer.bytes, sizeof(exchange->peer.bytes)) < 0) {
		return true;
	}
	if (ours->step == HOPSEAL_STEP_WAIT_2 && ours->resends == 0) {
		ours->resend_at =
			ours->flight_at +
			hopseal_deliveries(km, hopseal_exchange_link(km, exchange), YIELD);
	}
	return false;
}

/* A member has one rekey at a time, so a new one shows that it has given up the last. */
static enum hopseal_reason screen_member(struct hopseal_keymgmt *km,
					 const struct hopseal_exchange *exchange)
{
	int link = hopseal_exchange_link(km, exchange);

	/* The frame may have brought a key into use, and a callback then closed the link. */
	if (link == HOPSEAL_NO_LINK) {
		return HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	if (!hopseal_guard_draw_ration(km, link)) {
		hopseal_guard_refuse(km, exchange, HOPSEAL_REFUSAL_BUSY);
		return HOPSEAL_REASON_RATE_LIMITED;
	}
	hopseal_session_end_all(km, &exchange->peer, hopseal_session_ours(km, &exchange->peer),
				true);
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_message_1(struct hopseal_keymgmt *km,
					  const struct hopseal_fragment *fragment)
{
	const struct hopseal_exchange *exchange = &fragment->exchange;
	struct hopseal_reader r = hopseal_reader_of(fragment->body);
	uint32_t peer_holds = hopseal_get_be(&r, HOPSEAL_SERIAL_SIZE);
	struct hopseal_span cookie = hopseal_take(&r, HOPSEAL_COOKIE_SIZE);
	uint8_t g_x[HOPSEAL_EDHOC_X_SIZE];
	struct hopseal_edhoc edhoc;
	enum hopseal_reason reason;
	struct hopseal_session *s;

	if (r.failed) {
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	}
	if (we_stay_initiator(km, exchange)) {
		return HOPSEAL_REASON_HANDSHAKE_BUSY;
	}
	reason = exchange->secured ? screen_member(km, exchange)
				   : hopseal_guard_screen(km, exchange, cookie.data,
							  hopseal_session_has_strangers(km));
	if (reason != HOPSEAL_REASON_NONE) {
		return reason;
	}
	edhoc = (struct hopseal_edhoc){.method = HOPSEAL_EDHOC_SIGNATURES};
	if (hopseal_edhoc_read_1(&edhoc, hopseal_take_rest(&r), g_x) != 0) {
		hopseal_guard_refuse(km, exchange, HOPSEAL_REFUSAL_REJECTED);
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	}
	if (!hopseal_links_admits(km, &exchange->peer, false, false)) {
		hopseal_guard_refuse(km, exchange, HOPSEAL_REFUSAL_FULL);
		return HOPSEAL_REASON_TABLE_FULL;
	}
	if (km->env->now < km->declines_until &&
	    hopseal_linksec_find(km->linksec, &exchange->peer) == HOPSEAL_NO_LINK) {
		hopseal_guard_refuse(km, exchange, HOPSEAL_REFUSAL_BUSY);
		return HOPSEAL_REASON_HANDSHAKE_BUSY;
	}
	if (!hopseal_gate_allows(km->env, HOPSEAL_WORK_HANDSHAKE)) {
		hopseal_guard_refuse(km, exchange, HOPSEAL_REFUSAL_BUSY);
		return HOPSEAL_REASON_NO_ENERGY;
	}
	s = hopseal_session_new(km, exchange, HOPSEAL_CAUSE_PEER);
	if (s == NULL) {
		hopseal_guard_refuse(km, exchange, HOPSEAL_REFUSAL_BUSY);
		return HOPSEAL_REASON_HANDSHAKE_BUSY;
	}
	s->edhoc = edhoc;
	s->peer_holds = peer_holds;
	memcpy(s->peer_x, g_x, sizeof(g_x));
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_fragment(struct hopseal_keymgmt *km, struct hopseal_session *s,
					 const struct hopseal_fragment *fragment)
{
	int complete = hopseal_flight_add(&s->in, fragment);

	if (complete < 0) {
		hopseal_session_fail(km, s, HOPSEAL_REASON_HANDSHAKE_MALFORMED);
	} else if (complete > 0) {
		s->out.offset = s->out.len;
		hopseal_handshake_take_message(km, s);
	}
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason to_responder(struct hopseal_keymgmt *km,
					const struct hopseal_fragment *fragment)
{
	struct hopseal_session *s = hopseal_session_find(km, &fragment->exchange, false);

	if (s == NULL && fragment->type == HOPSEAL_MESSAGE_1) {
		return take_message_1(km, fragment);
	}
	if (s == NULL) {
		if (fragment->index == 0) {
			hopseal_guard_refuse(km, &fragment->exchange, HOPSEAL_REFUSAL_NO_SESSION);
		}
		return HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	if (s->step == HOPSEAL_STEP_WAIT_3 && fragment->type == HOPSEAL_MESSAGE_3) {
		return take_fragment(km, s, fragment);
	}
	return answer_repeat(km, s, fragment);
}

/* The cookie lies between the held serial and message_1, outside EDHOC's transcript. */
static enum hopseal_reason take_cookie(struct hopseal_keymgmt *km, struct hopseal_session *s,
				       struct hopseal_span cookie)
{
	uint8_t *ours = &s->out.bytes[HOPSEAL_SERIAL_SIZE];

	if (s->step != HOPSEAL_STEP_WAIT_2 || cookie.len != HOPSEAL_COOKIE_SIZE) {
		return HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	if (memcmp(ours, cookie.data, cookie.len) == 0) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	memcpy(ours, cookie.data, cookie.len);
	if (s->resends++ < REPEATS_MAX) {
		hopseal_session_send(km, s);
	} else {
		hopseal_session_fail(km, s, HOPSEAL_REASON_HANDSHAKE_TIMEOUT);
	}
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_refusal(struct hopseal_keymgmt *km, struct hopseal_session *s,
					struct hopseal_span body)
{
	struct hopseal_reader r = hopseal_reader_of(body);
	enum hopseal_reason reason = HOPSEAL_REASON_HANDSHAKE_REFUSED;

	switch (hopseal_get_u8(&r)) {
	case HOPSEAL_REFUSAL_FULL:
		reason = HOPSEAL_REASON_PEER_FULL;
		break;
	case HOPSEAL_REFUSAL_BUSY:
		/* Another handshake takes a fraction of a second, so the next resends may get in.
		 */
		if (s->resends < BUSY_RESENDS) {
			return HOPSEAL_REASON_HANDSHAKE_BUSY;
		}
		reason = HOPSEAL_REASON_HANDSHAKE_BUSY;
		break;
	case HOPSEAL_REFUSAL_NO_SESSION:
		reason = HOPSEAL_REASON_HANDSHAKE_BUSY;
		break;
	default:
		break;
	}
	hopseal_session_fail(km, s, reason);
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason to_initiator(struct hopseal_keymgmt *km,
					const struct hopseal_fragment *fragment)
{
	struct hopseal_session *s = hopseal_session_find(km, &fragment->exchange, true);

	if (s == NULL) {
		return HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	if (s->step != HOPSEAL_STEP_WAIT_2 && s->step != HOPSEAL_STEP_WAIT_4) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	switch (fragment->type) {
	case HOPSEAL_NOTICE_COOKIE:
		return take_cookie(km, s, fragment->body);
	case HOPSEAL_NOTICE_WAIT:
		s->resends = HOPSEAL_MIN(s->resends, 1);
		return HOPSEAL_REASON_NONE;
	case HOPSEAL_NOTICE_REFUSAL:
		return take_refusal(km, s, fragment->body);
	default:
		return fragment->type == s->out.type + 1 ? take_fragment(km, s, fragment)
							 : HOPSEAL_REASON_DUPLICATE;
	}
}

static enum hopseal_reason take_abort(struct hopseal_keymgmt *km,
				      const struct hopseal_exchange *exchange)
{
	struct hopseal_session *s = hopseal_session_find(km, exchange, false);

	if (s == NULL || s->step != HOPSEAL_STEP_WAIT_3) {
		return HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	hopseal_session_fail(km, s, HOPSEAL_REASON_HANDSHAKE_REFUSED);
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_hint(struct hopseal_keymgmt *km, const struct hopseal_addr *peer)
{
	int link = hopseal_linksec_find(km->linksec, peer);

	if (link == HOPSEAL_NO_LINK) {
		return HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	hopseal_keymgmt_doubt(km, link);
	return HOPSEAL_REASON_NONE;
}

/*
 * A parent may have moved to a key that we have dropped. Our hint will not mend that: it starts no
 * handshake with a sleeper, and only a few with any child. So its frame is a hint to us as well.
 */
void hopseal_keymgmt_unknown_key(struct hopseal_keymgmt *km, const struct hopseal_addr *peer)
{
	const struct hopseal_exchange exchange = {.peer = *peer};
	int link = hopseal_linksec_find(km->linksec, peer);

	hopseal_guard_notify(km, &exchange, HOPSEAL_NOTICE_HINT, hopseal_span_of(NULL, 0));
	if (link != HOPSEAL_NO_LINK && km->links[link].use == HOPSEAL_LINK_PARENT) {
		hopseal_keymgmt_doubt(km, link);
	}
}

enum hopseal_reason hopseal_keymgmt_handshake(struct hopseal_keymgmt *km,
					      const struct hopseal_addr *peer, bool secured,
					      struct hopseal_span datagram)
{
	struct hopseal_fragment fragment = {.exchange = {.peer = *peer, .secured = secured}};

	if (!hopseal_fragment_parse(datagram, &fragment)) {
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	}
	switch (fragment.type) {
	case HOPSEAL_MESSAGE_1:
	case HOPSEAL_MESSAGE_3:
		return to_responder(km, &fragment);
	case HOPSEAL_MESSAGE_2:
	case HOPSEAL_MESSAGE_4:
	case HOPSEAL_NOTICE_COOKIE:
	case HOPSEAL_NOTICE_WAIT:
	case HOPSEAL_NOTICE_REFUSAL:
		return to_initiator(km, &fragment);
	case HOPSEAL_NOTICE_ABORT:
		return take_abort(km, &fragment.exchange);
	case HOPSEAL_NOTICE_HINT:
		return take_hint(km, peer);
	case HOPSEAL_OPEN_LIST_GET:
	case HOPSEAL_OPEN_LIST_PART:
		return secured ? HOPSEAL_REASON_HANDSHAKE_MALFORMED
			       : hopseal_spreading_receive_open(km, &fragment);
	default:
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	}
}
