/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What a gateway can send to the sink of a running network, and what a member can send once there
 * is a prefix. An input is a list of actions, each a kind, a length of two bytes, and its bytes.
 */

#include "node/node.h"
#include "world.h"

enum action {
	/* Bytes for the port, as they are. */
	RAW,
	/* The body of a frame, which gets the right checksum. */
	FRAME,
	/* Bytes of the stream, which get their frames. */
	STREAM,
	/* A new session. */
	HELLO,
	/* Steps of the network, after each of which the gateway acknowledges all. */
	RUN,
	/* Likewise, with a silent gateway. */
	WAIT,
	/* A compressed packet from the leaf to the sink, or from the sink to the router. */
	UP,
	DOWN,
	/* A control message, likewise. */
	CONTROL_UP,
	CONTROL_DOWN,
	ACTIONS,
};

#define NUMBERS   128
#define STEPS_MAX 2000

#define PREFIX "\xfd\x12\x34\x56\x78\x9a\x00\x01"

static uint8_t next_number;

static struct hopseal_gateway *gateway(void)
{
	return &world_app(WORLD_SINK)->device.services.gateway;
}

static void put_raw(struct hopseal_span bytes)
{
	for (size_t i = 0; i < bytes.len; i++) {
		hopseal_standalone_input(world_app(WORLD_SINK), (char)bytes.data[i]);
	}
}

static void put_text(const char *text)
{
	put_raw(hopseal_span_of((const uint8_t *)text, strlen(text)));
}

static void put_frame(struct hopseal_span body, uint32_t seed)
{
	char text[HOPSEAL_FRAMING_TEXT_SIZE];
	struct hopseal_deframer deframer = {0};

	body.len = HOPSEAL_MIN(body.len, HOPSEAL_FRAMING_BODY_MAX);
	hopseal_framing_encode(text, body, seed);
	for (const char *next = text; *next != '\0'; next++) {
		(void)hopseal_framing_take(&deframer, (uint8_t)*next);
	}
	fuzz_require(fuzz_equal(hopseal_framing_check(hopseal_framing_take(&deframer, '\n'), seed),
				body),
		     "a frame is read as it was written");
	put_text(text);
	put_text("\x1c");
}

static void put_stream(struct hopseal_span bytes)
{
	struct hopseal_reader r = hopseal_reader_of(bytes);

	while (r.left > 0) {
		uint8_t body[HOPSEAL_FRAMING_BODY_MAX] = {next_number++ % NUMBERS};
		size_t len = HOPSEAL_MIN(r.left, HOPSEAL_SEGMENT_MAX);

		hopseal_get(&r, &body[1], len);
		put_frame(hopseal_span_of(body, 1 + len), gateway()->session.token);
	}
}

static void greet(uint8_t identity)
{
	const uint8_t hello[] = {0x81, 1, identity, 0, 0, 0};

	put_text("\rhopseal gateway attach\r");
	put_frame(hopseal_span_of(hello, sizeof(hello)), 0);
	next_number = 0;
}

static void run(size_t steps, bool answering)
{
	const struct hopseal_stream *stream = &gateway()->stream;

	while (steps-- > 0) {
		world_step();
		fuzz_require(stream->used <= sizeof(stream->ring) &&
				     stream->flying <= HOPSEAL_STREAM_WINDOW,
			     "the stream stays within its buffers");
		if (answering && stream->flying > 0) {
			const uint8_t ack[] = {0x80, (stream->first + stream->flying) % NUMBERS, 0,
					       0};

			put_frame(hopseal_span_of(ack, sizeof(ack)), gateway()->session.token);
		}
	}
}

/* As a captured member could, past the checks of hopseal_node_send(). */
static void send_from(enum world_member member, const struct hopseal_addr *to, bool control,
		      struct hopseal_span bytes)
{
	struct hopseal_node *node = &world_app(member)->node;
	const struct hopseal_udp udp = {HOPSEAL_UDP_CONTROL, HOPSEAL_UDP_CONTROL, bytes.data,
					bytes.len};
	uint8_t head[HOPSEAL_UDP_HEADERS_MAX];
	struct hopseal_writer w = hopseal_writer_of(head, sizeof(head));

	if (control) {
		hopseal_lowpan_put_udp(&w, &node->env.addr, to, &udp);
	}
	if (node->running && bytes.len > 0) {
		(void)hopseal_mesh_send(&node->mesh, to, hopseal_written(&w), bytes,
					HOPSEAL_UDP_HEADERS_FULL + bytes.len);
		hopseal_node_timer(node);
	}
}

static void act(enum action action, struct hopseal_span bytes, size_t *steps_left)
{
	const struct hopseal_addr router = world_addr(WORLD_ROUTER);
	uint8_t first = bytes.len > 0 ? bytes.data[0] : 0;
	size_t steps = HOPSEAL_MIN(first, *steps_left);

	if (action == RAW) {
		put_raw(bytes);
	} else if (action == FRAME) {
		put_frame(bytes, gateway()->session.token);
	} else if (action == STREAM) {
		put_stream(bytes);
	} else if (action == HELLO) {
		greet(first);
	} else if (action == RUN || action == WAIT) {
		*steps_left -= steps;
		run(steps, action == RUN);
	} else if (action == UP || action == CONTROL_UP) {
		send_from(WORLD_LEAF, &hopseal_addr_sink, action == CONTROL_UP, bytes);
	} else {
		send_from(WORLD_SINK, &router, action == CONTROL_DOWN, bytes);
	}
}

void fuzz_run(struct hopseal_span input)
{
	struct hopseal_reader r = hopseal_reader_of(input);
	size_t steps_left = STEPS_MAX;

	world_restore();
	greet(0);
	while (r.left > 0 && !r.failed) {
		enum action action = hopseal_get_u8(&r) % ACTIONS;
		size_t len = hopseal_get_le(&r, 2);
		struct hopseal_span bytes = fuzz_copy(hopseal_take(&r, HOPSEAL_MIN(len, r.left)));

		act(action, bytes, &steps_left);
		fuzz_free(bytes);
	}
	run(4, true);
}

static void add(struct hopseal_writer *w, uint8_t kind, const void *bytes, size_t len)
{
	hopseal_put_u8(w, kind);
	hopseal_put_le(w, (uint32_t)len, 2);
	hopseal_put(w, bytes, len);
}

/* The prefix has spread by the time of the action. */
static void seed(enum action action, const void *bytes, size_t len)
{
	static const char prefix[] = "\3\x08\0" PREFIX;
	uint8_t input[1500];
	struct hopseal_writer w = hopseal_writer_of(input, sizeof(input));

	add(&w, STREAM, prefix, sizeof(prefix) - 1);
	add(&w, RUN, "\x80", 1);
	add(&w, (uint8_t)action, bytes, len);
	add(&w, RUN, "\xc0", 1);
	fuzz_seed(hopseal_written(&w));
}

static void seed_message(uint8_t kind, const void *bytes, size_t len)
{
	uint8_t message[HOPSEAL_MESSAGE_HEADER_SIZE + HOPSEAL_MTU + 1];
	struct hopseal_writer w = hopseal_writer_of(message, sizeof(message));

	add(&w, kind, bytes, len);
	seed(STREAM, message, w.len);
}

static void seed_ping(unsigned int member, size_t len)
{
	const struct hopseal_addr to = world_addr(member);
	uint8_t message[HOPSEAL_MTU] = {128};
	uint8_t packet[HOPSEAL_MTU];
	struct hopseal_writer w = hopseal_writer_of(packet, sizeof(packet));
	struct hopseal_writer checksum = hopseal_writer_of(&message[2], 2);
	struct hopseal_headers h = {
		.protocol = 58, .hop_limit = 64, .full_size = 40, .udp = {0, 0, message, len}};

	hopseal_lowpan_address((const uint8_t *)PREFIX, &hopseal_addr_sink, h.source);
	hopseal_lowpan_address((const uint8_t *)PREFIX, &to, h.destination);
	hopseal_put_be(&checksum, hopseal_lowpan_payload_checksum(&h), 2);
	hopseal_lowpan_put_full(&w, &h);
	hopseal_put(&w, message, len);
	seed_message(2, packet, w.len);
}

#define TEXT(text) text, sizeof(text) - 1

void fuzz_make_seeds(void)
{
	static const uint8_t too_long[HOPSEAL_MTU + 1];

	for (unsigned int member = WORLD_SINK; member <= WORLD_MEMBERS; member++) {
		seed_ping(member, 16);
		seed_ping(member, HOPSEAL_MTU - 40);
	}
	seed_message(1, TEXT("hopseal routes"));
	seed_message(1, TEXT("hopseal reboot"));
	seed_message(1, TEXT("hopseal ping gateway 300"));
	seed_message(2, too_long, sizeof(too_long));
	seed(RAW, TEXT("\x1c\x1d\x5c\x01\r\nhopseal status\r"));
	seed(FRAME, TEXT("\x80\x01\x05\x00"));
	seed(FRAME, TEXT("\x83"));
	seed(HELLO, TEXT("\1"));
	seed(WAIT, TEXT("\xff"));
	seed(UP, TEXT("\x7e\x77\xf3\x77\0\0data"));
	seed(DOWN, TEXT("\x7a\x67\x3a\0\1\x80\0\0\0\0\0\0\0"));
	seed(CONTROL_UP, TEXT("\x11\x48\xfd\0\0\0\0\0\0\0\x07"));
	seed(CONTROL_DOWN, TEXT("\x10\x48\xfd\0\0\0\0\0\0\0\x07"));
}

void fuzz_set_up(void)
{
	world_create();
}
