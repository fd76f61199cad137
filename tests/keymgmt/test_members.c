/* SPDX-License-Identifier: Apache-2.0 */

/* What a member with a good credential and changed firmware can cost its parent in handshakes. */

#include "keymgmt/internal.h"
#include "support/wire.h"

#define STEPS 100

/* Begins a rekey that it will never finish. */
static void send_message_1(struct member *from, struct member *to, uint8_t id)
{
	static const uint8_t no_serial_or_cookie[HOPSEAL_SERIAL_SIZE + HOPSEAL_COOKIE_SIZE];
	static const int32_t suite = HOPSEAL_EDHOC_SUITE;
	static const uint8_t c_i = 0;
	struct hopseal_edhoc edhoc = {0};
	uint8_t body[HOPSEAL_PAYLOAD_MAX];
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));
	struct host_frame frame;

	hopseal_put_u8(&w, HOPSEAL_MESSAGE_1 << 4);
	hopseal_put_u8(&w, id);
	hopseal_put(&w, no_serial_or_cookie, sizeof(no_serial_or_cookie));
	assert_int_equal(hopseal_edhoc_write_1(&edhoc, &w, &suite, 1, &from->identity.key.point[1],
					       hopseal_span_of(&c_i, 1)),
			 0);
	frame = wire_from(from, to, 6, HOPSEAL_UDP_HANDSHAKE, body, w.len);
	member_hear(to, &frame);
}

static size_t sessions_in_use(const struct member *member)
{
	size_t count = 0;

	HOPSEAL_EACH_SESSION(&member_core(member)->keymgmt, s) {
		count += s->step != HOPSEAL_STEP_FREE;
	}
	return count;
}

static struct member *add_child(struct story *story, const struct member *sink, double y)
{
	struct member *leaf = story_add(story, HOPSEAL_ROLE_LEAF, 10, y);

	assert_true(story_run_until_agreed(story, sink, leaf, MINUTES(1)));
	return leaf;
}

static void one_member_holds_one_handshake_and_others_still_rekey(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *honest = add_child(story, sink, 0);
	struct member *greedy = add_child(story, sink, 1);

	for (uint8_t id = 0; id < 2 * HOPSEAL_SESSIONS; id++) {
		send_message_1(greedy, sink, id);
	}
	assert_int_equal(sessions_in_use(sink), 1);
	assert_int_equal(hopseal_node_rekey(member_core(honest), NULL, true), 0);
	story_run(story, SECONDS(1));
	assert_int_equal(honest->events[HOPSEAL_EVENT_LINK_REKEYED], 1);
}

static void a_newcomer_joins_while_as_many_members_as_slots_hold_on(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *greedy[HOPSEAL_SESSIONS];
	struct member *newcomer;

	for (size_t i = 0; i < COUNT_OF(greedy); i++) {
		greedy[i] = add_child(story, sink, (double)i);
	}
	newcomer = story_add(story, HOPSEAL_ROLE_ROUTER, -10, 0);
	for (uint8_t second = 0; member_parent(newcomer) != sink; second++) {
		assert_true(second < 10);
		for (size_t i = 0; i < COUNT_OF(greedy); i++) {
			send_message_1(greedy[i], sink, second);
		}
		story_run(story, SECONDS(1));
	}
}

enum abuse {
	UNFINISHED_REKEYS,
	WHOLE_REKEYS,
	/* Outside the link, where a handshake that ends well is repaid. */
	REBOOTS,
};

/* The share of its time that the sink spends on curve operations. */
static double share_under(enum abuse abuse, uint32_t slowdown, uint64_t spacing)
{
	struct story *story = story_new(1);
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *greedy = add_child(story, sink, 0);
	uint64_t spent_us = sink->node->curve_total_us;

	for (size_t op = 0; op < HOST_CURVE_OPS; op++) {
		sink->node->curve_us[op] *= slowdown;
	}
	for (uint32_t step = 0; step < STEPS; step++) {
		struct hopseal_keymgmt *km = &member_core(greedy)->keymgmt;

		if (abuse == UNFINISHED_REKEYS) {
			send_message_1(greedy, sink, (uint8_t)step);
		} else if (abuse == WHOLE_REKEYS) {
			km->links[0].rotate_at = 0;
			(void)hopseal_node_rekey(member_core(greedy), NULL, true);
		} else if (member_link(greedy, sink, NULL)) {
			host_node_reboot(greedy->node);
		}
		if (abuse == REBOOTS) {
			(void)hopseal_node_connect(member_core(greedy), &sink->addr);
		}
		story_run(story, spacing);
	}
	spent_us = sink->node->curve_total_us - spent_us;
	assert_true(member_counter(sink, HOPSEAL_REASON_RATE_LIMITED) > 0);
	story_free(story);
	return (double)spent_us / (double)(STEPS * spacing);
}

static void a_member_gets_under_5_percent_of_its_parents_cpu(void **state)
{
	static const char *const names[] = {"unfinished rekeys", "whole rekeys", "reboots"};

	for (enum abuse abuse = UNFINISHED_REKEYS; abuse <= REBOOTS; abuse++) {
		double fast = share_under(abuse, 1, MS(500));
		double slow = share_under(abuse, 30, SECONDS(6));

		print_message("%s: %.2f%%, and %.2f%% on a back end 30 times slower\n",
			      names[abuse], 100 * fast, 100 * slow);
		assert_true(fast < 0.05 && slow < 0.05);
	}
}

static void a_peer_with_the_shortest_handshake_interval_is_never_refused(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *eager;

	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 5000);
	eager = add_child(story, sink, 0);
	story_run(story, MINUTES(2));
	assert_true(eager->events[HOPSEAL_EVENT_LINK_REKEYED] >= 24);
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_RATE_LIMITED), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(one_member_holds_one_handshake_and_others_still_rekey),
		STORY(a_newcomer_joins_while_as_many_members_as_slots_hold_on),
		cmocka_unit_test(a_member_gets_under_5_percent_of_its_parents_cpu),
		STORY(a_peer_with_the_shortest_handshake_interval_is_never_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
