/* SPDX-License-Identifier: Apache-2.0 */

#include "signing.h"

#include <errno.h>

#include "common/util.h"
#include "hex.h"
#include "json.h"

/* Each answer takes four frames, so a round of challenges goes at a pace that the tree can bear. */
#define ROUND_GAP_US 250000U
#define ROUND_OVER   CONFIG_HOPSEAL_ROUTES

static void wake(struct app_signing *signing)
{
	signing->due = 0;
	signing->port.wake(signing->port.ctx);
}

static int send_to(struct app_signing *signing, const struct hopseal_addr *to,
		   const struct hopseal_writer *w)
{
	const struct hopseal_udp udp = {
		.source_port = HOPSEAL_UDP_READINGS,
		.destination_port = HOPSEAL_UDP_READINGS,
		.payload = w->data,
		.len = w->len,
	};

	return w->failed ? -EMSGSIZE : hopseal_node_send_udp(signing->port.node, to, &udp);
}

static int send_challenge(struct app_signing *signing, const struct hopseal_addr *to,
			  const struct app_challenge *challenge)
{
	uint8_t data[4 + APP_CHALLENGE_MAX_SIZE];
	struct hopseal_writer w = hopseal_writer_of(data, sizeof(data));

	app_signed_put_challenge(&w, challenge);
	return send_to(signing, to, &w);
}

void app_signing_init(struct app_signing *signing, const struct hopseal_node_info *self,
		      const struct app_signing_port *port)
{
	*signing = (struct app_signing){
		.port = *port,
		.sink = self->role == HOPSEAL_ROLE_SINK,
		.next = {.boot_id = self->boot_id},
		.round_slot = ROUND_OVER,
	};
	app_schedule_init(&signing->schedule, self);
	/* Out of step with the plain readings, even at the same interval. */
	signing->schedule.random = ~signing->schedule.random;
}

static void sign(struct app_signing *signing)
{
	const struct app_signing_port *port = &signing->port;
	uint8_t payload[HOPSEAL_SIGN_MAX_SIZE];
	struct hopseal_writer w = hopseal_writer_of(payload, sizeof(payload));
	int err = port->temperature(port->ctx, &signing->next.centi_celsius);

	if (err == 0) {
		app_signed_put_payload(&w, &signing->next, &signing->challenge);
		err = hopseal_node_sign(port->node, payload, w.len);
	}
	if (err == 0) {
		signing->in_progress = true;
		signing->next.seq++;
	} else {
		hopseal_node_count(port->node, HOPSEAL_REASON_UNDELIVERABLE);
	}
}

static void poll_sensor(struct app_signing *signing, uint64_t now)
{
	int32_t interval_ms = hopseal_node_get(signing->port.node, HOPSEAL_SETTING_SIGNED_INTERVAL);
	bool answering = signing->answer_owed && now >= signing->answer_at;
	uint32_t count;

	signing->periodic_owed |=
		app_schedule_poll(&signing->schedule, now, (uint32_t)interval_ms, &count);
	if (!signing->in_progress && (signing->periodic_owed || answering)) {
		if (signing->answer_owed) {
			signing->answer_at = now + APP_ANSWER_GAP_US;
		}
		signing->periodic_owed = false;
		signing->answer_owed = false;
		sign(signing);
	}
	signing->due = signing->schedule.due;
	if (signing->answer_owed && !signing->in_progress) {
		signing->due = HOPSEAL_MIN(signing->due, signing->answer_at);
	}
}

/* A full queue holds the round up; any other refusal skips the node. */
static void continue_round(struct app_signing *signing)
{
	struct hopseal_addr to;
	struct hopseal_addr via;

	for (; signing->round_slot < ROUND_OVER; signing->round_slot++) {
		if (hopseal_node_route(signing->port.node, signing->round_slot, &to, &via) == 0) {
			signing->round_slot +=
				send_challenge(signing, &to, &signing->challenge) != -ENOBUFS;
			return;
		}
	}
}

static void poll_sink(struct app_signing *signing, uint64_t now)
{
	if (signing->has_behind) {
		signing->has_behind = false;
		/* If this is refused or lost, the node's next signed reading asks again. */
		(void)send_challenge(signing, &signing->behind, &signing->challenge);
	}
	if (signing->round_slot < ROUND_OVER && now >= signing->round_at) {
		signing->round_at = now + ROUND_GAP_US;
		continue_round(signing);
	}
	signing->due = signing->round_slot < ROUND_OVER ? signing->round_at : HOPSEAL_NEVER;
}

void app_signing_poll(struct app_signing *signing, uint64_t now)
{
	if (signing->sink) {
		poll_sink(signing, now);
	} else {
		poll_sensor(signing, now);
	}
}

void app_signing_event(struct app_signing *signing, const struct hopseal_event *event)
{
	uint8_t data[APP_SIGNED_MAX_SIZE];
	struct hopseal_writer w = hopseal_writer_of(data, sizeof(data));
	struct app_signed reading;

	if (event->type != HOPSEAL_EVENT_SIGNED || !signing->in_progress) {
		return;
	}
	reading.credential =
		hopseal_span_of(event->signature.credential, event->signature.credential_len);
	reading.message = hopseal_span_of(event->signature.message, event->signature.message_len);
	app_signed_put(&w, &reading);
	/* The core counts what its queue refuses. */
	(void)send_to(signing, &hopseal_addr_sink, &w);
	signing->in_progress = false;
	wake(signing);
}

static enum hopseal_reason take_reading(struct app_signing *signing,
					const struct hopseal_addr *from, struct hopseal_span data)
{
	const struct app_challenge *latest = &signing->challenge;
	struct app_console *console = signing->port.console;
	struct app_challenge covered;
	struct app_signed reading;

	if (!app_signed_parse(data, &reading, &covered)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	app_json_begin(console, "signed");
	app_json_addr(console, "from", from);
	app_json_hex(console, "credential", reading.credential.data, reading.credential.len);
	app_json_hex(console, "message", reading.message.data, reading.message.len);
	app_json_end(console);
	if (latest->len > 0 && (covered.len != latest->len ||
				memcmp(covered.bytes, latest->bytes, latest->len) != 0)) {
		signing->behind = *from;
		signing->has_behind = true;
		wake(signing);
	}
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_challenge(struct app_signing *signing, struct hopseal_span data)
{
	bool displaces = signing->answer_owed;
	struct app_challenge challenge;

	if (!app_signed_parse_challenge(data, &challenge)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	signing->challenge = challenge;
	signing->answer_owed = true;
	wake(signing);
	return displaces ? HOPSEAL_REASON_RATE_LIMITED : HOPSEAL_REASON_NONE;
}

enum hopseal_reason app_signing_receive(struct app_signing *signing,
					const struct hopseal_addr *from, const uint8_t *data,
					size_t len)
{
	return signing->sink ? take_reading(signing, from, hopseal_span_of(data, len))
			     : take_challenge(signing, hopseal_span_of(data, len));
}

/* A refused command leaves the latest challenge as it was. */
int app_challenge_command(struct app_commands *commands, char *const arguments[])
{
	struct app_signing *signing = commands->signing;
	struct app_challenge challenge = {0};
	struct hopseal_node_info self;
	struct hopseal_addr to;
	int len = app_hex_decode(arguments[1], challenge.bytes, sizeof(challenge.bytes));
	int err = hopseal_node_info(commands->node, &self);

	if (err != 0 || signing == NULL) {
		return err != 0 ? err : -ENOTSUP;
	}
	if (!signing->sink) {
		return -EPERM;
	}
	if (len < APP_CHALLENGE_MIN_SIZE) {
		return len < 0 ? len : -EINVAL;
	}
	challenge.len = (uint8_t)len;
	if (strcmp(arguments[0], "all") == 0) {
		signing->round_slot = 0;
	} else if (app_hex_address(arguments[0], &to) == 0) {
		err = send_challenge(signing, &to, &challenge);
	} else {
		err = -EINVAL;
	}
	if (err == 0) {
		signing->challenge = challenge;
		wake(signing);
	}
	return err;
}
