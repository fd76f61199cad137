/* SPDX-License-Identifier: Apache-2.0 */

/* A stranger tries to keep a sleeping router awake, with frames of each kind that it would act on.
 */

#include "dozers.h"

#include "common/cbor.h"
#include "keymgmt/internal.h"
#include "support/wire.h"

#define DURATION MINUTES(20)
/* The budgets hold this long when they are full. */
#define BURSTS   MINUTES(5)

enum forgery {
	LONGEST_FRAMES,
	WAKE_UP_FRAMES,
	ANNOUNCEMENTS,
	HANDSHAKES,
	HINTS,
	SEARCHES,
	OFFERS,
	FORGERIES,
};

struct flood {
	struct story *story;
	struct member *victim;
	struct member *parent;
	struct key_pair ephemeral;
	uint32_t sent;
};

static struct hopseal_frame header_from(const struct flood *flood, const struct hopseal_addr *to)
{
	uint32_t n = flood->sent;

	return (struct hopseal_frame){
		.source = {{0x06, 1, 2, 3, 4, (uint8_t)(n >> 16), (uint8_t)(n >> 8), (uint8_t)n}},
		.destination = *to,
		.pan_id = STORY_PAN_ID,
		.ack_request = hopseal_addr_is_node(to),
		.pending = true,
		.key_index = 1};
}

static struct host_frame wake_up_frame(const struct flood *flood, const struct hopseal_addr *to)
{
	static const uint8_t payload[] = {1, 0, 4};
	const struct hopseal_frame header = header_from(flood, to);
	struct host_frame frame = {0};
	struct hopseal_writer w = hopseal_writer_of(frame.data, sizeof(frame.data));

	assert_int_equal(
		hopseal_frame_seal(&w, &header, NULL, hopseal_span_of(payload, sizeof(payload))),
		0);
	frame.len = w.len;
	return frame;
}

static struct host_frame message_1(const struct flood *flood)
{
	static const uint8_t serial_and_cookie[HOPSEAL_SERIAL_SIZE + HOPSEAL_COOKIE_SIZE];
	static const int32_t suite = HOPSEAL_EDHOC_SUITE;
	static const uint8_t c_i = 0;
	const struct hopseal_frame header = header_from(flood, &flood->victim->addr);
	struct hopseal_edhoc edhoc = {0};
	uint8_t bytes[HOPSEAL_PAYLOAD_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	hopseal_put_u8(&w, HOPSEAL_MESSAGE_1 << 4);
	hopseal_put_u8(&w, (uint8_t)flood->sent);
	hopseal_put(&w, serial_and_cookie, sizeof(serial_and_cookie));
	assert_int_equal(hopseal_edhoc_write_1(&edhoc, &w, &suite, 1, &flood->ephemeral.point[1],
					       hopseal_span_of(&c_i, 1)),
			 0);
	return wire_handshake(&header.source, &header.destination, w.data, w.len);
}

/* The offer is a sleeping router's, is free, and comes with a newer revocation list. */
static struct host_frame beacon(const struct flood *flood, bool offers)
{
	static const uint8_t key[HOPSEAL_KEY_SIZE];
	const int64_t rest[] = {0,         -1, 0, 0, 0, 0, 0, offers ? 9 : 0, HOPSEAL_WAKE_MAX_MS,
				offers - 1};
	struct hopseal_frame header = header_from(flood, &hopseal_addr_broadcast);
	uint8_t bytes[HOPSEAL_PAYLOAD_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	header.level = 2;
	header.source.bytes[7] %= 4;
	header.source.bytes[6] = 0;
	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_BEACON);
	hopseal_cbor_put_int(&w, -20);
	hopseal_cbor_put_bool(&w, true);
	for (size_t i = 0; i < HOPSEAL_COUNT(rest); i++) {
		hopseal_cbor_put_int(&w, rest[i]);
	}
	return wire_udp(header, key, HOPSEAL_UDP_CONTROL, w.data, w.len);
}

static struct host_frame forged(const struct flood *flood, enum forgery forgery)
{
	static const uint8_t hint[] = {HOPSEAL_NOTICE_HINT << 4, 0};
	static const uint8_t zeros[84];
	struct hopseal_frame header = header_from(flood, &flood->victim->addr);

	switch (forgery) {
	case WAKE_UP_FRAMES:
		return wake_up_frame(flood, &flood->victim->addr);
	case ANNOUNCEMENTS:
		return wake_up_frame(flood, &hopseal_addr_broadcast);
	case HANDSHAKES:
		return message_1(flood);
	case HINTS:
		return wire_handshake(&flood->parent->addr, &flood->victim->addr, hint,
				      sizeof(hint));
	case SEARCHES:
	case OFFERS:
		return beacon(flood, forgery == OFFERS);
	default:
		header.level = 6;
		header.source = flood->parent->addr;
		return wire_udp(header, zeros, HOPSEAL_UDP_CONTROL, zeros, sizeof(zeros));
	}
}

static bool listens(void *ctx)
{
	return ((const struct member *)ctx)->node->radio.state == HOST_RADIO_LISTENING;
}

/* Past the last forgery, each frame is of a kind drawn at random. Returns its time on the air. */
static uint64_t inject(struct flood *flood, enum forgery forgery, uint64_t delay)
{
	struct host_frame frame =
		forged(flood, forgery < FORGERIES ? forgery : host_mix(flood->sent) % FORGERIES);

	flood->sent++;
	host_network_inject(flood->story->network, story_now(flood->story) + delay,
			    (struct host_position){0}, &frame);
	return hopseal_air_us(frame.len);
}

/* A hundred frames a second, at random times. */
static void send_blindly(struct flood *flood, enum forgery forgery)
{
	uint64_t delay = host_mix(~flood->sent) % MS(5);

	(void)inject(flood, forgery, delay);
	story_run(flood->story, MS(10));
}

/* A frame at the very end of a window stretches that the most, and also drowns the members'. */
static void send_whenever_it_listens(struct flood *flood, enum forgery forgery)
{
	const uint64_t delay = 2900;

	assert_true(story_run_until(flood->story, listens, flood->victim, SECONDS(1)));
	story_run(flood->story, delay + inject(flood, forgery, delay) + 700);
}

static void run_flood(struct flood *flood, enum forgery forgery,
		      void (*send)(struct flood *flood, enum forgery forgery), uint64_t duration)
{
	for (uint64_t end = story_now(flood->story) + duration; story_now(flood->story) < end;) {
		send(flood, forgery);
	}
}

static void try_forgery(enum forgery forgery, bool aims)
{
	struct story *story = story_new(forgery + 1);
	struct member **m = dozers_chain(story);
	struct flood flood = {
		.story = story, .victim = m[2], .parent = m[1], .ephemeral = story->foreign};
	struct usage start = usage_start(m[2]);
	uint64_t ended;
	double usual;
	double flooded;

	story_run(story, MINUTES(15));
	usual = usage_microamps(m[2], &start);
	if (aims) {
		run_flood(&flood, forgery, send_whenever_it_listens, BURSTS);
	}
	start = usage_start(m[2]);
	run_flood(&flood, forgery, aims ? send_whenever_it_listens : send_blindly, DURATION);
	flooded = usage_microamps(m[2], &start);
	print_message("forgery %d: %.1f uA against %.1f\n", forgery, flooded, usual);
	assert_true(flooded > usual);
	assert_true(flooded <= 3 * usual);

	ended = story_now(story);
	story_run(story, MINUTES(30));
	assert_int_equal(member_missing(m[2], 0, ended) + member_missing(m[3], 0, ended), 0);
	story_free(story);
}

static void no_flood_more_than_triples_the_current(void **state)
{
	for (enum forgery forgery = 0; forgery <= FORGERIES; forgery++) {
		try_forgery(forgery, false);
	}
}

static void a_jammer_that_knows_when_the_router_listens_does_no_better(void **state)
{
	for (enum forgery forgery = 0; forgery <= FORGERIES; forgery++) {
		try_forgery(forgery, true);
	}
}

static void forge_early_ack(void *ctx, struct host_node *sender, const struct host_frame *frame)
{
	const struct member *caller = ctx;
	struct host_header header = host_frame_header(frame);

	if (sender == caller->node && header.wants_ack && is_wake_up_frame(frame)) {
		struct host_frame ack = host_frame_ack(header.sequence, false, 8);

		host_network_inject(caller->story->network,
				    story_now(caller->story) + hopseal_air_us(frame->len) + 192,
				    (struct host_position){0}, &ack);
	}
}

static void a_forged_ack_teaches_no_window(void **state)
{
	struct story *story = *state;
	struct member **m = dozers_chain(story);
	struct hopseal_node *node = member_core(m[2]);
	struct hopseal_aim *aim =
		&node->mac.windows.aims[hopseal_linksec_find(&node->linksec, &m[1]->addr)];
	struct hopseal_aim before = *aim;

	aim->lost = true;
	story->observer = (struct host_observer){.ctx = m[2], .frame = forge_early_ack};
	members_set_loss(m[1], m[2], OUT_OF_RANGE_DB);
	assert_int_equal(pattern_send(m[2], &hopseal_addr_sink, 20), 0);
	story_run(story, SECONDS(1));
	assert_true(node->mac.frames[HOPSEAL_MAC_FRAMES - 1].answered_at != 0);
	assert_int_equal(aim->middle, before.middle);
	assert_int_equal(aim->drift_ppb, before.drift_ppb);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_flood_more_than_triples_the_current),
		cmocka_unit_test(a_jammer_that_knows_when_the_router_listens_does_no_better),
		STORY(a_forged_ack_teaches_no_window),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
