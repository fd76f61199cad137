/* SPDX-License-Identifier: Apache-2.0 */

/* Handshakes and rotations on a channel that loses frames. */

#include "channel.h"
#include "support/wire.h"

#define CONTACTS 1000

static void lose_30_percent(void *ctx, struct host_node *sender, struct host_frame *frame,
			    struct host_fate *fate)
{
	uint64_t *random = ctx;

	*random = host_mix(*random);
	fate->lost = *random % 100 < 30;
}

/* Each has its own losses. They share 20 seeds for keys, whose curve results are remembered. */
static void a_thousand_first_contacts_succeed_at_30_percent_loss(void **state)
{
	uint64_t slowest = 0;
	uint64_t total = 0;

	for (uint64_t contact = 0; contact < CONTACTS; contact++) {
		struct story *story = story_new(contact % 20);
		struct pair pair = story_add_pair(story);
		uint64_t random = contact;

		story_hook(story, lose_30_percent, &random);
		assert_int_equal(hopseal_node_connect(member_core(pair.router), &pair.sink->addr),
				 0);
		assert_true(story_run_until_agreed(story, pair.sink, pair.router, SECONDS(30)));
		assert_int_equal(pair.router->events[HOPSEAL_EVENT_HANDSHAKE_FAILED], 0);
		slowest = HOPSEAL_MAX(slowest, story_now(story));
		total += story_now(story);
		story_free(story);
	}
	print_message(
		"%d first contacts, each by its first handshake: mean %.2f s, slowest %.2f s\n",
		CONTACTS, (double)total / CONTACTS / 1e6, (double)slowest / 1e6);
}

/* Loses some sendings of one kind of message, each with all the MAC's retries. */
struct censor {
	enum wire_kind kind;
	uint8_t type;
	/* NULL for anybody's. */
	const struct member *sender;
	size_t left;
	bool losing;
	struct host_frame last;
};

static void censor_frames(void *ctx, struct host_node *sender, struct host_frame *frame,
			  struct host_fate *fate)
{
	const struct wire wire = wire_read(sender->user, frame);

	for (struct censor *c = ctx; c->type != 0; c++) {
		if (!wire_is(&wire, c->kind, c->type) ||
		    (c->sender != NULL && c->sender != sender->user)) {
			continue;
		}
		if (wire.fragment == 0 && memcmp(c->last.data, frame->data, frame->len) != 0) {
			c->last = *frame;
			c->losing = c->left > 0;
			c->left -= c->losing ? 1 : 0;
		}
		fate->lost = c->losing;
	}
}

static void both_finish_when_message_3_and_message_4_are_each_lost_twice(void **state)
{
	struct story *story = *state;
	struct censor censors[] = {{.kind = WIRE_HANDSHAKE, .type = HOPSEAL_MESSAGE_3, .left = 2},
				   {.kind = WIRE_HANDSHAKE, .type = HOPSEAL_MESSAGE_4, .left = 2},
				   {0}};
	struct pair pair = story_add_pair(story);

	story_hook(story, censor_frames, censors);
	assert_true(story_run_until_agreed(story, pair.sink, pair.router, SECONDS(15)));
	assert_int_equal(censors[0].left + censors[1].left, 0);
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(story->members[i]->events[HOPSEAL_EVENT_HANDSHAKE_FAILED], 0);
		assert_int_equal(story->members[i]->node->curve_jobs[HOPSEAL_CURVE_SIGN], 1);
	}
}

/* The message is held back for ten seconds, in which readings must flow without a pause. */
static void readings_flow_without(bool full, enum wire_kind kind, uint8_t type, bool from_sink)
{
	struct story *story = story_new(1);
	struct censor censors[2] = {{.kind = kind, .type = type, .left = SIZE_MAX}};
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 250);
	pair = story_add_joined_pair(story);
	censors[0].sender = from_sink ? pair.sink : pair.router;
	story_hook(story, censor_frames, censors);
	assert_int_equal(hopseal_node_rekey(member_core(pair.router), NULL, full), 0);
	story_run(story, SECONDS(10));
	assert_true(censors[0].left < SIZE_MAX);
	assert_int_equal(member_missing(pair.router, 0, story_now(story) - SECONDS(1)), 0);

	story_hook(story, NULL, NULL);
	story_run(story, SECONDS(40));
	assert_true(members_agree(pair.sink, pair.router));
	assert_int_equal(member_rotations(pair.router), 1);
	assert_int_equal(member_missing(pair.router, 0, story_now(story) - SECONDS(1)), 0);
	assert_int_equal(member_counter(pair.sink, HOPSEAL_REASON_UNKNOWN_KEY), 0);
	assert_int_equal(pair.router->events[HOPSEAL_EVENT_LINK_DOWN], 0);
	story_free(story);
}

static void the_old_key_works_until_the_new_one_is_confirmed(void **state)
{
	readings_flow_without(false, WIRE_CONTROL, HOPSEAL_CONTROL_UPDATE, false);
	for (int type = HOPSEAL_MESSAGE_1; type <= HOPSEAL_MESSAGE_4; type++) {
		readings_flow_without(true, WIRE_HANDSHAKE, type, type % 2 == 0);
	}
	for (int i = 0; i < 4; i++) {
		readings_flow_without(i >= 2, WIRE_CONTROL, HOPSEAL_CONTROL_HELLO, i % 2 == 0);
	}
}

static void a_key_that_cannot_be_replaced_expires(void **state)
{
	struct story *story = *state;
	struct censor censors[2] = {
		{.kind = WIRE_CONTROL, .type = HOPSEAL_CONTROL_UPDATE, .left = SIZE_MAX}};
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 100 * 1000);
	pair = story_add_joined_pair(story);
	story_hook(story, censor_frames, censors);
	story_run(story, SECONDS(3 * 100 + 600 - 1));
	assert_int_equal(pair.router->events[HOPSEAL_EVENT_LINK_DOWN], 0);
	story_run(story, SECONDS(2));
	assert_int_equal(pair.router->reasons[HOPSEAL_REASON_KEY_EXPIRED], 1);
	assert_int_equal(member_counter(pair.sink, HOPSEAL_REASON_KEY_EXPIRED), 1);
	assert_true(story_run_until_delivered(story, pair.router, 1, SECONDS(90)));
}

static void updates_do_not_keep_a_link_whose_handshakes_fail(void **state)
{
	struct story *story = *state;
	struct censor censors[2] = {
		{.kind = WIRE_HANDSHAKE, .type = HOPSEAL_MESSAGE_1, .left = SIZE_MAX}};
	struct pair pair;

	story_set(story, HOPSEAL_SETTING_KEY_UPDATE_INTERVAL, 60 * 1000);
	story_set(story, HOPSEAL_SETTING_HANDSHAKE_INTERVAL, 100 * 1000);
	pair = story_add_joined_pair(story);
	story_hook(story, censor_frames, censors);
	story_run(story, SECONDS(3 * 100 + 600 + 1));
	assert_true(pair.router->events[HOPSEAL_EVENT_LINK_UPDATED] >= 8);
	assert_true(pair.router->reasons[HOPSEAL_REASON_HANDSHAKE_TIMEOUT] > 0);
	assert_int_equal(pair.router->reasons[HOPSEAL_REASON_KEY_EXPIRED], 1);
	assert_false(member_link(pair.sink, pair.router, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thousand_first_contacts_succeed_at_30_percent_loss),
		STORY(both_finish_when_message_3_and_message_4_are_each_lost_twice),
		cmocka_unit_test(the_old_key_works_until_the_new_one_is_confirmed),
		STORY(a_key_that_cannot_be_replaced_expires),
		STORY(updates_do_not_keep_a_link_whose_handshakes_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
