/* SPDX-License-Identifier: Apache-2.0 */

#include "services/signing/signing.h"

#include <errno.h>

#include "common/util.h"
#include "node/node.h"

/* Each answer takes four frames, so a round of challenges goes at a pace that the tree can bear. */
#define ROUND_GAP_US 250000U
#define ROUND_OVER   CONFIG_HOPSEAL_ROUTES

static int send_to(struct hopseal_signing *signing, const struct hopseal_addr *to,
		   const struct hopseal_writer *w)
{
	const struct hopseal_udp udp = {
		.source_port = HOPSEAL_UDP_READINGS,
		.destination_port = HOPSEAL_UDP_READINGS,
		.payload = w->data,
		.len = w->len,
	};

	return w->failed ? -EMSGSIZE : hopseal_node_send_udp(signing->node, to, &udp);
}

static int send_challenge(struct hopseal_signing *signing, const struct hopseal_addr *to,
			  const struct hopseal_challenge *challenge)
{
	uint8_t data[4 + HOPSEAL_CHALLENGE_MAX_SIZE];
	struct hopseal_writer w = hopseal_writer_of(data, sizeof(data));

	hopseal_signed_put_challenge(&w, challenge);
	return send_to(signing, to, &w);
}

static void start(void *state, struct hopseal_device *device, const struct hopseal_node_info *self)
{
	struct hopseal_signing *signing = state;

	signing->device = device;
	signing->node = hopseal_device_lock(device);
	hopseal_device_unlock(device);
	signing->sink = self->role == HOPSEAL_ROLE_SINK;
	signing->next.boot_id = self->boot_id;
	signing->round_slot = ROUND_OVER;
	hopseal_schedule_init(&signing->schedule, self);
	/* Out of step with the plain readings, even at the same interval. */
	signing->schedule.random = ~signing->schedule.random;
}

static void sign(struct hopseal_signing *signing)
{
	uint8_t payload[HOPSEAL_SIGN_MAX_SIZE];
	struct hopseal_writer w = hopseal_writer_of(payload, sizeof(payload));
	int err = hopseal_device_sample(signing->device, &signing->next.centi_celsius);

	if (err == 0) {
		hopseal_signed_put_payload(&w, &signing->next, &signing->challenge);
		err = hopseal_node_sign(signing->node, payload, w.len);
	}
	if (err == 0) {
		signing->in_progress = true;
		signing->next.seq++;
	} else {
		hopseal_node_count(signing->node, HOPSEAL_REASON_UNDELIVERABLE);
	}
}

static uint64_t poll_sensor(struct hopseal_signing *signing, uint64_t now)
{
	int32_t interval_ms = hopseal_node_get(signing->node, HOPSEAL_SETTING_SIGNED_INTERVAL);
	bool answering = signing->answer_owed && now >= signing->answer_at;
	uint32_t count;

	signing->periodic_owed |=
		hopseal_schedule_poll(&signing->schedule, now, (uint32_t)interval_ms, &count);
	if (!signing->in_progress && (signing->periodic_owed || answering)) {
		if (signing->answer_owed) {
			signing->answer_at = now + HOPSEAL_ANSWER_GAP_US;
		}
		signing->periodic_owed = false;
		signing->answer_owed = false;
		sign(signing);
	}
	if (signing->answer_owed && !signing->in_progress) {
		return HOPSEAL_MIN(signing->schedule.due, signing->answer_at);
	}
	return signing->schedule.due;
}

/* A full queue holds the round up; any other refusal skips the node. */
static void continue_round(struct hopseal_signing *signing)
{
	struct hopseal_addr to;
	struct hopseal_addr via;

	for (; signing->round_slot < ROUND_OVER; signing->round_slot++) {
		if (hopseal_node_route(signing->node, signing->round_slot, &to, &via) == 0) {
			signing->round_slot +=
				send_challenge(signing, &to, &signing->challenge) != -ENOBUFS;
			return;
		}
	}
}

static uint64_t poll_sink(struct hopseal_signing *signing, uint64_t now)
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
	return signing->round_slot < ROUND_OVER ? signing->round_at : HOPSEAL_NEVER;
}

static uint64_t poll_either(void *state, uint64_t now)
{
	struct hopseal_signing *signing = state;

	return signing->sink ? poll_sink(signing, now) : poll_sensor(signing, now);
}

static void on_event(void *state, const struct hopseal_event *event)
{
	struct hopseal_signing *signing = state;
	uint8_t data[HOPSEAL_SIGNED_MAX_SIZE];
	struct hopseal_writer w = hopseal_writer_of(data, sizeof(data));
	struct hopseal_signed reading;

	if (event->type != HOPSEAL_EVENT_SIGNED || !signing->in_progress) {
		return;
	}
	reading.credential =
		hopseal_span_of(event->signature.credential, event->signature.credential_len);
	reading.message = hopseal_span_of(event->signature.message, event->signature.message_len);
	hopseal_signed_put(&w, &reading);
	/* The core counts what its queue refuses. */
	(void)send_to(signing, &hopseal_addr_sink, &w);
	signing->in_progress = false;
	hopseal_device_wake(signing->device);
}

static enum hopseal_reason take_reading(struct hopseal_signing *signing,
					const struct hopseal_addr *from, struct hopseal_span data)
{
	const struct hopseal_challenge *latest = &signing->challenge;
	struct hopseal_encoder *out;
	struct hopseal_challenge covered;
	struct hopseal_signed reading;

	if (!hopseal_signed_parse(data, &reading, &covered)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	out = hopseal_print_begin(signing->device, "signed");
	hopseal_encode_addr(out, "from", from);
	hopseal_encode_bytes(out, "credential", reading.credential.data, reading.credential.len);
	hopseal_encode_bytes(out, "message", reading.message.data, reading.message.len);
	hopseal_print_end(signing->device);
	if (latest->len > 0 && (covered.len != latest->len ||
				memcmp(covered.bytes, latest->bytes, latest->len) != 0)) {
		signing->behind = *from;
		signing->has_behind = true;
		hopseal_device_wake(signing->device);
	}
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_challenge(struct hopseal_signing *signing,
					  const struct hopseal_addr *from, struct hopseal_span data)
{
	bool displaces = signing->answer_owed;
	struct hopseal_challenge challenge;

	if (!hopseal_signed_parse_challenge(data, &challenge)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (!hopseal_keymgmt_may_be_sink(&signing->node->keymgmt, from)) {
		return HOPSEAL_REASON_ROLE;
	}
	signing->challenge = challenge;
	signing->answer_owed = true;
	hopseal_device_wake(signing->device);
	return displaces ? HOPSEAL_REASON_RATE_LIMITED : HOPSEAL_REASON_NONE;
}

static bool takes(const void *state, const struct hopseal_udp *udp)
{
	return hopseal_signed_kind(udp->payload, udp->len) != HOPSEAL_SIGNED_OTHER;
}

static enum hopseal_reason receive(void *state, const struct hopseal_addr *from,
				   const struct hopseal_udp *udp)
{
	struct hopseal_signing *signing = state;
	struct hopseal_span data = hopseal_span_of(udp->payload, udp->len);

	return signing->sink ? take_reading(signing, from, data)
			     : take_challenge(signing, from, data);
}

#ifdef CONFIG_HOPSEAL_COMMANDS

/* A refused command leaves the latest challenge as it was. */
static int challenge_command(struct hopseal_request *request)
{
	struct hopseal_signing *signing = request->state;
	char *const *arguments = request->arguments;
	struct hopseal_challenge challenge = {0};
	struct hopseal_node_info self;
	struct hopseal_addr to;
	int len = hopseal_parse_hex(arguments[1], challenge.bytes, sizeof(challenge.bytes));
	int err = hopseal_node_info(request->node, &self);

	if (err != 0) {
		return err;
	}
	if (!signing->sink) {
		return -EPERM;
	}
	if (len < HOPSEAL_CHALLENGE_MIN_SIZE) {
		return len < 0 ? len : -EINVAL;
	}
	challenge.len = (uint8_t)len;
	if (strcmp(arguments[0], "all") == 0) {
		signing->round_slot = 0;
	} else if (hopseal_parse_addr(arguments[0], &to) == 0) {
		err = send_challenge(signing, &to, &challenge);
	} else {
		err = -EINVAL;
	}
	if (err == 0) {
		signing->challenge = challenge;
		hopseal_device_wake(signing->device);
	}
	return err;
}

static const struct hopseal_command command = {
	{"challenge", NULL}, "EUI64|all HEX", "Ask for signed readings", challenge_command};

#endif /* CONFIG_HOPSEAL_COMMANDS */

/* With no key to sign with and no command to give a challenge, all that is left is to print. */
#if defined(CONFIG_HOPSEAL_SIGNING) || defined(CONFIG_HOPSEAL_COMMANDS)
#define SENDS true
#else
#define SENDS false
#endif

const struct hopseal_component hopseal_signing_component = {
	.start = start,
	.poll = SENDS ? poll_either : NULL,
	.event = SENDS ? on_event : NULL,
	.port = HOPSEAL_UDP_READINGS,
	.takes = takes,
	.receive = receive,
#ifdef CONFIG_HOPSEAL_COMMANDS
	.commands = &command,
	.command_count = 1,
#endif
};
