/* SPDX-License-Identifier: Apache-2.0 */

/* What a captured member cannot do to the tree, and how soon the rest is undone. */

#include "forger.h"
#include "tree.h"

static const uint8_t text[] = "forged";

static struct member *add_leaf(struct story *story, const char *neighbors)
{
	struct member *leaf = graph_add(story, HOPSEAL_ROLE_LEAF, neighbors);

	story_run(story, SECONDS(60));
	assert_true(graph_depth(leaf) > 0);
	return leaf;
}

/* Any member gets a link, and with it a broadcast key, by asking. */
static void befriend(struct member *forger, struct member *other)
{
	members_set_loss(forger, other, 0);
	assert_int_equal(hopseal_node_connect(member_core(forger), &other->addr), 0);
	assert_true(story_run_until_agreed(forger->story, forger, other, SECONDS(5)));
	story_run(forger->story, SECONDS(1));
}

static struct hopseal_piece text_from(const struct member *originator,
				      const struct hopseal_addr *final)
{
	return forged_udp(&originator->addr, final, 7, hopseal_span_of(text, sizeof(text)));
}

/* Writes the piece's IPv6 header again, with one of its addresses changed. */
static void readdress(struct hopseal_piece *piece, const struct hopseal_addr *source,
		      const struct hopseal_addr *destination)
{
	const struct hopseal_piece model =
		forged_udp(source, destination, 7, hopseal_span_of(text, sizeof(text)));
	const struct hopseal_datagram datagram = {*source, *destination, model.data, model.len};
	struct hopseal_writer w = hopseal_writer_of(piece->data, sizeof(piece->data));
	struct hopseal_headers headers;

	assert_true(hopseal_lowpan_parse(&datagram, &headers));
	hopseal_lowpan_put_compressed(&w, &piece->originator, &piece->final, &headers);
	hopseal_put(&w, text, sizeof(text));
	piece->len = (uint8_t)w.len;
}

static void a_leaf_can_forge_its_parents_multicast_but_no_reading_and_no_unicast(void **state)
{
	struct member *router = graph_settled(*state, "01")[1];
	struct member *leaf = add_leaf(*state, "1");
	struct member *sink = member_parent(router);
	struct hopseal_piece piece = forged_reading(&router->addr, &hopseal_addr_broadcast, 7, 1);
	size_t delivered = router->delivered;
	size_t datagrams = sink->datagrams;

	forge_broadcast(leaf, router, sink, 1000, forged_data(&piece));
	readdress(&piece, &router->addr, &sink->addr);
	forge_broadcast(leaf, router, sink, 0, forged_data(&piece));
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_ROLE), 2);
	assert_int_equal(router->delivered, delivered);
	assert_int_equal(sink->datagrams, datagrams);

	piece = text_from(router, &hopseal_addr_broadcast);
	forge_broadcast(leaf, router, sink, 0, forged_data(&piece));
	assert_int_equal(sink->datagrams, datagrams + 1);
}

static bool arrives_from_anycast(struct member *from, struct member *to)
{
	struct hopseal_piece piece = text_from(from, &to->addr);
	uint32_t refused = member_counter(to, HOPSEAL_REASON_ROLE);
	size_t before = to->datagrams;

	readdress(&piece, &hopseal_addr_sink, &to->addr);
	assert_int_equal(hopseal_node_send(member_core(from), &to->addr, piece.data, piece.len), 0);
	story_run(from->story, SECONDS(40));
	assert_int_equal(to->datagrams - before + member_counter(to, HOPSEAL_REASON_ROLE) - refused,
			 1);
	return to->datagrams > before;
}

static void only_the_sink_sends_from_the_anycast_address(void **state)
{
	struct story *story = *state;
	struct member *forger;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	(void)graph_settled(story, "01 12");
	(void)add_leaf(story, "2");
	forger = add_leaf(story, "1");
	for (size_t i = 0; i <= 3; i++) {
		assert_false(arrives_from_anycast(forger, story->members[i]));
		assert_true(i == 0 || arrives_from_anycast(story->members[0], story->members[i]));
	}
}

static void a_router_cannot_draw_the_sinks_own_address_to_itself(void **state)
{
	struct member **m;
	struct hopseal_piece piece;

	story_set(*state, HOPSEAL_SETTING_READING_INTERVAL, 0);
	m = graph_settled(*state, "01 12 23");
	piece = text_from(m[0], &hopseal_addr_sink);
	assert_int_equal(forge_piece(m[3], m[2], &piece), HOPSEAL_REASON_ROLE);
	assert_int_equal(hopseal_route_find(&member_core(m[2])->mesh, &m[0]->addr),
			 HOPSEAL_NO_LINK);
	assert_true(pattern_crosses(m[2], m[0], 20));
}

static void a_child_cannot_feign_a_loop(void **state)
{
	struct story *story = *state;
	struct member **m = graph_settled(story, "01 12");
	size_t changes = m[1]->events[HOPSEAL_EVENT_PARENT];

	/* So that a presence packet of its own is among the frames that it has lately sent. */
	hopseal_presence_path_changed(&member_core(m[1])->mesh);
	for (uint8_t hops_left = HOPSEAL_HOPS_TURNED; hops_left > 1; hops_left--) {
		struct hopseal_piece pieces[] = {
			text_from(m[0], &hopseal_addr_sink),
			text_from(m[1], &hopseal_addr_sink),
			{.originator = m[1]->addr,
			 .final = hopseal_addr_sink,
			 .data = {0x7a, 0x33, 59},
			 .len = 3},
		};

		for (size_t i = 0; i < COUNT_OF(pieces); i++) {
			pieces[i].hops_left = hops_left;
			assert_int_equal(forge_piece(m[2], m[1], &pieces[i]), HOPSEAL_REASON_NONE);
		}
		story_run(story, MS(200));
	}
	assert_int_equal(m[1]->events[HOPSEAL_EVENT_PARENT], changes);
}

static void a_forged_beacon_does_not_part_a_parent_and_its_child(void **state)
{
	static const uint8_t depths[] = {HOPSEAL_NO_DEPTH, 0, 31, 32};
	struct story *story = *state;
	struct member **m = graph_settled(story, "01 12 23 34");
	size_t changes = m[2]->events[HOPSEAL_EVENT_PARENT];

	befriend(m[4], m[1]);
	befriend(m[4], m[2]);
	for (size_t i = 0; i < COUNT_OF(depths); i++) {
		const struct forged_beacon beacon = {.offer.depth = depths[i]};
		struct hopseal_piece piece = forged_beacon(m[1], &beacon);

		forge_broadcast(m[4], m[1], m[2], 100, forged_data(&piece));
		piece = forged_beacon(m[2], &beacon);
		forge_broadcast(m[4], m[2], m[1], 100, forged_data(&piece));
		story_run(story, MS(200));
		assert_int_equal(m[2]->events[HOPSEAL_EVENT_PARENT], changes);
		assert_int_equal(hopseal_mesh_offer(&member_core(m[2])->mesh)->depth, 2);
		assert_true(tree_leads_down(m[0], m[3]));
	}
	/* Each was taken as authentic. */
	assert_true(member_keys(m[2], m[1])->keys[HOPSEAL_KEY_BROADCAST].counter > 400);
	assert_true(member_keys(m[1], m[2])->keys[HOPSEAL_KEY_BROADCAST].counter > 400);
}

static void the_ways_down_that_a_router_took_are_back_soon_after_it_is_revoked(void **state)
{
	struct story *story = *state;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	(void)graph_settled(story, "01 02 23 34");
	(void)add_leaf(story, "4");
	m = story->members;
	for (size_t i = 3; i <= 5; i++) {
		const struct hopseal_piece piece = text_from(m[i], &hopseal_addr_sink);

		assert_int_equal(forge_piece(m[1], m[0], &piece), HOPSEAL_REASON_NONE);
		assert_false(tree_leads_down(m[0], m[i]));
	}
	revoke_at(m[0], m[1]);
	story_run(story, SECONDS(130));
	for (size_t i = 2; i <= 5; i++) {
		assert_true(pattern_crosses(m[0], m[i], 20));
	}
}

static void a_leaf_cannot_hold_every_reassembly_buffer(void **state)
{
	struct story *story = *state;
	struct member *forger;
	struct member **m;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	(void)graph_settled(story, "01");
	forger = add_leaf(story, "0");
	m = story->members;
	for (int round = 0; round < 5; round++) {
		for (uint8_t tag = 0; tag < CONFIG_HOPSEAL_REASSEMBLY_BUFFERS; tag++) {
			const uint8_t first[] = {0xc0, 200, 0, tag, 0x7a, 0x33, 59};

			(void)forge(forger, m[0], first, sizeof(first));
		}
		assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 300 + round), 0);
		story_run(story, SECONDS(1));
		assert_int_equal(m[0]->datagrams, round + 1);
	}
}

/* Each number is newer than the one before, and the first is newer than the last. */
static void a_router_finds_a_parent_although_numbers_have_been_set_in_a_circle(void **state)
{
	struct story *story = *state;
	struct member **m = graph_settled(story, "01 12 03 34");
	uint16_t numbers[] = {44000, 44000, 0, 22000, 22000};

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		member_core(m[i])->mesh.offer.number = numbers[i];
	}
	members_set_loss(m[4], m[2], 0);
	host_node_power_off(m[3]->node);
	story_run(story, MINUTES(5));
	assert_ptr_equal(member_parent(m[4]), m[2]);
	assert_true(pattern_crosses(m[0], m[4], 20));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_leaf_can_forge_its_parents_multicast_but_no_reading_and_no_unicast),
		STORY(only_the_sink_sends_from_the_anycast_address),
		STORY(a_router_cannot_draw_the_sinks_own_address_to_itself),
		STORY(a_child_cannot_feign_a_loop),
		STORY(a_forged_beacon_does_not_part_a_parent_and_its_child),
		STORY(the_ways_down_that_a_router_took_are_back_soon_after_it_is_revoked),
		STORY(a_leaf_cannot_hold_every_reassembly_buffer),
		STORY(a_router_finds_a_parent_although_numbers_have_been_set_in_a_circle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
