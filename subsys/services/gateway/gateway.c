/* SPDX-License-Identifier: Apache-2.0 */

/* Whether the port is a console or a link, and the sessions on that link. */

#include "services/gateway/internal.h"

#include <errno.h>

#define VERSION 1

#define HELLO   0x81
#define WELCOME 0x82
#define BYE     0x83

/* The console comes back when a gateway has said nothing for this long. */
#define SILENCE_MAX HOPSEAL_SECONDS(5)

static void wake_port(struct hopseal_gateway *gateway)
{
	gateway->device->ops->printed(gateway->device->ctx);
}

static void answer_ended(void *ctx, bool kept)
{
	struct hopseal_gateway *gateway = ctx;

	if (!kept) {
		gateway->session.answer_cut = true;
		hopseal_node_count(gateway->device->node, HOPSEAL_REASON_CONSOLE_OVERRUN);
	}
}

static void end_session(struct hopseal_gateway *gateway)
{
	hopseal_wipe(&gateway->session, sizeof(gateway->session));
	hopseal_stream_reset(&gateway->stream);
	hopseal_json_init(&gateway->answers, gateway->answer_text, sizeof(gateway->answer_text),
			  answer_ended, gateway);
}

static void detach(struct hopseal_gateway *gateway)
{
	end_session(gateway);
	gateway->attached = false;
	wake_port(gateway);
}

/* The token seeds every checksum, so a frame of another session counts as damaged. */
static void greet(struct hopseal_gateway *gateway, uint32_t identity)
{
	struct hopseal_gateway_session *session = &gateway->session;

	if (!session->open || session->identity != identity) {
		end_session(gateway);
		session->open = true;
		session->identity = identity;
		session->token = identity ^ (gateway->device->node->boot_id + ++gateway->sessions);
	}
	session->welcome_owed = true;
}

/* Every version begins its HELLO alike, and is answered with ours. */
static bool take_hello(struct hopseal_gateway *gateway, struct hopseal_span body)
{
	struct hopseal_reader r = hopseal_reader_of(body);
	uint32_t identity;

	hopseal_require(&r, hopseal_get_u8(&r) == HELLO);
	hopseal_require(&r, hopseal_get_u8(&r) >= VERSION);
	identity = hopseal_get_le(&r, sizeof(identity));
	if (!r.failed) {
		greet(gateway, identity);
	}
	return !r.failed;
}

static void take_frame(struct hopseal_gateway *gateway, struct hopseal_span frame)
{
	struct hopseal_span body = hopseal_framing_check(frame, gateway->session.token);
	uint64_t now = hopseal_gateway_now(gateway);

	if (gateway->session.open && body.len > 0 && body.data[0] != HELLO) {
		if (body.data[0] == BYE) {
			detach(gateway);
			return;
		}
		hopseal_stream_take(&gateway->stream, body, now);
	} else if (!take_hello(gateway, hopseal_framing_check(frame, 0))) {
		gateway->damaged_frames += gateway->session.open;
		return;
	}
	gateway->heard_at = now;
	hopseal_device_wake(gateway->device);
}

void hopseal_gateway_input(struct hopseal_gateway *gateway, uint8_t byte)
{
	struct hopseal_span frame = hopseal_framing_take(&gateway->deframer, byte);

	if (gateway->attached && frame.len > 0) {
		take_frame(gateway, frame);
	}
}

static void put_welcome(struct hopseal_gateway *gateway, struct hopseal_writer *w)
{
	const struct hopseal_node *node = gateway->device->node;

	hopseal_put_u8(w, WELCOME);
	hopseal_put_u8(w, VERSION);
	hopseal_put_le(w, gateway->session.identity, 4);
	hopseal_put_le(w, gateway->session.token, 4);
	hopseal_put_le(w, node->boot_id, 4);
	hopseal_put(w, node->env.addr.bytes, sizeof(node->env.addr.bytes));
}

static void make_frame(struct hopseal_gateway *gateway)
{
	uint8_t body[HOPSEAL_FRAMING_BODY_MAX];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));
	uint32_t seed = 0;

	if (gateway->session.welcome_owed) {
		gateway->session.welcome_owed = false;
		put_welcome(gateway, &w);
	} else {
		/* The directions differ, so that a port that echoes does no harm. */
		seed = ~gateway->session.token;
		hopseal_gateway_fill(gateway);
		hopseal_stream_next(&gateway->stream, &w, hopseal_gateway_now(gateway));
	}
	if (w.len > 0) {
		hopseal_framing_encode(gateway->frame, hopseal_written(&w), seed);
	}
	hopseal_wipe(body, w.len);
}

const char *hopseal_gateway_frame(struct hopseal_gateway *gateway)
{
	if (gateway->frame[0] == '\0' && gateway->session.open) {
		make_frame(gateway);
	}
	return gateway->frame[0] != '\0' ? gateway->frame : NULL;
}

void hopseal_gateway_frame_sent(struct hopseal_gateway *gateway)
{
	hopseal_wipe(gateway->frame, sizeof(gateway->frame));
	/* The deadlines have moved, and a command may have room for its next step. */
	hopseal_device_wake(gateway->device);
}

static uint64_t poll_link(struct hopseal_gateway *gateway, uint64_t now)
{
	uint64_t due = gateway->heard_at + SILENCE_MAX;
	uint64_t stream_due;
	uint64_t serve_due;

	if (now >= due) {
		detach(gateway);
		return HOPSEAL_NEVER;
	}
	if (!gateway->session.open) {
		return due;
	}
	serve_due = hopseal_gateway_serve(gateway, now);
	wake_port(gateway);
	/* If that deadline has passed, the port has a frame to print, and wakes us after it. */
	stream_due = hopseal_stream_deadline(&gateway->stream);
	due = HOPSEAL_MIN(due, serve_due);
	return stream_due > now ? HOPSEAL_MIN(due, stream_due) : due;
}

static uint64_t poll(void *state, uint64_t now)
{
	struct hopseal_gateway *gateway = state;
	struct hopseal_device *device = gateway->device;
	uint64_t due = gateway->attached ? poll_link(gateway, now) : HOPSEAL_NEVER;

	if (gateway->has_prefix) {
		uint64_t spread_due = hopseal_spread_poll(&gateway->spread, device->node, now);

		due = HOPSEAL_MIN(due, spread_due);
	}
	if (now >= gateway->reboot_at) {
		gateway->reboot_at = HOPSEAL_NEVER;
		device->ops->reboot(device->ctx);
	}
	return HOPSEAL_MIN(due, gateway->reboot_at);
}

static void start(void *state, struct hopseal_device *device, const struct hopseal_node_info *self)
{
	struct hopseal_gateway *gateway = state;

	gateway->device = device;
	gateway->sink = self->role == HOPSEAL_ROLE_SINK;
	gateway->reboot_at = HOPSEAL_NEVER;
}

static void event(void *state, const struct hopseal_event *event)
{
	struct hopseal_gateway *gateway = state;

	if (event->type == HOPSEAL_EVENT_STATUS) {
		hopseal_spread_status(&gateway->spread, gateway->device->node, event,
				      hopseal_gateway_now(gateway));
	}
}

static int attach_command(struct hopseal_request *request)
{
	struct hopseal_gateway *gateway = request->state;

	if (!gateway->device->running) {
		return -ENETDOWN;
	}
	if (!gateway->sink) {
		return -EPERM;
	}
	gateway->attached = true;
	gateway->heard_at = hopseal_gateway_now(gateway);
	wake_port(gateway);
	return 0;
}

static int status_command(struct hopseal_request *request)
{
	const struct hopseal_gateway *gateway = request->state;

	hopseal_encode_begin(request->out, "gateway");
	hopseal_encode_bool(request->out, "attached", gateway->session.open);
	hopseal_encode_uint(request->out, "sessions", gateway->sessions);
	hopseal_encode_uint(request->out, "damaged_frames", gateway->damaged_frames);
	hopseal_encode_end(request->out);
	return 0;
}

static const struct hopseal_command commands[] = {
	{{"gateway", "attach"}, NULL, "Give this port to a gateway", attach_command},
	{{"gateway", "status"}, NULL, "Print how the gateway's link has fared", status_command},
};

const struct hopseal_component hopseal_gateway_component = {
	.start = start,
	.poll = poll,
	.event = event,
	.commands = commands,
	.command_count = HOPSEAL_COUNT(commands),
};
