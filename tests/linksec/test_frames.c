/* SPDX-License-Identifier: Apache-2.0 */

/* The bytes of a secured frame, and the checks that one must pass. */

#include "support/wire.h"

#define PORT 5683

static const uint8_t text[] = "in plain view";

/*
 * Computed with the AESCCM of Python's cryptography package from IEEE 802.15.4-2006, section 7.6.3:
 * the key c0..cf, and the nonce 0011223344556677 01020304 followed by the level.
 */
static const char header[] = "69dc2a5348f0eeddccbbaa99887766554433221100";
static const char *const rest[] = {
	[1] = "090403020107486f707365616c679b69cc",
	[2] = "0a0403020107486f707365616cc5cdccefacf729a1",
	[3] = "0b0403020107486f707365616c6bc150065259253628fdac5a500f2cad",
	[5] = "0d0403020107a2710cd4a1bf90fa25d424",
	[6] = "0e040302010760810c403ea64c15c13e7362c1b863",
	[7] = "0f04030201071d3e62de8448d5b09fb821905ac06978c519634f8c4972",
};

static void frames_match_an_independent_computation_at_every_level(void **state)
{
	struct hopseal_frame frame = {
		.source = {{0x00, 0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77}},
		.destination = {{0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xf0}},
		.pan_id = 0x4853,
		.sequence = 0x2a,
		.ack_request = true,
		.key_index = 7,
		.counter = 0x01020304,
	};
	uint8_t key[HOPSEAL_KEY_SIZE];

	for (size_t i = 0; i < sizeof(key); i++) {
		key[i] = (uint8_t)(0xc0 + i);
	}
	for (frame.level = 1; frame.level < COUNT_OF(rest); frame.level++) {
		uint8_t bytes[HOPSEAL_FRAME_MAX];
		char hex[2 * sizeof(bytes) + 1] = {0};
		struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

		if (rest[frame.level] == NULL) {
			continue;
		}
		assert_int_equal(hopseal_frame_seal(&w, &frame, key,
						    hopseal_span_of((const uint8_t *)"Hopseal", 7)),
				 0);
		for (size_t i = 0; i < 2 * w.len; i++) {
			hex[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 == 0 ? 4 : 0) & 0xf];
		}
		assert_memory_equal(hex, header, strlen(header));
		assert_string_equal(&hex[strlen(header)], rest[frame.level]);
	}
}

static bool shows(const struct host_frame *frame, const uint8_t *bytes, size_t len)
{
	for (size_t at = 0; at + len <= frame->len; at++) {
		if (memcmp(&frame->data[at], bytes, len) == 0) {
			return true;
		}
	}
	return false;
}

static void check_level_on_the_air(const struct tape *tape, uint8_t level)
{
	bool text_shown = false;

	for (size_t i = 0; i < tape->count; i++) {
		const struct taped_frame *taped = &tape->frames[i];
		const struct wire wire = wire_read(taped->sender, &taped->frame);
		const struct key_log *log = &taped->sender->keys;

		text_shown |= shows(&taped->frame, text, sizeof(text));
		for (size_t k = 0; k < log->count; k++) {
			assert_false(shows(&taped->frame, log->keys[k].bytes, HOPSEAL_KEY_SIZE));
		}
		if (wire.kind == WIRE_DATA) {
			assert_int_equal(wire.opened.level, level);
		} else if (wire.header.audience == HOST_FOR_ALL) {
			assert_int_equal(wire.opened.level, level & 3);
		} else if (wire.kind == WIRE_CONTROL || wire.header.secured) {
			assert_int_equal(wire.opened.level, level | 4);
		}
	}
	assert_int_equal(text_shown, level < 4);
}

static void each_level_carries_data_and_rotates_and_never_shows_a_key(void **state)
{
	for (uint8_t level = 1; level <= 7; level += level == 3 ? 2 : 1) {
		struct story *story = story_new(1);
		struct pair pair;
		struct tape tape;

		story_set(story, HOPSEAL_SETTING_SECURITY_LEVEL, level);
		story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
		story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 2000);
		story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 5000);
		tape_start(&tape, story);
		pair = story_add_joined_pair(story);
		assert_int_equal(member_send(pair.sink, &pair.router->addr, text, sizeof(text)), 0);

		const struct blob list = story_revocations(story, NULL, 0);

		assert_int_equal(hopseal_node_revoke(member_core(pair.sink), list.data, list.len),
				 0);
		story_run(story, SECONDS(8));
		assert_int_equal(pair.router->datagrams, 1);
		assert_int_equal(member_missing(pair.router, 0, SECONDS(7)), 0);
		assert_int_equal(pair.router->events[HOPSEAL_EVENT_LINK_REKEYED], 1);
		assert_int_equal(pair.router->events[HOPSEAL_EVENT_REVOCATION], 1);
		check_level_on_the_air(&tape, level);
		tape_free(&tape);
		story_free(story);
	}
}

/* Level 4 has no MIC, so its frame is one of level 5 with the level changed. */
static struct host_frame frame_at(struct pair pair, uint8_t level)
{
	struct host_frame frame =
		wire_from(pair.router, pair.sink, level == 4 ? 5 : level, PORT, text, sizeof(text));

	if (level == 4) {
		frame.data[host_frame_header(&frame).len]--;
	}
	return frame;
}

static void a_shorter_mic_or_missing_encryption_is_refused_even_under_the_right_key(void **state)
{
	/* For each level that is set, a bit for each that is accepted. */
	static const uint8_t accepted[] = {
		[1] = 0xee, [2] = 0xcc, [3] = 0x88, [5] = 0xe0, [6] = 0xc0, [7] = 0x80};

	for (uint8_t set = 1; set <= 7; set += set == 3 ? 2 : 1) {
		struct story *story = story_new(1);
		struct pair pair;

		story_set(story, HOPSEAL_SETTING_SECURITY_LEVEL, set);
		pair = story_add_joined_pair(story);
		for (uint8_t level = 0; level <= 7; level++) {
			const struct host_frame frame = frame_at(pair, level);
			enum hopseal_reason reason = level == 0 ? HOPSEAL_REASON_UNSECURED
								: HOPSEAL_REASON_LEVEL_TOO_LOW;
			uint32_t refusals = member_counter(pair.sink, reason);
			size_t datagrams = pair.sink->datagrams;
			bool passes = (accepted[set] >> level & 1) != 0;

			member_hear(pair.sink, &frame);
			assert_int_equal(pair.sink->datagrams - datagrams, passes);
			assert_int_equal(member_counter(pair.sink, reason) - refusals, !passes);
		}
		story_free(story);
	}
}

static void a_control_message_that_is_not_encrypted_is_refused(void **state)
{
	static const uint8_t update[] = {HOPSEAL_CONTROL_UPDATE};
	struct host_frame frame;
	struct pair pair;

	story_set(*state, HOPSEAL_SETTING_SECURITY_LEVEL, 2);
	pair = story_add_joined_pair(*state);
	frame = wire_from(pair.router, pair.sink, 2, HOPSEAL_UDP_CONTROL, update, sizeof(update));
	member_hear(pair.sink, &frame);
	assert_int_equal(member_counter(pair.sink, HOPSEAL_REASON_LEVEL_TOO_LOW), 1);
	assert_int_equal(member_rotations(pair.sink), 0);
	frame = wire_from(pair.router, pair.sink, 6, HOPSEAL_UDP_CONTROL, update, sizeof(update));
	member_hear(pair.sink, &frame);
	assert_int_equal(member_rotations(pair.sink), 1);
}

static uint32_t refusals_of(const struct member *member)
{
	uint32_t total = 0;

	for (enum hopseal_reason reason = 0; reason < HOPSEAL_REASON_COUNT; reason++) {
		total += member_counter(member, reason);
	}
	return total;
}

static void a_frame_with_any_bit_flipped_or_cut_short_is_counted_and_changes_nothing(void **state)
{
	static const enum hopseal_reason reasons[] = {
		HOPSEAL_REASON_FRAME_MALFORMED, HOPSEAL_REASON_FRAME_MISADDRESSED,
		HOPSEAL_REASON_UNSECURED,       HOPSEAL_REASON_LEVEL_TOO_LOW,
		HOPSEAL_REASON_UNKNOWN_KEY,     HOPSEAL_REASON_BAD_MIC,
	};
	struct pair pair = story_add_joined_pair(*state);
	const struct host_frame good = frame_at(pair, 6);
	const struct hopseal_linksec_link before = *member_keys(pair.sink, pair.router);
	size_t datagrams = pair.sink->datagrams;
	uint32_t refusals = refusals_of(pair.sink);

	for (size_t i = 0; i < 9 * good.len; i++) {
		struct host_frame frame = good;

		if (i % 9 == 8) {
			frame.len = i / 9;
		} else {
			frame.data[i / 9] ^= 1U << i % 9;
		}
		member_hear(pair.sink, &frame);
		assert_int_equal(refusals_of(pair.sink), ++refusals);
	}
	assert_memory_equal(member_keys(pair.sink, pair.router), &before, sizeof(before));
	for (size_t i = 0; i < COUNT_OF(reasons); i++) {
		assert_true(member_counter(pair.sink, reasons[i]) > 0);
	}
	assert_int_equal(pair.sink->datagrams, datagrams);
	member_hear(pair.sink, &good);
	assert_int_equal(pair.sink->datagrams, datagrams + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_match_an_independent_computation_at_every_level),
		cmocka_unit_test(each_level_carries_data_and_rotates_and_never_shows_a_key),
		cmocka_unit_test(
			a_shorter_mic_or_missing_encryption_is_refused_even_under_the_right_key),
		STORY(a_control_message_that_is_not_encrypted_is_refused),
		STORY(a_frame_with_any_bit_flipped_or_cut_short_is_counted_and_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
