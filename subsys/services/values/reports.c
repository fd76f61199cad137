/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Gets every sample to the gateway.
 *
 * An answer costs a sleeper as much as a report, so most reports want none. Now and then one asks,
 * and the gateway says which numbers it has stored. What was sent before that question and is not
 * among them becomes backlog, which follows the new samples at the pace that the gateway gives.
 */

#include "services/values/internal.h"

#include "common/cbor.h"
#include "energy/gate.h"

#define VERSION 1

/* A report asks after so many others, or this long after the last answer. */
#define ASK_EVERY     8
#define ASK_FROM      HOPSEAL_SECONDS(600)
/* With nothing to report, a question goes by itself, so the gateway knows that we are there. */
#define ASK_BY        HOPSEAL_SECONDS(900)
#define ASK_SOON      HOPSEAL_SECONDS(10)
#define FIRST_WAIT    HOPSEAL_SECONDS(10)
#define DOUBLINGS     6
/* After so many unanswered tries the gateway counts as away, and only questions go. */
#define TRIES_AWAY    3
/* The backlog waits once so many messages are unconfirmed. */
#define AHEAD_MAX     24
#define PACE_LEAST_MS 100
#define PACE_MOST_MS  3600000

/* The newest samples go first: those from so many ticks before the last, up to a number. */
#define NEWEST_TICKS 20
#define NEWEST_MAX   CONFIG_HOPSEAL_VALUES_MAX

/* New samples wait while the queue is this long, and the backlog while it is a quarter of that. */
#define QUEUED_MAX  (CONFIG_HOPSEAL_QUEUE_FRAMES / 2)
#define QUEUE_RETRY HOPSEAL_SECONDS(2)

/* Compressed IPv6 and UDP, CoAP's header with a token, the OSCORE option, the marker and the tag.
 */
#define OVERHEAD      (6 + 5 + 5 + 1 + HOPSEAL_OSCORE_TAG_SIZE)
#define PLAINTEXT_MAX 80

/* RFC 7967: no answer that tells of success. */
static const uint8_t no_success[] = {2};

bool hopseal_reports_are_answered(const struct hopseal_values *values)
{
	return values->reporting.tries <= TRIES_AWAY;
}

void hopseal_reports_restart(struct hopseal_values *values)
{
	struct hopseal_samples *samples = &values->samples;

	values->reporting = (struct hopseal_reporting){.fresh = samples->oldest};
	hopseal_samples_mark(samples, samples->oldest, HOPSEAL_SAMPLES, HOPSEAL_FATE_UNSENT);
}

static void begin_request(struct hopseal_writer *w, struct hopseal_span path, bool asks)
{
	uint16_t last = 0;

	hopseal_put_u8(w, HOPSEAL_COAP_POST);
	hopseal_coap_put_option(w, &last, HOPSEAL_COAP_URI_PATH, path);
	if (!asks) {
		hopseal_coap_put_option(w, &last, HOPSEAL_COAP_NO_RESPONSE,
					hopseal_span_of(no_success, sizeof(no_success)));
	}
	hopseal_coap_put_marker(w);
}

/* The token is the low byte of the request's number, so an answer needs no table. */
static int seal_and_send(struct hopseal_values *values, struct hopseal_writer *plaintext)
{
	const uint8_t token = (uint8_t)values->session.oscore.sender.sequence;
	uint8_t buffer[PLAINTEXT_MAX + OVERHEAD];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	int err;

	hopseal_coap_put_header(&w, HOPSEAL_COAP_POST, values->message_id++,
				hopseal_span_of(&token, sizeof(token)));
	err = hopseal_oscore_seal_request(&values->session.oscore, &w, 0,
					  hopseal_written(plaintext));
	hopseal_wipe(plaintext->data, plaintext->size);
	return err != 0 ? err : hopseal_values_send(values, &w);
}

/* The last request was a question. A routine answer can wait for a sleeper's next poll. */
static void note_question(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_reporting *r = &values->reporting;
	bool hurries = r->tries <= TRIES_AWAY && (r->tries > 0 || !r->greeted);
	uint64_t wait = FIRST_WAIT << r->tries;

	if (r->tries == 0) {
		r->question = values->session.oscore.sender.sequence - 1;
		r->since_question = 0;
		hopseal_samples_turn(&values->samples, HOPSEAL_FATE_SENT, HOPSEAL_FATE_ASKED);
	}
	r->tries += r->tries < DOUBLINGS;
	r->retry_at = hopseal_values_after(values, now, wait) +
		      (hurries ? 0 : hopseal_mac_own_sleep(&values->node->mac));
	if (hurries) {
		hopseal_service_expect(values->node, true);
	}
}

static void greet(struct hopseal_values *values, uint64_t now)
{
	const struct hopseal_samples *samples = &values->samples;
	uint32_t ticks = hopseal_values_ticks(values, now);
	uint8_t buffer[PLAINTEXT_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	begin_request(&w, HOPSEAL_COAP_TEXT("h"), true);
	hopseal_cbor_put_array(&w, 7);
	hopseal_cbor_put_int(&w, VERSION);
	hopseal_cbor_put_int(&w, values->node->boot_id);
	hopseal_cbor_put_int(&w, ticks);
	hopseal_cbor_put_int(&w, values->reporting.told_count);
	hopseal_cbor_put_bytes(&w, values->table.name, sizeof(values->table.name));
	hopseal_cbor_put_int(&w, values->reporting.told_poll_ms);
	hopseal_cbor_put_int(&w,
			     samples->oldest == samples->next
				     ? 0
				     : ticks - hopseal_samples_get(samples, samples->oldest).taken);
	/* One that finds no room goes again like one that was lost. */
	(void)seal_and_send(values, &w);
	note_question(values, now);
}

static bool add_sample(struct hopseal_values *values, struct hopseal_senml_pack *pack)
{
	struct hopseal_sample sample =
		hopseal_samples_get(&values->samples, pack->first + pack->count);
	const struct hopseal_value *value = values->table.entries[sample.index].value;
	const struct hopseal_senml_record record = {.index = sample.index,
						    .is_bool = value->type == HOPSEAL_VALUE_BOOL,
						    .mantissa = sample.value,
						    .decimals = (int8_t)value->decimals};

	return sample.fate == HOPSEAL_FATE_UNSENT && hopseal_senml_add(pack, &record, sample.taken);
}

/* Sends as many of the unsent samples from `first` up to `end` as one frame holds, and says how
 * many. */
static uint32_t report(struct hopseal_values *values, uint32_t first, uint32_t end, bool asks,
		       uint64_t now)
{
	struct hopseal_reporting *r = &values->reporting;
	size_t room = hopseal_piece_room(&values->node->mesh, &hopseal_addr_sink) - OVERHEAD;
	uint8_t buffer[PLAINTEXT_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_senml_pack pack = {
		.w = &w, .clock = hopseal_values_ticks(values, now), .first = first};
	int err;

	/* A clock that is a tick behind does no harm, and saves the samples' age. */
	if (first != end &&
	    pack.clock - hopseal_samples_get(&values->samples, end - 1).taken == 1) {
		pack.clock--;
	}
	asks |= r->tries == 0 && (r->since_question >= ASK_EVERY - 1 || now >= r->ask_from);
	begin_request(&w, HOPSEAL_COAP_TEXT("v"), asks);
	while (first + pack.count != end && add_sample(values, &pack)) {
		w.size = HOPSEAL_CLAMP(room, w.len, sizeof(buffer));
	}
	hopseal_senml_end(&pack);
	err = seal_and_send(values, &w);
	if (err == 0) {
		hopseal_samples_mark(&values->samples, first, pack.count, HOPSEAL_FATE_SENT);
		r->since_question += r->since_question < UINT8_MAX;
	}
	if (asks) {
		note_question(values, now);
	}
	return err == 0 ? pack.count : 0;
}

/* New samples that have had to wait make way for the newest. */
static void skip_to_newest(struct hopseal_values *values)
{
	const struct hopseal_samples *samples = &values->samples;
	struct hopseal_reporting *r = &values->reporting;
	uint32_t first = samples->next;

	while (first > HOPSEAL_MAX(r->fresh, samples->oldest) &&
	       samples->next - first < NEWEST_MAX &&
	       hopseal_samples_get(samples, first - 1).taken + NEWEST_TICKS >=
		       hopseal_samples_get(samples, samples->next - 1).taken) {
		first--;
	}
	r->has_backlog |= first != r->fresh;
	r->fresh = first;
}

static uint64_t send_fresh(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_reporting *r = &values->reporting;

	if (r->fresh == values->samples.next) {
		return HOPSEAL_NEVER;
	}
	if (now < values->gather_until) {
		return values->gather_until;
	}
	skip_to_newest(values);
	while (r->fresh != values->samples.next) {
		uint32_t sent = 1;

		/* After a new handshake, the gateway may have stored some already. */
		if (hopseal_samples_get(&values->samples, r->fresh).fate == HOPSEAL_FATE_UNSENT) {
			sent = hopseal_mesh_queued(&values->node->mesh) < QUEUED_MAX
				       ? report(values, r->fresh, values->samples.next, false, now)
				       : 0;
		}
		if (sent == 0) {
			return now + QUEUE_RETRY;
		}
		r->fresh += sent;
	}
	return HOPSEAL_NEVER;
}

static uint64_t send_backlog(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_reporting *r = &values->reporting;
	uint32_t first;

	if (!r->has_backlog || r->since_question >= AHEAD_MAX) {
		return HOPSEAL_NEVER;
	}
	if (now < r->backlog_at) {
		return r->backlog_at;
	}
	first = hopseal_samples_first_unsent(&values->samples);
	r->backlog_at = hopseal_values_after(values, now, HOPSEAL_MS(r->pace_ms) * 4 / 5);
	if (first >= r->fresh) {
		r->has_backlog = false;
		return HOPSEAL_NEVER;
	}
	if (hopseal_mesh_queued(&values->node->mesh) < QUEUED_MAX / 4 &&
	    hopseal_gate_allows(&values->node->env, HOPSEAL_WORK_SIGNATURE)) {
		(void)report(values, first, r->fresh, false, now);
		r->ask_by = HOPSEAL_MIN(r->backlog_at + ASK_SOON, r->ask_from);
	} else {
		r->backlog_at += QUEUE_RETRY;
	}
	return r->backlog_at;
}

static uint64_t question_due(const struct hopseal_reporting *r)
{
	return r->tries > 0 ? r->retry_at : r->ask_by;
}

uint64_t hopseal_reports_poll(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_reporting *r = &values->reporting;
	uint32_t poll_ms = (uint32_t)(hopseal_mac_own_sleep(&values->node->mac) / 1000);
	uint64_t due = HOPSEAL_NEVER;

	if (!values->session.up) {
		return HOPSEAL_NEVER;
	}
	if (r->told_count != values->table.count || r->told_poll_ms != poll_ms) {
		r->told_count = values->table.count;
		r->told_poll_ms = poll_ms;
		r->greeted = false;
		r->tries = 0;
		r->ask_by = 0;
	}
	if (!hopseal_values_has_way(values)) {
		return HOPSEAL_NEVER;
	}
	if (r->greeted && hopseal_reports_are_answered(values)) {
		uint64_t fresh_at = send_fresh(values, now);
		uint64_t backlog_at = send_backlog(values, now);

		due = HOPSEAL_MIN(fresh_at, backlog_at);
	}
	if (now >= question_due(r) && r->greeted) {
		(void)report(values, values->samples.next, values->samples.next, true, now);
	} else if (now >= question_due(r)) {
		greet(values, now);
	}
	return HOPSEAL_MIN(due, question_due(r));
}

void hopseal_reports_doubt(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_reporting *r = &values->reporting;
	uint64_t soon = hopseal_values_after(values, now, ASK_SOON / 2);

	r->ask_from = now;
	r->ask_by = HOPSEAL_MIN(r->ask_by, soon);
	r->retry_at = HOPSEAL_MIN(r->retry_at, soon);
	r->tries = HOPSEAL_MIN(r->tries, TRIES_AWAY + 1);
}

/* The answer is the pace, and then runs of stored numbers. It is checked whole before it is used.
 */
static bool take_stored(struct hopseal_values *values, struct hopseal_span payload, bool applies)
{
	struct hopseal_reader r = hopseal_reader_of(payload);
	size_t items = hopseal_cbor_get_array(&r);
	uint32_t pace_ms = hopseal_cbor_get_uint(&r, PACE_MOST_MS);

	hopseal_require(&r, items % 2 == 1);
	for (size_t i = 0; i < items / 2; i++) {
		uint32_t first = hopseal_cbor_get_uint(&r, UINT32_MAX);
		uint32_t count = hopseal_cbor_get_uint(&r, UINT32_MAX);

		hopseal_samples_mark(&values->samples, first, applies ? count : 0,
				     HOPSEAL_FATE_STORED);
	}
	if (applies) {
		values->reporting.pace_ms = HOPSEAL_MAX(pace_ms, PACE_LEAST_MS);
	}
	return hopseal_reader_done(&r);
}

static void close_question(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_reporting *r = &values->reporting;

	hopseal_samples_turn(&values->samples, HOPSEAL_FATE_ASKED, HOPSEAL_FATE_UNSENT);
	r->has_backlog = hopseal_samples_first_unsent(&values->samples) < r->fresh;
	/* Those that went while the gateway was away are in doubt too. */
	r->ask_from = now + (r->tries > 1 ? 0 : ASK_FROM);
	r->ask_by = now + (r->since_question > 0 && r->greeted ? ASK_SOON : ASK_BY);
	r->greeted = true;
	r->tries = 0;
	hopseal_service_expect(values->node, false);
}

enum hopseal_reason hopseal_reports_take(struct hopseal_values *values,
					 struct hopseal_coap *response,
					 struct hopseal_writer *plaintext)
{
	struct hopseal_reporting *r = &values->reporting;
	uint64_t sent = values->session.oscore.sender.sequence;
	uint64_t behind;
	uint64_t request;
	int err;

	if (response->token.len != 1) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	behind = (uint8_t)(sent - 1 - response->token.data[0]);
	if (behind >= sent - r->answered) {
		return HOPSEAL_REASON_SEAL_BROKEN;
	}
	request = sent - 1 - behind;
	err = hopseal_oscore_open_response(&values->session.oscore, response, plaintext, request);
	if (err != 0) {
		return hopseal_values_refusal(err);
	}
	if (!take_stored(values, response->payload, false)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	r->answered = request + 1;
	(void)take_stored(values, response->payload, true);
	if (r->tries > 0 && request >= r->question) {
		close_question(values, hopseal_values_now(values));
	} else if (response->code != HOPSEAL_COAP_CHANGED) {
		/* The gateway has seen a gap in the numbers. */
		hopseal_reports_doubt(values, hopseal_values_now(values));
	}
	return HOPSEAL_REASON_NONE;
}
