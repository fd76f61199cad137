/* SPDX-License-Identifier: Apache-2.0 */

/* Who can give a node a prefix, what that costs, and whose addresses a node then believes. */

#include "common/cbor.h"
#include "device/device.h"
#include "forger.h"
#include "node/node.h"
#include "tree.h"

#define POLL_TIME SECONDS(35)

static const uint8_t ours[HOPSEAL_PREFIX_SIZE] = {0xfd, 1, 2, 3, 4, 5, 6, 7};
static const uint8_t forged[HOPSEAL_PREFIX_SIZE] = {0xfd, 0xba, 0xd0};
static const uint8_t none[HOPSEAL_PREFIX_SIZE];

static void put_frame(struct member *sink, const uint8_t *body, size_t len, uint32_t seed)
{
	char text[HOPSEAL_FRAMING_TEXT_SIZE];

	hopseal_framing_encode(text, hopseal_span_of(body, len), seed);
	(void)host_node_serial_write(sink->node, (const uint8_t *)text, strlen(text));
	(void)host_node_serial_write(sink->node, (const uint8_t *)"\n", 1);
	story_run(sink->story, SECONDS(1));
}

/* A gateway that gives its prefix and leaves. */
static void give_prefix(struct member *sink)
{
	static const uint8_t hello[] = {0x81, 1, 7, 0, 0, 0};
	uint8_t segment[4 + HOPSEAL_PREFIX_SIZE] = {0, 3, HOPSEAL_PREFIX_SIZE, 0};

	memcpy(&segment[4], ours, sizeof(ours));
	host_node_type(sink->node, "hopseal gateway attach");
	put_frame(sink, hello, sizeof(hello), 0);
	put_frame(sink, segment, sizeof(segment),
		  host_node_device(sink->node)->services.gateway.session.token);
}

static bool holds(const struct member *member, const uint8_t *prefix)
{
	struct hopseal_node_info info;

	assert_int_equal(hopseal_node_info(member_core(member), &info), 0);
	return memcmp(info.prefix, prefix, sizeof(info.prefix)) == 0;
}

static enum hopseal_reason offer(struct member *by, const struct hopseal_addr *as,
				 struct member *to, const uint8_t *prefix, uint32_t token)
{
	uint8_t body[16];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));
	struct hopseal_piece piece;

	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_PREFIX);
	hopseal_cbor_put_bytes(&w, prefix, HOPSEAL_PREFIX_SIZE);
	hopseal_cbor_put_int(&w, token);
	piece = forged_udp(as, &to->addr, HOPSEAL_UDP_CONTROL, hopseal_written(&w));
	piece.hops_left = HOPSEAL_HOPS_TURNED;
	return forge_piece(by, to, &piece);
}

static void no_member_can_offer_a_prefix_in_its_own_name(void **state)
{
	struct member **m = graph_settled(*state, "01 12 23");

	assert_int_equal(offer(m[1], &m[1]->addr, m[2], forged, 0), HOPSEAL_REASON_ROLE);
	assert_int_equal(offer(m[3], &m[3]->addr, m[2], forged, 0), HOPSEAL_REASON_ROLE);
	assert_int_equal(offer(m[2], &m[1]->addr, m[3], forged, 0), HOPSEAL_REASON_ROLE);
	assert_int_equal(offer(m[1], &m[2]->addr, m[0], forged, 0), HOPSEAL_REASON_ROLE);
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(m[i]->events[HOPSEAL_EVENT_PREFIX], 0);
	}
}

static void a_prefix_that_is_not_global_is_refused(void **state)
{
	static const uint8_t wrong[][HOPSEAL_PREFIX_SIZE] = {{0xfe, 0x80}, {0xff, 2}, {0, 0, 1}};
	struct member **m = graph_settled(*state, "01 12");

	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		assert_int_equal(offer(m[1], &m[0]->addr, m[2], wrong[i], 0),
				 HOPSEAL_REASON_MESSAGE_MALFORMED);
	}
}

static void the_sink_undoes_a_prefix_that_a_router_forged_in_its_name(void **state)
{
	struct member **m = graph_settled(*state, "01 12 23");

	assert_int_equal(offer(m[3], &m[0]->addr, m[2], forged, 0), HOPSEAL_REASON_NONE);
	story_run(*state, SECONDS(2));
	assert_true(holds(m[2], none));

	give_prefix(m[0]);
	story_run(*state, SECONDS(5));
	assert_int_equal(offer(m[3], &m[0]->addr, m[2], forged, 0), HOPSEAL_REASON_NONE);
	assert_true(holds(m[2], forged));
	story_run(*state, SECONDS(2));
	assert_true(holds(m[2], ours));
}

/* A parent of the first release does not name the sink. */
static void forget_sink(struct member *member)
{
	member_core(member)->keymgmt.sink = (struct hopseal_addr){0};
}

static void a_node_that_does_not_know_its_sink_believes_only_the_way_to_it(void **state)
{
	struct member **m = graph_settled(*state, "01 12 23");

	for (uint32_t token = 0; token < 3; token++) {
		forget_sink(m[3]);
		assert_int_equal(offer(m[2], &m[1]->addr, m[3], forged, token),
				 HOPSEAL_REASON_NONE);
		assert_int_equal(offer(m[2], &m[0]->addr, m[3], forged, token),
				 HOPSEAL_REASON_RATE_LIMITED);
		story_run(*state, SECONDS(6));
	}
	assert_int_equal(m[3]->events[HOPSEAL_EVENT_PREFIX], 0);

	forget_sink(m[3]);
	give_prefix(m[0]);
	story_run(*state, SECONDS(3));
	assert_true(holds(m[3], ours));
}

static void the_prefix_reaches_a_neighbour_of_the_sink_without_encryption(void **state)
{
	struct member **m;

	story_set(*state, HOPSEAL_SETTING_SECURITY_LEVEL, 2);
	m = graph_settled(*state, "01");
	give_prefix(m[0]);
	assert_true(holds(m[1], ours));
}

static bool is_answered(struct member *by, const struct hopseal_addr *as, struct member *to)
{
	uint8_t message[8] = {128};
	struct hopseal_writer checksum = hopseal_writer_of(&message[2], 2);
	struct hopseal_headers h = {.source = {0x20, 0x01, 0x0d, 0xb8, [15] = 1},
				    .protocol = 58,
				    .udp = {0, 0, message, sizeof(message)}};
	struct hopseal_piece piece = {.originator = *as, .final = to->addr, .hops_left = 9};
	struct hopseal_writer w = hopseal_writer_of(piece.data, sizeof(piece.data));
	struct hopseal_node *sink = member_core(to->story->members[0]);
	uint32_t before = hopseal_node_counter(sink, HOPSEAL_REASON_NO_ROUTE);

	hopseal_lowpan_address(ours, &to->addr, h.destination);
	hopseal_put_be(&checksum, hopseal_lowpan_payload_checksum(&h), 2);
	hopseal_lowpan_put_with(&w, as, &to->addr, ours, &h);
	hopseal_put(&w, message, sizeof(message));
	piece.len = (uint8_t)w.len;
	assert_int_equal(forge_piece(by, to, &piece), HOPSEAL_REASON_NONE);
	story_run(to->story, SECONDS(1));
	/* The gateway has left, so that is how an answer ends. */
	return hopseal_node_counter(sink, HOPSEAL_REASON_NO_ROUTE) > before;
}

static void only_the_sink_brings_packets_from_other_networks(void **state)
{
	struct member **m = graph_settled(*state, "01 12 23");

	give_prefix(m[0]);
	story_run(*state, SECONDS(10));
	assert_true(is_answered(m[1], &m[0]->addr, m[2]));
	assert_false(is_answered(m[1], &m[1]->addr, m[2]));
	assert_false(is_answered(m[2], &m[1]->addr, m[3]));
	assert_false(is_answered(m[1], &m[1]->addr, m[0]));
	assert_false(is_answered(m[1], &m[0]->addr, m[0]));
}

static uint32_t leaf_nanowatts(bool with_gateway, uint64_t seed)
{
	struct story *story = story_new(seed);
	struct member *sink = graph_settled(story, "01")[0];
	struct member *leaf = graph_add(story, HOPSEAL_ROLE_LEAF, "1");
	struct hopseal_energy_report report;

	if (with_gateway) {
		give_prefix(sink);
	}
	story_run(story, SECONDS(6 * 3600));
	assert_int_equal(leaf->events[HOPSEAL_EVENT_PREFIX], with_gateway);
	assert_int_equal(hopseal_node_energy(member_core(leaf), &report), 0);
	story_free(story);
	return report.mean_nanowatts;
}

static void the_prefix_costs_a_leaf_less_than_one_percent(void **state)
{
	/* The luck of one run moves a leaf's power by half a percent. */
	const uint32_t runs = 8;
	uint32_t without = 0;
	uint32_t with = 0;

	for (uint32_t seed = 1; seed <= runs; seed++) {
		without += leaf_nanowatts(false, seed);
		with += leaf_nanowatts(true, seed);
	}
	print_message("a leaf takes %u nW without a prefix, and %u nW with one\n", without / runs,
		      with / runs);
	assert_true(with < without + without / 100);
}

static void every_leaf_of_a_full_sink_and_a_full_router_gets_it_with_no_loss(void **state)
{
	struct story *story = *state;
	struct member *sink = graph_settled(story, "01")[0];

	for (int i = 0; i < 60; i++) {
		(void)graph_add(story, HOPSEAL_ROLE_LEAF, i < 15 ? "1" : "0");
		story_run(story, SECONDS(2));
	}
	story_run(story, SECONDS(120));
	give_prefix(sink);
	story_run(story, 4 * POLL_TIME);
	for (size_t i = 0; i < story->member_count; i++) {
		assert_true(holds(story->members[i], ours));
		assert_int_equal(member_counter(story->members[i], HOPSEAL_REASON_QUEUE_FULL), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(no_member_can_offer_a_prefix_in_its_own_name),
		STORY(a_prefix_that_is_not_global_is_refused),
		STORY(the_sink_undoes_a_prefix_that_a_router_forged_in_its_name),
		STORY(a_node_that_does_not_know_its_sink_believes_only_the_way_to_it),
		STORY(the_prefix_reaches_a_neighbour_of_the_sink_without_encryption),
		STORY(only_the_sink_brings_packets_from_other_networks),
		cmocka_unit_test(the_prefix_costs_a_leaf_less_than_one_percent),
		STORY(every_leaf_of_a_full_sink_and_a_full_router_gets_it_with_no_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
