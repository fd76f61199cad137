/* SPDX-License-Identifier: Apache-2.0 */

/* Reassembly with many senders, lost pieces and fragments that make no sense. */

#include "graph.h"

#include "node/node.h"

#define BUFFERS CONFIG_HOPSEAL_REASSEMBLY_BUFFERS

/* Compressed headers that stand for 40 bytes and name no next header. */
static const uint8_t iphc[] = {0x7a, 0x33, 59};

struct fragment {
	uint16_t size;
	uint16_t tag;
	/* In the full packet. A fragment at 0 is a first one, and its len follows the headers. */
	uint16_t offset;
	uint8_t len;
};

static struct member **star(struct story *story, const char *edges)
{
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	return graph_settled(story, edges);
}

/* Each byte of the body is its offset in the full packet. */
static enum hopseal_reason give(struct member **m, struct fragment f)
{
	uint8_t bytes[HOPSEAL_FRAME_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	hopseal_put_be(&w, (f.offset == 0 ? 0xc000U : 0xe000U) | f.size, 2);
	hopseal_put_be(&w, f.tag, 2);
	if (f.offset == 0) {
		hopseal_put(&w, iphc, sizeof(iphc));
	} else {
		hopseal_put_u8(&w, (uint8_t)(f.offset / 8));
	}
	for (size_t i = 0; i < f.len; i++) {
		hopseal_put_u8(&w, (uint8_t)((f.offset == 0 ? 40 : f.offset) + i));
	}
	return forge(m[1], m[0], bytes, w.len);
}

static void all_buffers_are_free(struct member **m)
{
	size_t before = m[0]->datagrams;

	for (uint16_t tag = 0; tag < BUFFERS; tag++) {
		assert_int_equal(give(m, (struct fragment){56, tag, 0, 8}), HOPSEAL_REASON_NONE);
	}
	for (uint16_t tag = 0; tag < BUFFERS; tag++) {
		assert_int_equal(give(m, (struct fragment){56, tag, 48, 8}), HOPSEAL_REASON_NONE);
	}
	assert_int_equal(m[0]->datagrams, before + BUFFERS);
}

static void four_senders_at_once_finish_but_for_the_one_that_lost_a_piece(void **state)
{
	struct story *story = *state;
	struct member **m = star(story, "01 02 03 04 12 13 14 23 24 34");

	/* Node 1's datagram lacks all but two pieces. */
	assert_int_equal(give(m, (struct fragment){1000, 9, 0, 40}), HOPSEAL_REASON_NONE);
	for (size_t i = 2; i <= 4; i++) {
		assert_int_equal(pattern_send(m[i], &m[0]->addr, 1000), 0);
	}
	story_run(story, MS(100));
	assert_int_equal(m[0]->datagrams, 0);
	assert_int_equal(give(m, (struct fragment){1000, 9, 160, 80}), HOPSEAL_REASON_NONE);
	story_run(story, SECONDS(5));
	assert_int_equal(m[0]->datagrams, 3);

	story_run(story, SECONDS(20));
	assert_int_equal(member_counter(m[0], HOPSEAL_REASON_REASSEMBLY_TIMEOUT), 1);
	all_buffers_are_free(m);
}

static void one_datagram_too_many_is_refused_until_a_buffer_has_gone_quiet(void **state)
{
	struct story *story = *state;
	struct member **m = star(story, "01");

	for (uint16_t tag = 0; tag <= BUFFERS; tag++) {
		assert_int_equal(give(m, (struct fragment){200, tag, 0, 8}),
				 tag < BUFFERS ? HOPSEAL_REASON_NONE : HOPSEAL_REASON_PUSHED_BACK);
	}
	story_run(story, SECONDS(3));
	assert_true(pattern_crosses(m[1], m[0], 500));
	assert_int_equal(member_counter(m[0], HOPSEAL_REASON_REASSEMBLY_TIMEOUT), 1);
}

static void fragments_may_come_in_any_order_and_twice(void **state)
{
	struct member **m = star(*state, "01");

	assert_int_equal(give(m, (struct fragment){99, 1, 80, 19}), HOPSEAL_REASON_NONE);
	assert_int_equal(give(m, (struct fragment){99, 1, 0, 16}), HOPSEAL_REASON_NONE);
	assert_int_equal(give(m, (struct fragment){99, 1, 80, 19}), HOPSEAL_REASON_DUPLICATE);
	assert_int_equal(m[0]->datagrams, 0);
	assert_int_equal(give(m, (struct fragment){99, 1, 56, 24}), HOPSEAL_REASON_NONE);

	assert_int_equal(m[0]->datagram.len, sizeof(iphc) + 99 - 40);
	assert_memory_equal(m[0]->datagram.data, iphc, sizeof(iphc));
	for (size_t i = 40; i < 99; i++) {
		assert_int_equal(m[0]->datagram.data[sizeof(iphc) + i - 40], i);
	}
}

static void a_fragment_that_cannot_fit_is_refused_and_takes_no_buffer(void **state)
{
	static const struct fragment bad[] = {
		{.size = HOPSEAL_MTU + 1, .len = 8},
		{.size = 0, .len = 8},
		{.size = 39},
		/* Not the last, and not a whole number of blocks. */
		{.size = 200, .len = 7},
		{.size = 200, .offset = 80, .len = 9},
		{.size = 200, .offset = 80},
		{.size = 200, .offset = 192, .len = 9},
		{.size = HOPSEAL_MTU, .offset = 2040, .len = 8},
	};
	static const uint8_t later_at_0[] = {0xe0, 200, 0, 1, 0, 1, 2, 3, 4, 5, 6, 7, 8};
	static const uint8_t first[] = {0xc0, 200, 0, 1, 0x7a, 0x33, 59};
	static const uint8_t nested[] = {0xc0, 200, 0, 1, 0xc0, 200, 0, 1, 0x7a, 0x33, 59};
	struct member **m = star(*state, "01");

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		assert_int_equal(give(m, bad[i]), HOPSEAL_REASON_FRAGMENT_INVALID);
	}
	for (size_t len = 1; len < sizeof(first); len++) {
		assert_int_equal(forge(m[1], m[0], first, len), HOPSEAL_REASON_FRAGMENT_INVALID);
	}
	assert_int_equal(forge(m[1], m[0], later_at_0, sizeof(later_at_0)),
			 HOPSEAL_REASON_FRAGMENT_INVALID);
	assert_int_equal(forge(m[1], m[0], nested, sizeof(nested)),
			 HOPSEAL_REASON_FRAGMENT_INVALID);
	all_buffers_are_free(m);
}

static void a_fragment_cannot_overwrite_another(void **state)
{
	struct member **m = star(*state, "01");

	assert_int_equal(give(m, (struct fragment){64, 1, 0, 8}), HOPSEAL_REASON_NONE);
	assert_int_equal(give(m, (struct fragment){64, 1, 40, 24}),
			 HOPSEAL_REASON_FRAGMENT_INVALID);
	assert_int_equal(m[0]->datagrams, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(four_senders_at_once_finish_but_for_the_one_that_lost_a_piece),
		STORY(one_datagram_too_many_is_refused_until_a_buffer_has_gone_quiet),
		STORY(fragments_may_come_in_any_order_and_twice),
		STORY(a_fragment_that_cannot_fit_is_refused_and_takes_no_buffer),
		STORY(a_fragment_cannot_overwrite_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
