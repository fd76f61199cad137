/* SPDX-License-Identifier: Apache-2.0 */

/* Frames that anybody can forge remove no key and no parent. */

#include "common/cbor.h"
#include "support/wire.h"

static struct pair reporting_pair(struct story *story)
{
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	return story_add_joined_pair(story);
}

static void assert_undisturbed(struct story *story, struct pair pair)
{
	story_run(story, SECONDS(2));
	assert_true(members_agree(pair.sink, pair.router));
	assert_int_equal(member_rotations(pair.router), 0);
	assert_int_equal(pair.router->events[HOPSEAL_EVENT_PARENT], 1);
	assert_int_equal(pair.router->events[HOPSEAL_EVENT_LINK_DOWN], 0);
	assert_int_equal(pair.sink->events[HOPSEAL_EVENT_LINK_DOWN], 0);
	assert_int_equal(member_missing(pair.router, 0, story_now(story) - SECONDS(1)), 0);
}

static void forge(const struct member *from, struct member *to, const uint8_t *body, size_t len)
{
	const struct host_frame frame = wire_handshake(&from->addr, &to->addr, body, len);

	member_hear(to, &frame);
}

static void forged_notices_remove_no_key(void **state)
{
	struct story *story = *state;
	struct pair pair = reporting_pair(story);

	for (unsigned int id = 0; id <= UINT8_MAX; id++) {
		for (unsigned int type = 0; type < 16; type++) {
			const uint8_t notice[] = {(uint8_t)(type << 4), (uint8_t)id, 4};

			forge(pair.sink, pair.router, notice, sizeof(notice));
			forge(pair.router, pair.sink, notice, sizeof(notice));
		}
		story_run(story, MS(100));
	}
	assert_true(member_counter(pair.sink, HOPSEAL_REASON_HANDSHAKE_MALFORMED) > 0);
	assert_undisturbed(story, pair);
}

static void a_forged_hint_removes_no_key_even_while_the_peer_cannot_answer(void **state)
{
	static const uint8_t hint[] = {HOPSEAL_NOTICE_HINT << 4, 0};
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	const struct hopseal_key key = member_keys(pair.router, pair.sink)->keys[0];

	members_set_loss(pair.sink, pair.router, 100);
	forge(pair.sink, pair.router, hint, sizeof(hint));
	story_run(story, SECONDS(60));
	assert_true(pair.router->reasons[HOPSEAL_REASON_HANDSHAKE_TIMEOUT] > 0);
	assert_memory_equal(member_keys(pair.router, pair.sink)->keys[0].bytes, key.bytes,
			    sizeof(key.bytes));
	members_set_loss(pair.sink, pair.router, 0);
	assert_true(story_run_until_delivered(story, pair.router, 1, MINUTES(2)));
}

static void a_hint_timed_to_a_failing_forged_handshake_does_not_cost_the_parent(void **state)
{
	static const uint8_t hint[] = {HOPSEAL_NOTICE_HINT << 4, 0};
	static const uint8_t abort_it[] = {HOPSEAL_NOTICE_ABORT << 4, 0};
	struct story *story = *state;
	struct host_frame frame;
	struct wire message_1;
	struct pair pair;
	struct tape tape;

	tape_start(&tape, story);
	pair = reporting_pair(story);
	frame = tape_find(&tape, pair.router, WIRE_HANDSHAKE, HOPSEAL_MESSAGE_1);
	tape_free(&tape);
	message_1 = wire_read(pair.router, &frame);
	message_1.body[1] = 0;
	forge(pair.sink, pair.router, message_1.body, message_1.len);
	story_run(story, MS(100));
	forge(pair.sink, pair.router, hint, sizeof(hint));
	forge(pair.sink, pair.router, abort_it, sizeof(abort_it));
	assert_int_equal(pair.router->events[HOPSEAL_EVENT_HANDSHAKE_FAILED], 1);
	assert_undisturbed(story, pair);
}

/* One that offers the root or nothing, under the sender's key index and another key. */
static struct host_frame beacon(const struct member *as, uint8_t variant, bool offers)
{
	static const uint8_t key[HOPSEAL_KEY_SIZE];
	struct hopseal_frame header = {.source = as->addr,
				       .destination = hopseal_addr_broadcast,
				       .level = 2,
				       .key_index = member_core(as)->linksec.broadcast.index,
				       .counter = UINT32_MAX - 1};
	const int64_t offer[] = {0, offers ? 0 : -1, 0, 0};
	uint8_t body[16];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));

	header.source.bytes[3] ^= variant;
	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_BEACON);
	hopseal_cbor_put_int(&w, -20);
	hopseal_cbor_put_bool(&w, true);
	for (size_t i = 0; i < COUNT_OF(offer); i++) {
		hopseal_cbor_put_int(&w, offer[i]);
	}
	return wire_udp(header, key, HOPSEAL_UDP_CONTROL, body, w.len);
}

static void forged_beacons_evict_no_link_and_raise_no_alarm(void **state)
{
	struct story *story = *state;
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_MAX_NEIGHBORS, 2);
	pair = reporting_pair(story);
	for (unsigned int i = 0; i < 600; i++) {
		const struct host_frame frames[] = {beacon(pair.sink, i % 4, i % 8 < 6),
						    beacon(pair.router, i % 4, i % 8 < 4)};

		member_hear(pair.router, &frames[0]);
		member_hear(pair.sink, &frames[1]);
		story_run(story, MS(100));
	}
	assert_int_equal(member_counter(pair.router, HOPSEAL_REASON_MESSAGE_MALFORMED), 0);
	assert_int_equal(member_counter(pair.router, HOPSEAL_REASON_BAD_MIC), 0);
	assert_int_equal(pair.sink->events[HOPSEAL_EVENT_ALARM], 0);
	assert_true(member_keys(pair.router, pair.sink)->keys[HOPSEAL_KEY_BROADCAST].counter <
		    1000);
	assert_undisturbed(story, pair);
}

static void hints_that_name_silent_children_leave_room_for_a_rekey(void **state)
{
	static const uint8_t hint[] = {HOPSEAL_NOTICE_HINT << 4, 0};
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct member *children[HOPSEAL_SESSIONS + 1];

	for (size_t i = 0; i < HOPSEAL_COUNT(children); i++) {
		children[i] = story_add(story, HOPSEAL_ROLE_ROUTER, -5, (double)i);
		members_set_loss(children[i], pair.router, 100);
		assert_true(story_run_until_agreed(story, pair.sink, children[i], MINUTES(1)));
		host_node_power_off(children[i]->node);
	}
	for (size_t i = 0; i < HOPSEAL_COUNT(children); i++) {
		forge(children[i], pair.sink, hint, sizeof(hint));
	}
	story_run(story, SECONDS(2));
	assert_int_equal(hopseal_node_rekey(member_core(pair.router), NULL, true), 0);
	story_run(story, SECONDS(1));
	assert_int_equal(pair.router->events[HOPSEAL_EVENT_LINK_REKEYED], 1);
}

static bool has_failed(void *ctx)
{
	return ((const struct member *)ctx)->reasons[HOPSEAL_REASON_HANDSHAKE_TIMEOUT] > 0;
}

static void a_slow_failure_does_not_lengthen_the_wait_for_the_next_handshake(void **state)
{
	static const uint8_t hint[] = {HOPSEAL_NOTICE_HINT << 4, 0};
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	const struct hopseal_keymgmt_link *link = &member_core(pair.router)->keymgmt.links[0];

	members_set_loss(pair.sink, pair.router, 100);
	forge(pair.sink, pair.router, hint, sizeof(hint));
	assert_true(story_run_until(story, has_failed, pair.router, SECONDS(30)));
	assert_in_range(link->doubt_at - host_node_clock(pair.router->node), 0, MS(2500));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(forged_notices_remove_no_key),
		STORY(a_forged_hint_removes_no_key_even_while_the_peer_cannot_answer),
		STORY(a_hint_timed_to_a_failing_forged_handshake_does_not_cost_the_parent),
		STORY(forged_beacons_evict_no_link_and_raise_no_alarm),
		STORY(hints_that_name_silent_children_leave_room_for_a_rekey),
		STORY(a_slow_failure_does_not_lengthen_the_wait_for_the_next_handshake),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
