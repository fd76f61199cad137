/* SPDX-License-Identifier: Apache-2.0 */

/* The trailing item of HELLO. */

#include "support/wire.h"

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

/* What the sink makes of the router's HELLO with its last byte replaced by these. */
static uint32_t greet(struct pair pair, struct wire hello, const uint8_t *tail, size_t len)
{
	struct hopseal_neighbor_info info;
	struct host_frame frame;

	memcpy(&hello.body[hello.len - 1], tail, len);
	frame = wire_from(pair.router, pair.sink, 6, HOPSEAL_UDP_CONTROL, hello.body,
			  hello.len - 1 + len);
	member_hear(pair.sink, &frame);
	assert_int_equal(member_counter(pair.sink, HOPSEAL_REASON_MESSAGE_MALFORMED), 0);
	assert_true(member_link(pair.sink, pair.router, &info));
	return info.capabilities;
}

static void older_and_newer_neighbours_are_both_understood(void **state)
{
	struct hopseal_neighbor_info info;
	struct host_frame frame;
	struct wire hello;
	struct tape tape;
	struct pair pair;

	tape_start(&tape, *state);
	pair = story_add_joined_pair(*state);
	tape_stop(&tape);
	frame = tape_find(&tape, pair.router, WIRE_CONTROL, HOPSEAL_CONTROL_HELLO);
	hello = wire_read(pair.router, &frame);
	tape_free(&tape);
	assert_true(member_link(pair.router, pair.sink, &info));
	assert_int_equal(info.capabilities, HOPSEAL_CAPABILITY_VERSION |
						    HOPSEAL_CAPABILITY_PUSH_BACK |
						    HOPSEAL_CAPABILITY_WINDOWS);

	assert_int_equal(greet(pair, hello, BYTES("")), 0);
	assert_int_equal(greet(pair, hello, BYTES("\x19\x80\x01\x41z")), 0x8001);
	assert_int_equal(greet(pair, hello, BYTES("\x41z")), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(older_and_newer_neighbours_are_both_understood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
