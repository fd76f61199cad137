/* SPDX-License-Identifier: Apache-2.0 */

/* A revocation list reaches the nodes whose only link is to a node that it names. */

#include "support/wire.h"

static bool has_list(void *ctx)
{
	return hopseal_keymgmt_list_version(&member_core(ctx)->keymgmt) > 0;
}

static void revoke_at(struct member *at, struct member *outcast)
{
	const struct blob list = story_revocations(at->story, &outcast, 1);

	assert_int_equal(hopseal_node_revoke(member_core(at), list.data, list.len), 0);
}

static void gets_list(struct member *member, uint64_t limit, const char *name)
{
	uint64_t from = story_now(member->story);

	assert_true(story_run_until(member->story, has_list, member, limit));
	print_message("%s: %.0f s\n", name, (double)(story_now(member->story) - from) / 1e6);
}

static void moves_to(struct member *member, const struct member *parent)
{
	story_run(member->story, MINUTES(2));
	assert_ptr_equal(member_parent(member), parent);
	assert_true(story_run_until_delivered(member->story, member, 1, MINUTES(2)));
}

/* The new sink is far enough that nobody would move to it for its cost, and has long been up. */
static struct member *add_far_sink(struct story *story, struct member *old)
{
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 25, 0);

	/* Or the old sink would fetch the list and hand it down, as a captured one would not. */
	members_set_loss(old, sink, 100);
	story_run(story, MINUTES(30));
	return sink;
}

static void leave_a_revoked_sink(struct story *story, enum hopseal_role role, uint64_t limit)
{
	struct member *old = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *node = story_add(story, role, 3, 0);
	struct member *sink;

	story_run(story, MINUTES(5));
	sink = add_far_sink(story, old);
	assert_ptr_equal(member_parent(node), old);
	revoke_at(sink, old);
	gets_list(node, limit, role == HOPSEAL_ROLE_LEAF ? "sleeping leaf" : "router");
	moves_to(node, sink);

	host_node_reboot(node->node);
	moves_to(node, sink);
}

static void a_router_leaves_a_revoked_sink_within_10_minutes(void **state)
{
	leave_a_revoked_sink(*state, HOPSEAL_ROLE_ROUTER, MINUTES(10));
}

static void a_sleeping_leaf_leaves_a_revoked_sink_within_6_hours(void **state)
{
	leave_a_revoked_sink(*state, HOPSEAL_ROLE_LEAF, MINUTES(13));
}

static void the_child_of_a_revoked_router_that_offers_a_route_gets_the_list(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *captured = story_add(story, HOPSEAL_ROLE_ROUTER, 20, 0);
	struct member *child = story_add(story, HOPSEAL_ROLE_ROUTER, 25, 0);
	struct member *honest;

	members_set_loss(child, sink, 100);
	story_run(story, MINUTES(3));
	assert_ptr_equal(member_parent(child), captured);

	/* Changed firmware that goes on offering its route, now for nothing. */
	member_core(captured)->env.role = HOPSEAL_ROLE_SINK;
	member_core(captured)->mesh.parent = HOPSEAL_NO_LINK;
	member_core(captured)->mesh.offer.cost = 0;
	members_set_loss(captured, sink, 100);
	honest = story_add(story, HOPSEAL_ROLE_ROUTER, 22, 5);
	members_set_loss(honest, captured, 100);
	revoke_at(sink, captured);
	gets_list(child, MINUTES(10), "child");
	moves_to(child, honest);
}

static void a_node_enrolled_after_a_revocation_ends_up_at_the_good_sink(void **state)
{
	struct story *story = *state;
	struct member *old = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *sink = add_far_sink(story, old);

	revoke_at(sink, old);
	story_run(story, MINUTES(1));
	moves_to(story_add(story, HOPSEAL_ROLE_ROUTER, 3, 0), sink);
	members_set_loss(story_add(story, HOPSEAL_ROLE_LEAF, 0, 3), story->members[2], 100);
	moves_to(story->members[3], sink);
}

static void try_a_second_sink(struct story *story, enum hopseal_role role)
{
	struct member *first = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *outcast = story_add(story, role, 5, 0);
	struct member *second;
	size_t delivered;

	story_run(story, MINUTES(1));
	second = story_add(story, HOPSEAL_ROLE_SINK, 15, 0);
	story_run(story, MINUTES(30));
	revoke_at(first, outcast);
	story_run(story, SECONDS(1));
	delivered = outcast->delivered;
	gets_list(second, MINUTES(10), "second sink");
	story_run(story, HOURS(2));
	assert_int_equal(outcast->delivered, delivered);
}

static void a_revoked_router_cannot_move_to_a_second_sink(void **state)
{
	try_a_second_sink(*state, HOPSEAL_ROLE_ROUTER);
}

static void nor_can_a_sleeping_leaf(void **state)
{
	try_a_second_sink(*state, HOPSEAL_ROLE_LEAF);
}

static void the_list_passes_between_full_tables_after_an_outage(void **state)
{
	struct story *story = *state;
	struct member *sinks[2];
	struct member *leaves[2][2];

	story_set(story, HOPSEAL_SETTING_MAX_NEIGHBORS, 2);
	for (size_t i = 0; i < 2; i++) {
		sinks[i] = story_add(story, HOPSEAL_ROLE_SINK, 25.0 * (double)i, 0);
		for (size_t j = 0; j < 2; j++) {
			leaves[i][j] = story_add(story, HOPSEAL_ROLE_LEAF, 25.0 * (double)i,
						 2.0 + (double)j);
		}
		story_run(story, MINUTES(2));
	}
	for (size_t i = 0; i < 2; i++) {
		assert_false(hopseal_keymgmt_has_room(&member_core(sinks[i])->keymgmt));
		members_set_loss(leaves[0][i], sinks[1], 100);
		members_set_loss(leaves[1][i], sinks[0], 100);
	}
	members_set_loss(sinks[0], sinks[1], 100);
	revoke_at(sinks[0], leaves[1][0]);
	story_run(story, HOURS(1));
	assert_false(has_list(sinks[1]));

	members_set_loss(sinks[0], sinks[1], 0);
	gets_list(sinks[1], MINUTES(10), "full sink");
	assert_false(member_link(sinks[1], leaves[1][0], NULL));
	assert_true(member_link(sinks[1], leaves[1][1], NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_router_leaves_a_revoked_sink_within_10_minutes),
		STORY(a_sleeping_leaf_leaves_a_revoked_sink_within_6_hours),
		STORY(the_child_of_a_revoked_router_that_offers_a_route_gets_the_list),
		STORY(a_node_enrolled_after_a_revocation_ends_up_at_the_good_sink),
		STORY(a_revoked_router_cannot_move_to_a_second_sink),
		STORY(nor_can_a_sleeping_leaf),
		STORY(the_list_passes_between_full_tables_after_an_outage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
