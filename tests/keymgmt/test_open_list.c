/* SPDX-License-Identifier: Apache-2.0 */

/* A revocation list that travels with no link, or up from a sleeper, and what that can cost. */

#include "common/cbor.h"
#include "keymgmt/internal.h"
#include "support/wire.h"

#define SERIALS_MAX 128

static const struct hopseal_addr nobody = {{0x06, 1, 2, 3, 4, 5, 6, 7}};

static uint32_t version_of(const struct member *member)
{
	return hopseal_keymgmt_list_version(&member_core(member)->keymgmt);
}

static bool has_list(void *ctx)
{
	return version_of(ctx) > 0;
}

/* The longest that there can be, which names no member. */
static void give_full_list(struct member *member, const struct key_pair *authority)
{
	uint32_t serials[SERIALS_MAX];
	struct blob list;

	for (size_t i = 0; i < SERIALS_MAX; i++) {
		serials[i] = 1000 + (uint32_t)i;
	}
	list = authority_revocations(authority, 1, serials, SERIALS_MAX);
	assert_int_equal(hopseal_node_revoke(member_core(member), list.data, list.len), 0);
	assert_true(story_run_until(member->story, has_list, member, SECONDS(1)));
}

/* As a beacon does. */
static void announce(struct member *to, const struct hopseal_addr *from, uint32_t version)
{
	hopseal_keymgmt_announced(&member_core(to)->keymgmt, from,
				  &(struct hopseal_versions){{version}}, 0);
	hopseal_node_timer(member_core(to));
}

static struct hopseal_writer begin_datagram(uint8_t body[HOPSEAL_PAYLOAD_MAX],
					    enum hopseal_handshake_type type, uint32_t version,
					    uint32_t offset)
{
	struct hopseal_writer w = hopseal_writer_of(body, HOPSEAL_PAYLOAD_MAX);

	hopseal_put_u8(&w, (uint8_t)(type << 4));
	hopseal_put_u8(&w, 0);
	hopseal_cbor_put_int(&w, version);
	hopseal_cbor_put_int(&w, offset);
	return w;
}

static void ask(struct member *member, uint32_t version, uint32_t offset)
{
	uint8_t body[HOPSEAL_PAYLOAD_MAX];
	const struct hopseal_writer w =
		begin_datagram(body, HOPSEAL_OPEN_LIST_GET, version, offset);
	const struct host_frame frame = wire_handshake(&nobody, &member->addr, body, w.len);

	member_hear(member, &frame);
}

static void a_full_list_climbs_from_a_sleeping_leaf_within_a_poll(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *leaf = story_add(story, HOPSEAL_ROLE_LEAF, 10, 0);

	story_run(story, MINUTES(1));
	give_full_list(leaf, &story->authority);
	assert_true(story_run_until(story, has_list, sink, SECONDS(31)));
}

static void a_sleeper_fetches_a_full_list_from_a_stranger_and_keeps_it(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *leaf = story_add(story, HOPSEAL_ROLE_LEAF, 5, 0);
	struct member *stranger;

	story_run(story, MINUTES(1));
	stranger = story_add(story, HOPSEAL_ROLE_SINK, 20, 0);
	members_set_loss(sink, stranger, 100);
	give_full_list(stranger, &story->authority);
	announce(leaf, &stranger->addr, 1);
	assert_true(story_run_until(story, has_list, leaf, SECONDS(2)));
	assert_false(member_link(leaf, stranger, NULL));
	host_node_power_off(stranger->node);
	host_node_reboot(leaf->node);
	assert_true(story_run_until(story, has_list, sink, MINUTES(1)));
}

static void a_list_of_another_authority_is_counted_and_seldom_fetched(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *foreign = story_add_spec(
		story, (struct member_spec){
			       HOPSEAL_ROLE_SINK, {10, 0, 0}, .credential = CREDENTIAL_FOREIGN});

	give_full_list(foreign, &story->foreign);
	for (int second = 0; second < 590; second++) {
		announce(sink, &foreign->addr, 1);
		story_run(story, SECONDS(1));
	}
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_REVOCATION_INVALID), 10);
	assert_int_equal(version_of(sink), 0);
	assert_int_equal(sink->node->flash.writes, 0);
}

static void a_stranger_that_claims_a_list_it_lacks_takes_only_its_turn(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *honest;

	announce(sink, &nobody, UINT32_MAX);
	honest = story_add(story, HOPSEAL_ROLE_SINK, 10, 0);
	give_full_list(honest, &story->authority);
	announce(sink, &honest->addr, 1);
	for (int second = 0; !has_list(sink); second++) {
		assert_true(second < 65);
		announce(sink, &nobody, UINT32_MAX);
		story_run(story, SECONDS(1));
	}
}

static void a_sleeper_spends_few_frames_on_forged_claims_and_requests(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *leaf = story_add(story, HOPSEAL_ROLE_LEAF, 10, 0);
	struct hopseal_addr liar = nobody;
	struct tape tape;

	give_full_list(sink, &story->authority);
	assert_true(story_run_until(story, has_list, leaf, MINUTES(1)));
	tape_start(&tape, story);
	for (int second = 0; second < 3500; second++) {
		liar.bytes[7]++;
		announce(leaf, &liar, 2);
		ask(leaf, 1, 0);
		story_run(story, SECONDS(1));
	}
	assert_in_range(tape_count(&tape, WIRE_HANDSHAKE, HOPSEAL_OPEN_LIST_GET), 4, 4 * 32);
	assert_in_range(tape_count(&tape, WIRE_HANDSHAKE, HOPSEAL_OPEN_LIST_PART), 24, 24 + 59);
	assert_int_equal(member_missing(leaf, 0, story_now(story) - SECONDS(10)), 0);
	tape_free(&tape);
}

static void a_router_answers_25_requests_a_second_and_no_bad_one(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct tape tape;

	tape_start(&tape, story);
	ask(sink, 0, 0);
	give_full_list(sink, &story->authority);
	ask(sink, 1, member_core(sink)->keymgmt.list.len);
	ask(sink, 1, UINT32_MAX);
	ask(sink, 2, 0);
	story_run(story, SECONDS(1));
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_MESSAGE_MALFORMED), 3);
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_HANDSHAKE_UNEXPECTED), 1);
	assert_int_equal(tape_count(&tape, WIRE_HANDSHAKE, HOPSEAL_OPEN_LIST_PART), 0);

	for (int i = 0; i < 1000; i++) {
		ask(sink, 1, 0);
		story_run(story, MS(10));
	}
	assert_in_range(tape_count(&tape, WIRE_HANDSHAKE, HOPSEAL_OPEN_LIST_PART), 250, 258);
	assert_true(member_counter(sink, HOPSEAL_REASON_RATE_LIMITED) > 700);
	tape_free(&tape);
}

static void offer_part(struct member *to, const struct hopseal_addr *from, uint32_t offset,
		       uint32_t total)
{
	static const uint8_t part[HOPSEAL_LIST_PART_SIZE];
	uint8_t body[HOPSEAL_PAYLOAD_MAX];
	struct hopseal_writer w = begin_datagram(body, HOPSEAL_OPEN_LIST_PART, 1, offset);
	struct host_frame frame;

	hopseal_cbor_put_int(&w, total);
	hopseal_cbor_put_bytes(&w, part, sizeof(part));
	frame = wire_handshake(from, &to->addr, body, w.len);
	member_hear(to, &frame);
}

static void parts_that_were_not_asked_for_or_do_not_fit_are_counted(void **state)
{
	static const struct hopseal_addr other = {{0x06, 9}};
	struct member *sink = story_add(*state, HOPSEAL_ROLE_SINK, 0, 0);

	offer_part(sink, &nobody, 0, 100);
	announce(sink, &nobody, 1);
	offer_part(sink, &other, 0, 100);
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_HANDSHAKE_UNEXPECTED), 2);
	offer_part(sink, &nobody, 0, HOPSEAL_REVOCATION_MAX_SIZE + 1);
	offer_part(sink, &nobody, HOPSEAL_REVOCATION_MAX_SIZE - 1, HOPSEAL_REVOCATION_MAX_SIZE);
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_MESSAGE_MALFORMED), 2);
	offer_part(sink, &nobody, 0, HOPSEAL_LIST_PART_SIZE);
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_REVOCATION_INVALID), 1);
}

static void a_member_that_claims_a_bad_list_again_and_again_is_rationed(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct hopseal_keymgmt *liar = &member_core(pair.router)->keymgmt;
	const struct blob list = authority_revocations(&story->foreign, 1, NULL, 0);
	uint64_t spent_us = pair.sink->node->curve_total_us;

	liar->list = (struct hopseal_object){.version = 1, .len = (uint16_t)list.len};
	memcpy(liar->list.bytes, list.data, list.len);
	for (int i = 0; i < 600; i++) {
		hopseal_keymgmt_greet_all(liar);
		hopseal_node_timer(member_core(pair.router));
		story_run(story, MS(100));
	}
	assert_true(member_counter(pair.sink, HOPSEAL_REASON_REVOCATION_INVALID) > 4);
	assert_true(pair.sink->node->curve_total_us - spent_us < MINUTES(1) / 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_full_list_climbs_from_a_sleeping_leaf_within_a_poll),
		STORY(a_sleeper_fetches_a_full_list_from_a_stranger_and_keeps_it),
		STORY(a_list_of_another_authority_is_counted_and_seldom_fetched),
		STORY(a_stranger_that_claims_a_list_it_lacks_takes_only_its_turn),
		STORY(a_sleeper_spends_few_frames_on_forged_claims_and_requests),
		STORY(a_router_answers_25_requests_a_second_and_no_bad_one),
		STORY(parts_that_were_not_asked_for_or_do_not_fit_are_counted),
		STORY(a_member_that_claims_a_bad_list_again_and_again_is_rationed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
