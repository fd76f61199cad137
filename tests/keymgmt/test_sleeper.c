/* SPDX-License-Identifier: Apache-2.0 */

/* The keys of a leaf that sleeps, and so hears only what it asks for. */

#include "support/wire.h"

struct family {
	struct member *parent;
	struct member *leaf;
	/* A fade begins at the first frame under the new key: when it ends, and its length. */
	uint64_t fade_until;
	uint64_t fade;
};

static struct family add_family(struct story *story)
{
	struct family family = {.parent = story_add(story, HOPSEAL_ROLE_SINK, 0, 0),
				.fade = SECONDS(1)};

	family.leaf = story_add(story, HOPSEAL_ROLE_LEAF, 10, 0);
	story_run(story, MINUTES(1));
	assert_true(members_agree(family.parent, family.leaf));
	return family;
}

static void fade_at_the_new_key(void *ctx, struct host_node *sender, struct host_frame *frame,
				struct host_fate *fate)
{
	struct family *family = ctx;
	uint64_t now = story_now(family->leaf->story);

	if (family->fade_until == 0 && member_rotations(family->parent) > 0 &&
	    wire_read(sender->user, frame).kind == WIRE_CONTROL) {
		family->fade_until = now + family->fade;
	}
	fate->lost = now < family->fade_until;
}

/* The leaf answers a rekey and misses the HELLO. Its own update then takes the new key's place. */
static void drop_a_key_in_use(struct story *story, struct family *family)
{
	uint64_t limit = story_now(story) + MINUTES(11);

	story_hook(story, fade_at_the_new_key, family);
	assert_int_equal(hopseal_node_rekey(member_core(family->parent), NULL, true), 0);
	while (family->fade_until == 0 || story_now(story) < family->fade_until) {
		assert_true(story_now(story) < limit);
		story_run(story, MS(100));
	}
	assert_int_equal(family->parent->events[HOPSEAL_EVENT_LINK_REKEYED], 1);
	assert_int_equal(member_rotations(family->leaf), 0);
	assert_int_equal(hopseal_node_rekey(member_core(family->leaf), NULL, false), 0);
}

static void recover_at(uint32_t poll_s)
{
	static const uint8_t payload[] = {1};
	struct story *story = story_new(1);
	struct family family;

	story_set(story, HOPSEAL_SETTING_POLL_INTERVAL, (int32_t)poll_s * 1000);
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, (int32_t)poll_s * 1000);
	family = add_family(story);
	drop_a_key_in_use(story, &family);
	assert_int_equal(member_send(family.parent, &family.leaf->addr, payload, 1), 0);
	story_run(story, SECONDS(2 * poll_s));
	assert_true(member_counter(family.leaf, HOPSEAL_REASON_UNKNOWN_KEY) > 0);
	assert_true(members_agree(family.parent, family.leaf));
	assert_int_equal(member_send(family.parent, &family.leaf->addr, payload, 1), 0);
	story_run(story, SECONDS(poll_s));
	assert_true(family.leaf->datagrams > 0);
	assert_int_equal(family.leaf->events[HOPSEAL_EVENT_LINK_DOWN], 0);
	story_free(story);
}

static void a_leaf_that_dropped_its_parents_new_key_gets_another_within_two_polls(void **state)
{
	recover_at(60);
	recover_at(300);
	recover_at(600);
}

static void lose_the_parents_calls(void *ctx, struct host_node *sender, struct host_frame *frame,
				   struct host_fate *fate)
{
	const struct wire wire = wire_read(sender->user, frame);

	fate->lost = sender->user == ctx && wire_is(&wire, WIRE_HANDSHAKE, HOPSEAL_MESSAGE_1);
}

static void so_does_a_child_that_listens_but_misses_its_parents_handshakes(void **state)
{
	struct story *story = *state;
	struct family family;

	story_set(story, HOPSEAL_SETTING_POLL_INTERVAL, 0);
	family = add_family(story);
	/* Until the leaf has stopped waiting for the key to be used. */
	family.fade = SECONDS(35);
	drop_a_key_in_use(story, &family);
	story_hook(story, lose_the_parents_calls, family.parent);
	assert_true(story_run_until_agreed(story, family.parent, family.leaf, MINUTES(3)));
}

static void lose_the_leafs_hellos(void *ctx, struct host_node *sender, struct host_frame *frame,
				  struct host_fate *fate)
{
	const struct wire wire = wire_read(sender->user, frame);

	fate->lost = sender->user == ctx && wire_is(&wire, WIRE_CONTROL, HOPSEAL_CONTROL_HELLO);
}

static bool has_rotated(void *ctx)
{
	return member_rotations(ctx) > 0;
}

static void an_old_answer_does_not_leave_the_parent_waiting_for_a_hello(void **state)
{
	static const uint8_t hint[] = {HOPSEAL_NOTICE_HINT << 4, 0};
	struct story *story = *state;
	struct host_frame frame;
	struct family family;

	story_set(story, HOPSEAL_SETTING_POLL_INTERVAL, 200);
	family = add_family(story);
	frame = wire_handshake(&family.parent->addr, &family.leaf->addr, hint, sizeof(hint));
	story_hook(story, lose_the_leafs_hellos, family.leaf);
	member_hear(family.leaf, &frame);
	assert_true(story_run_until(story, has_rotated, family.leaf, SECONDS(2)));

	/* The parent missed the moment to answer a HELLO, and does so under the new key. */
	member_core(family.parent)->keymgmt.links[0].hello_owed = true;
	story_run(story, SECONDS(1));
	assert_true(has_rotated(family.parent));
	story_hook(story, NULL, NULL);
	assert_true(story_run_until_agreed(story, family.parent, family.leaf, SECONDS(10)));
}

static void frames_forged_in_the_parents_name_cost_a_leaf_no_key(void **state)
{
	static const uint8_t wrong_key[HOPSEAL_KEY_SIZE];
	struct story *story = *state;
	struct family family = add_family(story);
	const struct host_frame frame =
		wire_udp((struct hopseal_frame){.source = family.parent->addr,
						.destination = family.leaf->addr,
						.level = 6,
						.key_index = 1},
			 wrong_key, HOPSEAL_UDP_CONTROL, wrong_key, 1);

	for (int i = 0; i < 300; i++) {
		member_hear(family.leaf, &frame);
		story_run(story, SECONDS(1));
	}
	assert_true(story_run_until_agreed(story, family.parent, family.leaf, MINUTES(1)));
	assert_int_equal(member_rotations(family.leaf), 0);
	assert_int_equal(member_missing(family.leaf, 0, story_now(story) - SECONDS(2)), 0);
}

/* Each curve operation outlasts the time in which a doubted peer must answer. */
static void rekey_under_forged_hints(bool leaf_starts)
{
	static const uint8_t hint[] = {HOPSEAL_NOTICE_HINT << 4, 0};
	struct story *story = story_new(1);
	struct family family = add_family(story);
	const struct host_frame to_parent =
		wire_handshake(&family.leaf->addr, &family.parent->addr, hint, sizeof(hint));
	const struct host_frame to_leaf =
		wire_handshake(&family.parent->addr, &family.leaf->addr, hint, sizeof(hint));
	uint64_t limit = story_now(story) + SECONDS(75);

	for (size_t op = 0; op < HOST_CURVE_OPS; op++) {
		family.leaf->node->curve_us[op] = SECONDS(1);
		family.parent->node->curve_us[op] = SECONDS(1);
	}
	assert_int_equal(hopseal_node_rekey(member_core(leaf_starts ? family.leaf : family.parent),
					    NULL, true),
			 0);
	while (family.leaf->events[HOPSEAL_EVENT_LINK_REKEYED] == 0) {
		assert_true(story_now(story) < limit);
		story_run(story, MS(100));
		member_hear(family.parent, &to_parent);
		member_hear(family.leaf, &to_leaf);
	}
	assert_true(story_run_until_agreed(story, family.parent, family.leaf, MINUTES(1)));
	assert_int_equal(family.leaf->events[HOPSEAL_EVENT_HANDSHAKE_FAILED], 0);
	story_free(story);
}

static void forged_hints_do_not_stop_a_slow_rekey(void **state)
{
	rekey_under_forged_hints(true);
	rekey_under_forged_hints(false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_leaf_that_dropped_its_parents_new_key_gets_another_within_two_polls),
		STORY(so_does_a_child_that_listens_but_misses_its_parents_handshakes),
		STORY(an_old_answer_does_not_leave_the_parent_waiting_for_a_hello),
		STORY(frames_forged_in_the_parents_name_cost_a_leaf_no_key),
		cmocka_unit_test(forged_hints_do_not_stop_a_slow_rekey),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
