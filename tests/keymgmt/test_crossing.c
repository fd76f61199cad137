/* SPDX-License-Identifier: Apache-2.0 */

/* Both sides start at once, at every offset up to the length of a handshake, in either order. */

#include "support/wire.h"

#define OFFSET_MAX MS(180)
#define STEP       MS(1)

enum start {
	CONNECT,
	REKEY,
	UPDATE,
};

static void start(struct member *member, const struct member *peer, enum start how)
{
	int err = how == CONNECT ? hopseal_node_connect(member_core(member), &peer->addr)
				 : hopseal_node_rekey(member_core(member), NULL, how == REKEY);

	assert_true(err == 0 || err == -EALREADY);
}

static void cross(bool sink_first, uint64_t offset, enum start first, enum start second)
{
	struct story *story = story_new(1);
	struct pair pair = first == CONNECT ? story_add_pair(story) : story_add_joined_pair(story);
	struct member *early = sink_first ? pair.sink : pair.router;
	struct member *late = sink_first ? pair.router : pair.sink;

	story_run(story, MS(10));
	start(early, late, first);
	story_run(story, offset);
	start(late, early, second);
	story_run(story, SECONDS(2));
	assert_true(members_agree(early, late));
	assert_true(first == CONNECT || member_rotations(early) > 0);

	/* Long enough for a forgotten session to time out. */
	story_run(story, SECONDS(35));
	assert_true(members_agree(early, late));
	assert_int_equal(member_rotations(early), member_rotations(late));
	for (size_t i = 0; i < 2; i++) {
		const struct member *member = story->members[i];

		assert_int_equal(member_counter(member, HOPSEAL_REASON_HANDSHAKE_TIMEOUT), 0);
		assert_int_equal(member->events[HOPSEAL_EVENT_LINK_UP], 1);
		for (size_t s = 0; s < HOPSEAL_SESSIONS; s++) {
			assert_int_equal(member_core(member)->keymgmt.sessions[s].step,
					 HOPSEAL_STEP_FREE);
		}
	}
	story_free(story);
}

static void cross_at_every_offset(enum start first, enum start second)
{
	for (uint64_t offset = 0; offset <= (first == UPDATE ? MS(20) : OFFSET_MAX);
	     offset += STEP) {
		cross(true, offset, first, second);
		cross(false, offset, first, second);
	}
}

static void two_first_handshakes_end_in_one_key_with_no_time_out(void **state)
{
	cross_at_every_offset(CONNECT, CONNECT);
}

static void two_rekeys_end_in_one_key_with_no_time_out(void **state)
{
	cross_at_every_offset(REKEY, REKEY);
}

static void two_updates_end_in_one_key(void **state)
{
	cross_at_every_offset(UPDATE, UPDATE);
}

static void a_rekey_and_an_update_end_in_one_key(void **state)
{
	cross_at_every_offset(REKEY, UPDATE);
	cross_at_every_offset(UPDATE, REKEY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_first_handshakes_end_in_one_key_with_no_time_out),
		cmocka_unit_test(two_rekeys_end_in_one_key_with_no_time_out),
		cmocka_unit_test(two_updates_end_in_one_key),
		cmocka_unit_test(a_rekey_and_an_update_end_in_one_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
