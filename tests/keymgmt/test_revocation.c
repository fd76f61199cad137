/* SPDX-License-Identifier: Apache-2.0 */

/* Revocation lists: what they close, how they spread, and what cannot undo them. */

#include "common/cbor.h"
#include "support/wire.h"

#define SERIALS_MAX 128

static uint32_t version_of(const struct member *member)
{
	struct hopseal_node_info info;

	assert_int_equal(hopseal_node_info(member_core(member), &info), 0);
	return info.revocation_version;
}

static int offer(struct member *member, struct blob list)
{
	return hopseal_node_revoke(member_core(member), list.data, list.len);
}

/* The last serial is the given one; no member has the others. */
static struct blob list_of(const struct story *story, uint32_t version, size_t count, uint32_t last)
{
	uint32_t serials[SERIALS_MAX + 1];

	for (size_t i = 0; i < count; i++) {
		serials[i] = i == count - 1 ? last : 1000 + (uint32_t)i;
	}
	return authority_revocations(&story->authority, version, serials, count);
}

static struct member *add_with_serial(struct story *story, double x, uint32_t serial)
{
	struct member *member = story_add_spec(
		story, (struct member_spec){HOPSEAL_ROLE_LEAF, {x, 0, 0}, .off = true});
	const struct claims claims = {member->addr, serial, HOPSEAL_ROLE_LEAF,
				      member->identity.key};

	member->identity.credential = authority_credential(&story->authority, &claims);
	member_provision(member);
	member_power_on(member);
	return member;
}

static void a_list_closes_the_link_as_soon_as_it_is_verified(void **state)
{
	struct story *story = *state;
	struct pair pair;
	size_t delivered;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 1000);
	pair = story_add_joined_pair(story);
	assert_int_equal(offer(pair.sink, story_revocations(story, &pair.router, 1)), 0);
	story_run(story, pair.sink->node->curve_us[HOPSEAL_CURVE_VERIFY] + 1);
	assert_int_equal(pair.sink->reasons[HOPSEAL_REASON_CREDENTIAL_REVOKED], 1);
	assert_false(member_link(pair.sink, pair.router, NULL));

	delivered = pair.router->delivered;
	story_run(story, MINUTES(2));
	assert_int_equal(pair.router->delivered, delivered);
	assert_int_equal(pair.sink->events[HOPSEAL_EVENT_LINK_UP], 1);
}

static void a_list_that_comes_during_a_handshake_stops_it(void **state)
{
	for (uint64_t offset = 0; offset < MS(200); offset += MS(4)) {
		struct story *story = story_new(1);
		struct pair pair = story_add_pair(story);

		assert_int_equal(hopseal_node_connect(member_core(pair.router), &pair.sink->addr),
				 0);
		story_run(story, offset);
		assert_int_equal(offer(pair.sink, story_revocations(story, &pair.router, 1)), 0);
		story_run(story, SECONDS(1));
		assert_true(member_counter(pair.sink, HOPSEAL_REASON_CREDENTIAL_REVOKED) > 0);
		assert_false(member_link(pair.sink, pair.router, NULL));
		story_free(story);
	}
}

static void a_full_list_spreads_over_hops_and_survives_reboots(void **state)
{
	struct story *story = *state;
	struct member *chain[5];

	for (size_t i = 0; i < COUNT_OF(chain); i++) {
		chain[i] =
			i == 4 ? add_with_serial(story, 40, UINT32_MAX)
			       : story_add(story, i == 0 ? HOPSEAL_ROLE_SINK : HOPSEAL_ROLE_ROUTER,
					   10.0 * (double)i, 0);
		for (size_t j = 0; j + 1 < i; j++) {
			members_set_loss(chain[i], chain[j], 100);
		}
	}
	assert_true(story_run_until_agreed(story, chain[3], chain[4], SECONDS(60)));
	assert_int_equal(offer(chain[0], list_of(story, UINT32_MAX, SERIALS_MAX, UINT32_MAX)), 0);
	story_run(story, SECONDS(5));
	assert_false(member_link(chain[3], chain[4], NULL));
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(version_of(chain[i]), UINT32_MAX);
		host_node_power_off(chain[i]->node);
	}

	member_power_on(chain[3]);
	host_node_reboot(chain[4]->node);
	assert_int_equal(hopseal_node_connect(member_core(chain[4]), &chain[3]->addr), 0);
	story_run(story, SECONDS(2));
	assert_int_equal(version_of(chain[3]), UINT32_MAX);
	assert_int_equal(member_counter(chain[3], HOPSEAL_REASON_CREDENTIAL_REVOKED), 1);
	assert_false(member_link(chain[3], chain[4], NULL));
}

static void a_list_of_129_serials_or_out_of_order_is_refused(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct blob huge = {.len = HOPSEAL_REVOCATION_MAX_SIZE + 1};

	assert_int_equal(offer(sink, list_of(story, 1, SERIALS_MAX + 1, 5000)), -EBADMSG);
	assert_int_equal(offer(sink, list_of(story, 1, 2, 999)), -EBADMSG);
	assert_int_equal(offer(sink, list_of(story, 0, 1, 999)), -EBADMSG);
	assert_int_equal(offer(sink, huge), -EMSGSIZE);
	story_run(story, SECONDS(1));
	assert_int_equal(version_of(sink), 0);
}

static void a_node_never_goes_back_to_an_older_list(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_pair(story);

	assert_int_equal(offer(pair.sink, list_of(story, 7, 1, 999)), 0);
	assert_int_equal(offer(pair.router, list_of(story, 6, 1, 998)), 0);
	assert_int_equal(offer(pair.sink, list_of(story, 8, 1, 999)), -EBUSY);
	story_run(story, SECONDS(5));
	assert_int_equal(offer(pair.sink, list_of(story, 6, 0, 0)), -EALREADY);
	assert_int_equal(offer(pair.sink, list_of(story, 7, 0, 0)), -EALREADY);
	story_run(story, SECONDS(1));
	assert_int_equal(pair.sink->events[HOPSEAL_EVENT_REVOCATION], 1);
	assert_int_equal(version_of(pair.sink), 7);
	assert_int_equal(version_of(pair.router), 7);
}

static void a_list_with_a_bad_signature_is_counted_and_changes_nothing(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);

	assert_int_equal(offer(pair.sink,
			       authority_revocations(&story->foreign, 9, &pair.router->serial, 1)),
			 0);
	story_run(story, SECONDS(1));
	assert_int_equal(member_counter(pair.sink, HOPSEAL_REASON_REVOCATION_INVALID), 1);
	assert_int_equal(version_of(pair.sink), 0);
	assert_int_equal(pair.sink->node->flash.writes, 0);
	assert_true(members_agree(pair.sink, pair.router));
}

static void a_sink_with_a_week_old_flash_relearns_the_list(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct member *outcast = story_add(story, HOPSEAL_ROLE_LEAF, 0, 10);
	static struct host_flash_image old;

	assert_int_equal(offer(pair.sink, story_revocations(story, NULL, 0)), 0);
	story_run(story, SECONDS(10));
	old = pair.sink->node->flash.image;
	assert_int_equal(offer(pair.sink, story_revocations(story, &outcast, 1)), 0);
	story_run(story, SECONDS(1));
	host_node_power_off(outcast->node);
	story_run(story, DAYS(7));

	host_node_power_off(pair.sink->node);
	pair.sink->node->flash.image = old;
	member_power_on(pair.sink);
	member_power_on(outcast);
	story_run(story, SECONDS(10));
	assert_int_equal(version_of(pair.sink), 2);
	assert_false(member_link(pair.sink, outcast, NULL));
	assert_true(story_run_until_delivered(story, pair.router, 2, MINUTES(3)));
}

/* Answers each request as late and with as few bytes as it may, and claims a newer list again. */
static void stall(struct member *liar, struct member *victim)
{
	const struct hopseal_fetch *rev = &member_core(victim)->keymgmt.fetch;
	uint8_t body[HOPSEAL_PAYLOAD_MAX] = {0};
	struct hopseal_writer w = hopseal_writer_of(body, sizeof(body));
	struct host_frame frame;

	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_LIST_PART);
	hopseal_cbor_put_int(&w, UINT32_MAX);
	hopseal_cbor_put_int(&w, rev->incoming.len);
	hopseal_cbor_put_int(&w, HOPSEAL_REVOCATION_MAX_SIZE);
	hopseal_cbor_put_bytes(&w, &body[sizeof(body) - 1], 1);
	frame = wire_from(liar, victim, 6, HOPSEAL_UDP_CONTROL, body, w.len);
	member_hear(victim, &frame);
}

static void a_neighbour_cannot_keep_out_the_list_that_names_it(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct member *liar = story_add(story, HOPSEAL_ROLE_LEAF, 20, 0);
	struct hopseal_object *claimed = &member_core(liar)->keymgmt.list;

	members_set_loss(liar, pair.sink, 100);
	claimed->version = UINT32_MAX;
	assert_true(story_run_until_agreed(story, liar, pair.router, SECONDS(10)));
	story_run(story, SECONDS(1));
	assert_int_equal(offer(pair.sink, story_revocations(story, &liar, 1)), 0);
	for (int second = 0; member_link(pair.router, liar, NULL); second++) {
		assert_true(second < 15);
		stall(liar, pair.router);
		story_run(story, SECONDS(1));
	}
	assert_int_equal(version_of(pair.router), 1);
	assert_true(member_counter(pair.router, HOPSEAL_REASON_MESSAGE_MALFORMED) > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_list_closes_the_link_as_soon_as_it_is_verified),
		cmocka_unit_test(a_list_that_comes_during_a_handshake_stops_it),
		STORY(a_full_list_spreads_over_hops_and_survives_reboots),
		STORY(a_list_of_129_serials_or_out_of_order_is_refused),
		STORY(a_node_never_goes_back_to_an_older_list),
		STORY(a_list_with_a_bad_signature_is_counted_and_changes_nothing),
		STORY(a_sink_with_a_week_old_flash_relearns_the_list),
		STORY(a_neighbour_cannot_keep_out_the_list_that_names_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
