/* SPDX-License-Identifier: Apache-2.0 */

/* What the mesh will not carry or believe, and the error or counter that says so. */

#include "graph.h"

#include "common/cbor.h"
#include "support/wire.h"

#define PAYLOAD_MAX (HOPSEAL_MTU - 48)
#define QUEUE       CONFIG_HOPSEAL_QUEUE_FRAMES
#define MESH_HEADER 18

static const struct hopseal_addr nobody = {{0x02, 0x48, 0x53, 9, 9, 9, 9, 9}};

static struct member **chain(struct story *story)
{
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	return graph_settled(story, "01 12 23");
}

/* UDP behind a mesh header, as `by` would hand it to `to`. */
struct relayed {
	const struct hopseal_addr *originator;
	const struct hopseal_addr *final;
	uint8_t hops_left;
	uint16_t port;
	struct hopseal_span body;
};

static enum hopseal_reason relay(struct member *by, struct member *to, struct relayed frame)
{
	const struct hopseal_udp udp = {frame.port, frame.port, frame.body.data, frame.body.len};
	uint8_t bytes[HOPSEAL_FRAME_MAX];
	struct hopseal_writer w = hopseal_writer_of(bytes, sizeof(bytes));

	hopseal_put_u8(&w, 0x8f);
	hopseal_put_u8(&w, frame.hops_left);
	hopseal_put(&w, frame.originator->bytes, sizeof(frame.originator->bytes));
	hopseal_put(&w, frame.final->bytes, sizeof(frame.final->bytes));
	hopseal_lowpan_put_udp(&w, frame.originator, frame.final, &udp);
	hopseal_put(&w, udp.payload, udp.len);
	return forge(by, to, bytes, w.len);
}

static void an_oversized_datagram_is_refused_whole(void **state)
{
	struct member **m = chain(*state);

	assert_int_equal(pattern_send(m[3], &m[0]->addr, PAYLOAD_MAX + 1), -EMSGSIZE);
	assert_int_equal(pattern_send(m[3], &m[0]->addr, 2 * HOPSEAL_MTU), -EMSGSIZE);
	assert_int_equal(member_counter(m[3], HOPSEAL_REASON_TOO_BIG), 2);
	assert_true(pattern_crosses(m[3], m[0], PAYLOAD_MAX));
	assert_int_equal(m[0]->datagrams, 1);
}

static void a_full_queue_refuses_a_datagram_whole_and_keeps_the_others(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);

	for (size_t i = 0; i < QUEUE - 1; i++) {
		assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, i), 0);
	}
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 100), -ENOBUFS);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 40), 0);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 1), -ENOBUFS);
	assert_int_equal(member_counter(m[1], HOPSEAL_REASON_QUEUE_FULL), 2);
	story_run(story, SECONDS(5));
	assert_int_equal(m[0]->datagrams, QUEUE);
}

static void under_overload_each_datagram_arrives_or_is_counted(void **state)
{
	struct story *story = *state;
	struct member **m;
	size_t offered = 0;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 0);
	m = graph_settled(story, "01 12 13 14 23 24 34");
	for (size_t round = 0; round < 300; round++) {
		for (size_t i = 1; i <= 4; i++, offered++) {
			(void)member_send(m[i], &hopseal_addr_sink, (const uint8_t *)&offered,
					  sizeof(offered));
		}
		story_run(story, MS(10));
	}
	story_run(story, SECONDS(20));
	assert_true(graph_counter(story, HOPSEAL_REASON_QUEUE_FULL) > 100);
	assert_in_range(m[0]->datagrams, 2 * QUEUE, offered);
	assert_int_equal(m[0]->datagrams + graph_counter(story, HOPSEAL_REASON_QUEUE_FULL),
			 offered);
}

static void a_push_back_does_not_recall_an_old_frame_that_had_the_same_number(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);
	struct hopseal_mesh *mesh = &member_core(m[1])->mesh;
	uint8_t number = mesh->links[mesh->parent].sequence;
	uint8_t body[4];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));
	struct host_frame frame;

	/* Each refusal takes a new number and no new room, so numbers come round first. */
	for (size_t len = 1; len <= 2; len++) {
		mesh->links[mesh->parent].sequence = number;
		assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, len), 0);
		story_run(story, MS(100));
	}
	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_PUSH_BACK);
	hopseal_cbor_put_int(&w, number);
	hopseal_cbor_put_int(&w, 1);
	frame = wire_from(m[0], m[1], 6, HOPSEAL_UDP_CONTROL, body, w.len);
	member_hear(m[1], &frame);
	story_run(story, SECONDS(2));
	assert_int_equal(m[0]->datagrams, 3);
	pattern_check(m[1], m[0], 2);
}

static void a_missing_route_is_an_error_at_the_sink_and_counted_there_for_others(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);

	assert_int_equal(pattern_send(m[0], &nobody, 10), -EHOSTUNREACH);
	assert_int_equal(pattern_send(m[3], &nobody, 10), 0);
	story_run(story, SECONDS(5));
	assert_int_equal(member_counter(m[0], HOPSEAL_REASON_NO_ROUTE), 2);
}

static void a_node_with_no_parent_counts_what_it_gives_up_on(void **state)
{
	struct story *story = *state;
	struct member *alone = story_add(story, HOPSEAL_ROLE_ROUTER, 0, 0);

	assert_int_equal(pattern_send(alone, &nobody, 10), 0);
	story_run(story, SECONDS(61));
	assert_int_equal(member_counter(alone, HOPSEAL_REASON_NO_ROUTE), 1);
}

static void a_datagram_for_a_dead_node_is_counted_once(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);

	host_node_power_off(m[3]->node);
	assert_int_equal(pattern_send(m[0], &m[3]->addr, 10), 0);
	story_run(story, SECONDS(130));
	assert_int_equal(graph_counter(story, HOPSEAL_REASON_UNDELIVERABLE) +
				 graph_counter(story, HOPSEAL_REASON_NO_ROUTE),
			 1);
	assert_int_equal(graph_counter(story, HOPSEAL_REASON_HOP_LIMIT), 0);
}

static void a_datagram_that_a_dead_sink_never_takes_is_undeliverable(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);

	host_node_power_off(m[0]->node);
	assert_int_equal(pattern_send(m[1], &m[0]->addr, 10), 0);
	story_run(story, SECONDS(61));
	assert_int_equal(member_counter(m[1], HOPSEAL_REASON_UNDELIVERABLE), 1);
}

static void lose_acks(void *ctx, struct host_node *sender, struct host_frame *frame,
		      struct host_fate *fate)
{
	fate->lost = host_frame_header(frame).audience == HOST_FOR_WAITING;
}

static void what_a_sink_never_acknowledged_before_it_rebooted_is_sent_again(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);

	story_hook(story, lose_acks, NULL);
	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 10), 0);
	story_run(story, MS(500));
	assert_int_equal(m[0]->datagrams, 1);
	story_hook(story, NULL, NULL);
	host_node_reboot(m[0]->node);
	story_run(story, SECONDS(20));
	assert_int_equal(m[0]->datagrams, 2);
}

static void what_a_sink_acknowledged_just_before_it_rebooted_is_not_sent_again(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);

	assert_int_equal(pattern_send(m[1], &hopseal_addr_sink, 10), 0);
	story_run(story, MS(20));
	host_node_reboot(m[0]->node);
	story_run(story, SECONDS(20));
	assert_int_equal(m[0]->datagrams, 1);
	assert_int_equal(member_counter(m[1], HOPSEAL_REASON_PEER_REBOOTED), 1);
}

static void a_frame_goes_no_further_than_its_hop_limit(void **state)
{
	struct story *story = *state;
	struct member **m = chain(story);
	struct relayed frame = {&m[3]->addr, &m[0]->addr, .hops_left = 2, .port = 7};

	assert_int_equal(relay(m[3], m[2], frame), HOPSEAL_REASON_NONE);
	story_run(story, SECONDS(1));
	assert_int_equal(member_counter(m[1], HOPSEAL_REASON_HOP_LIMIT), 1);
	frame.hops_left = 3;
	assert_int_equal(relay(m[3], m[2], frame), HOPSEAL_REASON_NONE);
	story_run(story, SECONDS(1));
	assert_int_equal(m[0]->datagrams, 1);
}

static void a_mesh_header_that_is_cut_short_is_refused(void **state)
{
	struct member **m = chain(*state);
	uint8_t header[MESH_HEADER] = {0x8f, 9};

	memcpy(&header[2], m[3]->addr.bytes, sizeof(m[3]->addr.bytes));
	memcpy(&header[10], m[0]->addr.bytes, sizeof(m[0]->addr.bytes));
	for (size_t len = 1; len <= sizeof(header); len++) {
		assert_int_equal(forge(m[3], m[2], header, len), HOPSEAL_REASON_MESSAGE_MALFORMED);
	}
}

static void a_forwarded_datagram_cannot_pass_for_a_control_message(void **state)
{
	/* A REPORT that says that its sender has lost its route. */
	static const uint8_t report[] = {5, 0xf4, 0xf4, 0x20, 0, 0, 0, 0, 0, 0x40};
	const struct hopseal_udp udp = {HOPSEAL_UDP_CONTROL, HOPSEAL_UDP_CONTROL, report,
					sizeof(report)};
	struct story *story = *state;
	struct member **m = chain(story);
	size_t changes = m[2]->events[HOPSEAL_EVENT_PARENT];
	uint8_t direct[32];
	struct hopseal_writer w = hopseal_writer_of(direct, sizeof(direct));

	assert_int_equal(hopseal_node_send_udp(member_core(m[0]), &m[2]->addr, &udp), -EACCES);
	/* Node 0 has node 1 pass it on in node 1's own name. */
	for (uint16_t port = HOPSEAL_UDP_HANDSHAKE; port <= HOPSEAL_UDP_CONTROL; port += 2) {
		assert_int_equal(relay(m[0], m[1],
				       (struct relayed){&m[1]->addr, &m[2]->addr, 9, port,
							hopseal_span_of(report, sizeof(report))}),
				 HOPSEAL_REASON_NONE);
	}
	story_run(story, SECONDS(1));
	assert_int_equal(member_counter(m[2], HOPSEAL_REASON_MESSAGE_MALFORMED), 2);
	assert_int_equal(m[2]->events[HOPSEAL_EVENT_PARENT], changes);
	assert_int_equal(m[2]->datagrams, 0);

	/* The same bytes from node 1 itself are believed. */
	hopseal_lowpan_put_udp(&w, &m[1]->addr, &m[2]->addr, &udp);
	hopseal_put(&w, report, sizeof(report));
	assert_int_equal(forge(m[1], m[2], direct, w.len), HOPSEAL_REASON_NONE);
	assert_null(member_parent(m[2]));
}

/* Its firmware plays a role that its credential does not give it. */
static void usurp(struct member *member, enum hopseal_role role, uint8_t depth)
{
	struct hopseal_node *node = member_core(member);

	node->env.role = role;
	node->mesh.offer = (struct hopseal_offer){.depth = depth};
}

static void nobody_follows(struct story *story, struct member *usurper)
{
	struct member *seeker = graph_add(story, HOPSEAL_ROLE_ROUTER, "1");

	story_run(story, SECONDS(60));
	assert_true(members_linked(seeker, usurper));
	assert_true(member_counter(seeker, HOPSEAL_REASON_ROLE) > 0);
	assert_int_equal(seeker->events[HOPSEAL_EVENT_PARENT], 0);
}

static void only_a_sink_may_claim_the_root(void **state)
{
	struct member **m = graph_settled(*state, "01");

	usurp(m[1], HOPSEAL_ROLE_SINK, 0);
	nobody_follows(*state, m[1]);
}

static void a_leaf_is_never_a_parent(void **state)
{
	struct story *story = *state;
	struct member *leaf;

	(void)graph_new(story, "");
	leaf = graph_add(story, HOPSEAL_ROLE_LEAF, "0");
	story_run(story, SECONDS(10));
	usurp(leaf, HOPSEAL_ROLE_ROUTER, 1);
	nobody_follows(story, leaf);
}

static void a_leaf_neither_forwards_nor_speaks_for_another(void **state)
{
	struct story *story = *state;
	struct member *router = chain(story)[3];
	struct member *leaf = graph_add(story, HOPSEAL_ROLE_LEAF, "3");

	assert_true(story_run_until_linked(story, leaf, router, SECONDS(10)));
	assert_int_equal(
		relay(router, leaf, (struct relayed){&router->addr, &nobody, 9, .port = 7}),
		HOPSEAL_REASON_ROLE);
	assert_int_equal(
		relay(leaf, router, (struct relayed){&nobody, &router->addr, 9, .port = 7}),
		HOPSEAL_REASON_ROLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(an_oversized_datagram_is_refused_whole),
		STORY(a_full_queue_refuses_a_datagram_whole_and_keeps_the_others),
		STORY(under_overload_each_datagram_arrives_or_is_counted),
		STORY(a_push_back_does_not_recall_an_old_frame_that_had_the_same_number),
		STORY(a_missing_route_is_an_error_at_the_sink_and_counted_there_for_others),
		STORY(a_node_with_no_parent_counts_what_it_gives_up_on),
		STORY(a_datagram_for_a_dead_node_is_counted_once),
		STORY(a_datagram_that_a_dead_sink_never_takes_is_undeliverable),
		STORY(what_a_sink_never_acknowledged_before_it_rebooted_is_sent_again),
		STORY(what_a_sink_acknowledged_just_before_it_rebooted_is_not_sent_again),
		STORY(a_frame_goes_no_further_than_its_hop_limit),
		STORY(a_mesh_header_that_is_cut_short_is_refused),
		STORY(a_forwarded_datagram_cannot_pass_for_a_control_message),
		STORY(only_a_sink_may_claim_the_root),
		STORY(a_leaf_is_never_a_parent),
		STORY(a_leaf_neither_forwards_nor_speaks_for_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
