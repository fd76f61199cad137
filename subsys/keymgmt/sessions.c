/* SPDX-License-Identifier: Apache-2.0 */

/* The table of handshakes in progress. The initiator resends; the responder only answers. */

#include "keymgmt/internal.h"

#include <errno.h>

#include "energy/gate.h"

/* In deliveries: a message and its answer. */
#define RESEND_FIRST     2
#define RESEND_DOUBLINGS 3
#define RESENDS_OF_1     4
#define RESENDS_OF_3     7

/* Enough for both sides of a first contact at 8 s an operation. */
#define SESSION_LIFE  HOPSEAL_SECONDS(180)
/* For how many deliveries a responder waits: at most, and at least if another needs its place. */
#define WAIT_MAX      240
#define WAIT_MIN      12
#define WAIT_FOR_JOBS 6

static bool is_strangers(const struct hopseal_session *s)
{
	return s->step != HOPSEAL_STEP_FREE && !s->initiator && !s->exchange.secured;
}

static bool is_waiting_responder(const struct hopseal_session *s)
{
	return s->step == HOPSEAL_STEP_WAIT_3 || s->step == HOPSEAL_STEP_DONE;
}

/* The peer is taken to be as slow at curve operations as we are. */
static uint64_t wait_ends_at(const struct hopseal_keymgmt *km, const struct hopseal_session *s,
			     uint32_t deliveries)
{
	uint64_t wait = hopseal_deliveries(km, hopseal_exchange_link(km, &s->exchange), deliveries);

	return s->flight_at + wait + (uint64_t)km->jobs->slowest_us * WAIT_FOR_JOBS;
}

static bool is_stale(const struct hopseal_keymgmt *km, const struct hopseal_session *s)
{
	return is_waiting_responder(s) && km->env->now >= wait_ends_at(km, s, WAIT_MIN);
}

struct hopseal_session *hopseal_session_find(struct hopseal_keymgmt *km,
					     const struct hopseal_exchange *exchange,
					     bool initiator)
{
	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step != HOPSEAL_STEP_FREE && s->initiator == initiator &&
		    s->exchange.id == exchange->id && s->exchange.secured == exchange->secured &&
		    hopseal_addr_equal(&s->exchange.peer, &exchange->peer)) {
			return s;
		}
	}
	return NULL;
}

struct hopseal_session *hopseal_session_ours(struct hopseal_keymgmt *km,
					     const struct hopseal_addr *peer)
{
	HOPSEAL_EACH_SESSION(km, s) {
		if (s->initiator && hopseal_addr_equal(&s->exchange.peer, peer)) {
			return s;
		}
	}
	return NULL;
}

bool hopseal_session_has_strangers(const struct hopseal_keymgmt *km)
{
	for (size_t i = 0; i < HOPSEAL_SESSIONS; i++) {
		if (is_strangers(&km->sessions[i]) && !is_stale(km, &km->sessions[i])) {
			return true;
		}
	}
	return false;
}

bool hopseal_session_answers_stranger(const struct hopseal_session *s)
{
	return is_strangers(s) && s->step != HOPSEAL_STEP_DONE;
}

bool hopseal_keymgmt_awaits_peer(const struct hopseal_keymgmt *km)
{
	for (size_t i = 0; i < HOPSEAL_SESSIONS; i++) {
		const struct hopseal_session *s = &km->sessions[i];

		if (!is_strangers(s) &&
		    (s->step == HOPSEAL_STEP_WAIT_2 || s->step == HOPSEAL_STEP_WAIT_3 ||
		     s->step == HOPSEAL_STEP_WAIT_4)) {
			return true;
		}
	}
	return false;
}

void hopseal_session_watch_store(struct hopseal_keymgmt *km)
{
	bool watching = false;

	HOPSEAL_EACH_SESSION(km, s) {
		watching |= s->step != HOPSEAL_STEP_FREE;
	}
	if (!watching || !hopseal_gate_is_on(km->env) || !hopseal_due(km->env, km->gate_at)) {
		return;
	}
	km->gate_at = hopseal_after(km->env, HOPSEAL_GATE_WATCH);
	if (hopseal_gate_allows(km->env, HOPSEAL_WORK_WAITING)) {
		return;
	}
	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step != HOPSEAL_STEP_FREE) {
			hopseal_session_fail(km, s, HOPSEAL_REASON_NO_ENERGY);
		}
	}
}

/* Who could have made a handshake happen. */
enum caller {
	CALLER_US,
	CALLER_MEMBER,
	CALLER_ANYBODY,
};

static enum caller caller_of(const struct hopseal_exchange *exchange, enum hopseal_cause cause)
{
	if (cause != HOPSEAL_CAUSE_PEER && cause != HOPSEAL_CAUSE_HINT) {
		return CALLER_US;
	}
	return exchange->secured ? CALLER_MEMBER : CALLER_ANYBODY;
}

static bool is_called_by(const struct hopseal_session *s, enum caller caller)
{
	return s->step != HOPSEAL_STEP_FREE && caller_of(&s->exchange, s->cause) == caller;
}

/*
 * Strangers never hold every session, so they cannot keep a link from rotating. Nor do members, so
 * they cannot keep a newcomer out.
 */
struct hopseal_session *hopseal_session_new(struct hopseal_keymgmt *km,
					    const struct hopseal_exchange *exchange,
					    enum hopseal_cause cause)
{
	enum caller caller = caller_of(exchange, cause);
	struct hopseal_session *chosen = NULL;
	struct hopseal_session *stale = NULL;
	size_t held = 0;
	bool at_limit;

	HOPSEAL_EACH_SESSION(km, s) {
		held += is_called_by(s, caller);
	}
	at_limit = caller != CALLER_US && held == HOPSEAL_SESSIONS - 1;
	HOPSEAL_EACH_SESSION(km, s) {
		if (s->step == HOPSEAL_STEP_FREE) {
			chosen = s;
		} else if (is_stale(km, s) &&
			   (is_called_by(s, caller) || (caller != CALLER_ANYBODY && !at_limit)) &&
			   (stale == NULL || s->flight_at < stale->flight_at)) {
			stale = s;
		}
	}
	if (chosen == NULL || at_limit) {
		chosen = stale;
		if (chosen == NULL) {
			return NULL;
		}
		hopseal_count(km->env, HOPSEAL_REASON_HANDSHAKE_TIMEOUT);
		hopseal_session_end(km, chosen);
	}
	chosen->step = HOPSEAL_STEP_EPHEMERAL;
	chosen->exchange = *exchange;
	chosen->initiator = cause != HOPSEAL_CAUSE_PEER;
	chosen->cause = (uint8_t)cause;
	chosen->started_at = km->env->now;
	chosen->edhoc.method = HOPSEAL_EDHOC_SIGNATURES;
	/* The job that it needs is chosen when the node next runs. */
	(void)hopseal_after(km->env, 0);
	return chosen;
}

int hopseal_session_start(struct hopseal_keymgmt *km, const struct hopseal_addr *peer, bool secured,
			  enum hopseal_cause cause)
{
	const struct hopseal_exchange exchange = {
		.peer = *peer, .id = (uint8_t)hopseal_random(km->env, 256), .secured = secured};

	if (!hopseal_gate_allows(km->env, HOPSEAL_WORK_HANDSHAKE)) {
		hopseal_count(km->env, HOPSEAL_REASON_NO_ENERGY);
		return -EBUSY;
	}
	if (!secured && (!hopseal_guard_has_credit(km, true) ||
			 !hopseal_budget_allows(km->mac, HOPSEAL_FOR_JOINING))) {
		hopseal_count(km->env, HOPSEAL_REASON_RATE_LIMITED);
		return -EBUSY;
	}
	if (hopseal_session_new(km, &exchange, cause) == NULL) {
		hopseal_count(km->env, HOPSEAL_REASON_HANDSHAKE_BUSY);
		return -EBUSY;
	}
	return 0;
}

void hopseal_session_end(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	if (km->computing == s) {
		km->computing = NULL;
	}
	hopseal_wipe(s, sizeof(*s));
}

void hopseal_session_end_all(struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			     const struct hopseal_session *keep, bool secured_only)
{
	HOPSEAL_EACH_SESSION(km, s) {
		if (s != keep && s->step != HOPSEAL_STEP_FREE &&
		    (s->exchange.secured || !secured_only) &&
		    hopseal_addr_equal(&s->exchange.peer, peer)) {
			hopseal_session_end(km, s);
		}
	}
}

static enum hopseal_refusal refusal_for(const struct hopseal_session *s, enum hopseal_reason reason)
{
	if (reason == HOPSEAL_REASON_TABLE_FULL) {
		return HOPSEAL_REFUSAL_FULL;
	}
	/* A message_3 that does not decrypt may answer the message_2 of a session that we lost. */
	if (s->step == HOPSEAL_STEP_WAIT_3 && reason == HOPSEAL_REASON_HANDSHAKE_UNPROVEN) {
		return HOPSEAL_REFUSAL_NO_SESSION;
	}
	return HOPSEAL_REFUSAL_REJECTED;
}

void hopseal_session_fail(struct hopseal_keymgmt *km, struct hopseal_session *s,
			  enum hopseal_reason reason)
{
	struct hopseal_exchange exchange = s->exchange;
	enum hopseal_refusal refusal = refusal_for(s, reason);
	bool initiator = s->initiator;
	const struct hopseal_event event = {.type = HOPSEAL_EVENT_HANDSHAKE_FAILED,
					    .peer = &exchange.peer,
					    .initiator = initiator,
					    .reason = reason};
	/* The peer holds a session open for us, and it was not the one that gave up. */
	bool tell_peer = reason != HOPSEAL_REASON_HANDSHAKE_TIMEOUT &&
			 reason != HOPSEAL_REASON_HANDSHAKE_REFUSED &&
			 (!initiator || hopseal_session_needs_job(s));

	hopseal_session_end(km, s);
	hopseal_count(km->env, reason);
	if (tell_peer && initiator) {
		hopseal_guard_notify(km, &exchange, HOPSEAL_NOTICE_ABORT, hopseal_span_of(NULL, 0));
	} else if (tell_peer) {
		hopseal_guard_refuse(km, &exchange, refusal);
	}
	km->env->emit(km->env, &event, HOPSEAL_NO_LINK);
}

void hopseal_session_send(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	uint64_t first =
		hopseal_deliveries(km, hopseal_exchange_link(km, &s->exchange), RESEND_FIRST);

	s->out.offset = 0;
	s->out.fragment = 0;
	s->resend_at =
		hopseal_after_about(km->env, first << HOPSEAL_MIN(s->resends, RESEND_DOUBLINGS));
}

void hopseal_session_service(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	bool resends = s->step == HOPSEAL_STEP_WAIT_2 || s->step == HOPSEAL_STEP_WAIT_4;

	if (hopseal_due(km->env, s->started_at + SESSION_LIFE) ||
	    (is_waiting_responder(s) && hopseal_due(km->env, wait_ends_at(km, s, WAIT_MAX)))) {
		hopseal_session_fail(km, s, HOPSEAL_REASON_HANDSHAKE_TIMEOUT);
	} else if (resends && hopseal_due(km->env, s->resend_at)) {
		if (s->resends++ < (s->step == HOPSEAL_STEP_WAIT_2 ? RESENDS_OF_1 : RESENDS_OF_3)) {
			hopseal_session_send(km, s);
		} else {
			hopseal_session_fail(km, s, HOPSEAL_REASON_HANDSHAKE_TIMEOUT);
		}
	}
}

bool hopseal_session_next(struct hopseal_keymgmt *km, struct hopseal_session *s,
			  struct hopseal_message *message)
{
	struct hopseal_writer *w;

	/* A sleeper listens throughout a handshake. */
	if (s->out.offset == s->out.len ||
	    !hopseal_mac_is_free(km->mac, hopseal_exchange_link(km, &s->exchange))) {
		return false;
	}
	w = hopseal_fragment_begin(km, message, &s->exchange, HOPSEAL_TRAFFIC_OPEN);
	if (w != NULL) {
		hopseal_flight_put_next(w, &s->out, &s->exchange);
		/* What answers message_4 is a HELLO, which a sleeper gets only by asking. */
		message->expects_answer = s->step == HOPSEAL_STEP_DONE;
		message->more = s->out.offset < s->out.len;
	}
	return w != NULL;
}
