/* SPDX-License-Identifier: Apache-2.0 */

/* Each node's own broadcast key. */

#include "support/wire.h"

static const uint8_t text[] = "to all";

static struct hopseal_key *key_of(const struct member *member)
{
	return &member_core(member)->linksec.broadcast;
}

static bool hears(struct member *listener, struct member *speaker)
{
	size_t before = listener->datagrams;

	assert_int_equal(member_send(speaker, &hopseal_addr_broadcast, text, sizeof(text)), 0);
	story_run(speaker->story, MS(100));
	return listener->datagrams > before;
}

static bool has_replaced(const struct member *member, const struct hopseal_key *old)
{
	return memcmp(key_of(member)->bytes, old->bytes, sizeof(old->bytes)) != 0;
}

static void the_key_is_replaced_once_in_each_handshake_interval(void **state)
{
	struct story *story = *state;
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 100 * 1000);
	pair = story_add_joined_pair(story);
	for (int round = 0; round < 5; round++) {
		const struct hopseal_key old = *key_of(pair.sink);
		uint64_t since = story_now(story);

		while (!has_replaced(pair.sink, &old)) {
			assert_true(story_now(story) - since <= SECONDS(100));
			story_run(story, SECONDS(1));
		}
		assert_true(story_now(story) - since >= SECONDS(80));
		assert_true(hears(pair.router, pair.sink));
	}
}

static void each_list_replaces_the_key_and_the_revoked_node_does_not_get_it(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct member *outcast = story_add(story, HOPSEAL_ROLE_ROUTER, 0, 5);

	story_run(story, SECONDS(5));
	assert_true(hears(outcast, pair.sink));
	for (int round = 0; round < 3; round++) {
		const struct blob list = story_revocations(story, &outcast, 1);
		const struct hopseal_key old[] = {*key_of(pair.sink), *key_of(pair.router)};

		assert_int_equal(hopseal_node_revoke(member_core(pair.sink), list.data, list.len),
				 0);
		story_run(story, SECONDS(2));
		assert_true(has_replaced(pair.sink, &old[0]));
		assert_true(has_replaced(pair.router, &old[1]));
		assert_true(hears(pair.router, pair.sink));
		assert_false(hears(outcast, pair.sink));
		assert_false(hears(pair.sink, outcast));
	}
}

/* A broadcast of the sink's, which the router has accepted. */
static struct host_frame record_broadcast(struct story *story, struct pair pair)
{
	struct host_frame frame;
	struct tape tape;

	tape_start(&tape, story);
	assert_true(hears(pair.router, pair.sink));
	frame = tape_find(&tape, pair.sink, WIRE_DATA, 0);
	tape_free(&tape);
	return frame;
}

static void hearing_of_the_key_again_never_lowers_its_counter(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct host_frame old = record_broadcast(story, pair);

	key_of(pair.sink)->counter = 0;
	assert_int_equal(hopseal_node_rekey(member_core(pair.router), NULL, false), 0);
	story_run(story, MS(100));
	assert_int_equal(member_rotations(pair.router), 1);
	member_hear(pair.router, &old);
	assert_int_equal(member_counter(pair.router, HOPSEAL_REASON_REPLAY), 1);
	assert_int_equal(pair.router->datagrams, 1);
}

static void a_new_neighbour_accepts_no_broadcast_from_before_its_link(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct host_frame old = record_broadcast(story, pair);

	host_node_reboot(pair.router->node);
	assert_true(story_run_until_agreed(story, pair.sink, pair.router, SECONDS(5)));
	member_hear(pair.router, &old);
	assert_int_equal(member_counter(pair.router, HOPSEAL_REASON_REPLAY), 1);
	assert_int_equal(pair.router->datagrams, 1);
}

static void a_counter_near_its_end_replaces_the_key(void **state)
{
	struct pair pair = story_add_joined_pair(*state);
	const struct hopseal_key old = *key_of(pair.sink);

	key_of(pair.sink)->counter = UINT32_MAX - 1;
	assert_true(hears(pair.router, pair.sink));
	assert_true(has_replaced(pair.sink, &old));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(the_key_is_replaced_once_in_each_handshake_interval),
		STORY(each_list_replaces_the_key_and_the_revoked_node_does_not_get_it),
		STORY(hearing_of_the_key_again_never_lowers_its_counter),
		STORY(a_new_neighbour_accepts_no_broadcast_from_before_its_link),
		STORY(a_counter_near_its_end_replaces_the_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
