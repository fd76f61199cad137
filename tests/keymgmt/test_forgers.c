/* SPDX-License-Identifier: Apache-2.0 */

/* A member that sends readings and challenges which are not its to send. */

#include "mesh/internal.h"
#include "services/readings/format.h"
#include "support/wire.h"

static const uint8_t challenge[] = {0x82, 3, 0x48, 1, 2, 3, 4, 5, 6, 7, 8};

/* Adds a member that hears only the one given, and waits until that is its parent. */
static struct member *add_under(struct member *parent, enum hopseal_role role, double x, double y)
{
	struct story *story = parent->story;
	struct member *member = story_add(story, role, x, y);

	for (size_t i = 0; i + 1 < story->member_count; i++) {
		members_set_loss(member, story->members[i], story->members[i] == parent ? 0 : 100);
	}
	story_run(story, SECONDS(30));
	assert_ptr_equal(member_parent(member), parent);
	return member;
}

static void forge_reading(struct member *forger, const struct member *victim, uint32_t seq)
{
	struct hopseal_node *node = member_core(forger);
	struct hopseal_piece *piece = hopseal_queue_add(&node->mesh, &(struct hopseal_piece){0});
	struct hopseal_writer w = hopseal_writer_of(piece->data, sizeof(piece->data));
	const struct hopseal_reading reading = {member_core(victim)->boot_id, seq, 9900};
	uint8_t payload[HOPSEAL_READING_MAX_SIZE];
	const struct hopseal_udp udp = {HOPSEAL_UDP_READINGS, HOPSEAL_UDP_READINGS, payload,
					hopseal_reading_encode(&reading, payload)};

	hopseal_lowpan_put_udp(&w, &victim->addr, &hopseal_addr_sink, &udp);
	hopseal_put(&w, payload, udp.len);
	piece->originator = victim->addr;
	piece->final = hopseal_addr_sink;
	piece->hops_left = HOPSEAL_HOPS_TURNED;
	piece->len = (uint8_t)w.len;
	hopseal_node_timer(node);
}

static void a_leaf_is_still_heard_after_its_router_forged_a_reading_far_ahead(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *router = add_under(sink, HOPSEAL_ROLE_ROUTER, 10, 0);
	struct member *leaf = add_under(router, HOPSEAL_ROLE_LEAF, 20, 0);
	uint64_t forged_at;
	size_t printed;

	assert_true(story_run_until_delivered(story, leaf, 2, MINUTES(5)));
	forged_at = story_now(story);
	printed = leaf->delivered;
	forge_reading(router, leaf, UINT32_MAX);
	story_run(story, SECONDS(1));
	assert_int_equal(leaf->delivered, printed + 1);
	story_run(story, MINUTES(30));
	assert_int_equal(member_missing(leaf, forged_at, forged_at + MINUTES(29)), 0);
	assert_int_equal(leaf->duplicates, 0);
}

/* How often a challenge from one member makes another sign. */
static size_t signatures_for(struct member *from, struct member *to)
{
	const struct hopseal_udp udp = {HOPSEAL_UDP_READINGS, HOPSEAL_UDP_READINGS, challenge,
					sizeof(challenge)};
	size_t before = to->events[HOPSEAL_EVENT_SIGNED];
	uint32_t refused = member_counter(to, HOPSEAL_REASON_ROLE);
	size_t signatures;

	assert_int_equal(hopseal_node_send_udp(member_core(from), &to->addr, &udp), 0);
	story_run(from->story, SECONDS(45));
	signatures = to->events[HOPSEAL_EVENT_SIGNED] - before;
	assert_int_equal(signatures + member_counter(to, HOPSEAL_REASON_ROLE) - refused, 1);
	return signatures;
}

static void only_the_sink_makes_a_node_sign_at_any_depth(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *other = add_under(sink, HOPSEAL_ROLE_LEAF, -10, 0);
	struct member *chain[4] = {sink};

	for (size_t i = 1; i < COUNT_OF(chain); i++) {
		chain[i] = add_under(chain[i - 1], i < 3 ? HOPSEAL_ROLE_ROUTER : HOPSEAL_ROLE_LEAF,
				     10.0 * (double)i, 0);
	}
	story_run(story, MINUTES(2));
	for (size_t i = 1; i < COUNT_OF(chain); i++) {
		assert_int_equal(signatures_for(other, chain[i]), 0);
		assert_int_equal(signatures_for(chain[i - 1], chain[i]), i == 1);
		assert_int_equal(signatures_for(sink, chain[i]), 1);
	}
	for (size_t i = 0; i < COUNT_OF(chain); i++) {
		host_node_reboot(chain[i]->node);
		story_run(story, MINUTES(20));
		assert_int_equal(signatures_for(other, chain[3]), 0);
		assert_int_equal(signatures_for(sink, chain[3]), 1);
	}
}

static void a_sleeper_far_down_signs_for_the_sink_that_replaces_its_own(void **state)
{
	struct story *story = *state;
	struct member *old = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *upper = add_under(old, HOPSEAL_ROLE_ROUTER, 10, 0);
	struct member *lower = add_under(upper, HOPSEAL_ROLE_ROUTER, 20, 0);
	struct member *leaf = add_under(lower, HOPSEAL_ROLE_LEAF, 30, 0);
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 1);

	host_node_power_off(old->node);
	members_set_loss(sink, lower, 100);
	members_set_loss(sink, leaf, 100);
	assert_true(story_run_until_delivered(story, leaf, 2, MINUTES(10)));
	assert_int_equal(signatures_for(sink, leaf), 1);
}

static void a_node_whose_parent_names_no_sink_still_signs(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *router = add_under(sink, HOPSEAL_ROLE_ROUTER, 10, 0);
	struct member *leaf;

	/* Its HELLO then ends as the first release's does. */
	member_core(router)->keymgmt.sink = (struct hopseal_addr){0};
	leaf = add_under(router, HOPSEAL_ROLE_LEAF, 20, 0);
	assert_true(story_run_until_delivered(story, leaf, 1, MINUTES(2)));
	assert_memory_not_equal(&member_core(leaf)->keymgmt.sink, &sink->addr, sizeof(sink->addr));
	assert_int_equal(signatures_for(sink, leaf), 1);
	assert_int_equal(signatures_for(router, leaf), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_leaf_is_still_heard_after_its_router_forged_a_reading_far_ahead),
		STORY(only_the_sink_makes_a_node_sign_at_any_depth),
		STORY(a_sleeper_far_down_signs_for_the_sink_that_replaces_its_own),
		STORY(a_node_whose_parent_names_no_sink_still_signs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
