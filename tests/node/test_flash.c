/* SPDX-License-Identifier: Apache-2.0 */

/* What is written to flash, and what a power cut leaves of it. */

#include "support/wire.h"

static uint32_t version_of(const struct member *member)
{
	struct hopseal_node_info info;

	assert_int_equal(hopseal_node_info(member_core(member), &info), 0);
	assert_int_equal(info.serial, member->serial);
	return info.revocation_version;
}

static void revoke_next(struct member *member)
{
	const struct blob list = story_revocations(member->story, NULL, 0);

	assert_int_equal(hopseal_node_revoke(member_core(member), list.data, list.len), 0);
	story_run(member->story, MS(100));
}

static void set_next(struct member *member)
{
	int32_t value = hopseal_node_get(member_core(member), HOPSEAL_SETTING_READING_INTERVAL);

	(void)hopseal_node_set(member_core(member), HOPSEAL_SETTING_READING_INTERVAL, value + 1);
}

static uint32_t settings_made(const struct member *member)
{
	return (uint32_t)hopseal_node_get(member_core(member), HOPSEAL_SETTING_READING_INTERVAL) -
	       CONFIG_HOPSEAL_READING_INTERVAL_S * 1000;
}

/* Cuts the power at each operation of the first, second and third save. */
static void survives_every_cut(void (*save_next)(struct member *member),
			       uint32_t (*saves_kept)(const struct member *member))
{
	for (uint32_t before = 0; before < 3; before++) {
		bool was_cut = true;

		for (uint32_t cut = 1; was_cut; cut++) {
			struct story *story = story_new(1);
			struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);

			for (uint32_t i = 0; i < before; i++) {
				save_next(sink);
			}
			sink->node->flash.cut_in = cut;
			save_next(sink);
			was_cut = !sink->node->powered;
			assert_true(was_cut || cut > 2);
			sink->node->flash.cut_in = 0;

			host_node_power_off(sink->node);
			member_power_on(sink);
			story_run(story, MS(100));
			assert_in_range(saves_kept(sink), was_cut ? before : before + 1,
					before + 1);

			save_next(sink);
			host_node_reboot(sink->node);
			story_run(story, MS(100));
			assert_true(saves_kept(sink) > before);
			story_free(story);
		}
	}
}

static void a_power_cut_leaves_the_old_list_or_the_new(void **state)
{
	survives_every_cut(revoke_next, version_of);
}

static void a_power_cut_leaves_the_old_setting_or_the_new(void **state)
{
	survives_every_cut(set_next, settings_made);
}

static void a_power_cut_leaves_the_old_identity_or_the_new(void **state)
{
	struct member *sink = story_add(*state, HOPSEAL_ROLE_SINK, 0, 0);
	const struct hopseal_flash flash = host_flash_ops(&sink->node->flash);
	struct hopseal_node_info info;
	int err = -EIO;

	for (uint32_t cut = 1; err != 0; cut++) {
		struct identity moved = sink->identity;

		moved.channel++;

		const struct blob record = identity_record(&moved);

		host_node_power_off(sink->node);
		member_provision(sink);
		sink->node->flash.cut_in = cut;
		err = hopseal_store_save(&flash, host_flash_offset(HOPSEAL_RECORD_IDENTITY),
					 HOPSEAL_RECORD_IDENTITY, record.data, record.len);
		assert_true(err != 0 || cut > 3);
		sink->node->flash.cut_in = 0;
		member_power_on(sink);
		assert_int_equal(hopseal_node_info(member_core(sink), &info), 0);
		assert_in_range(info.channel, err == 0 ? moved.channel : STORY_CHANNEL,
				moved.channel);
	}
}

static int refuse_to_save(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len)
{
	return -EIO;
}

static void a_list_that_cannot_be_stored_is_still_enforced(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	struct hopseal_node *node = member_core(pair.sink);
	const struct blob list = story_revocations(story, &pair.router, 1);
	struct hopseal_port port = *node->env.port;

	port.save = refuse_to_save;
	node->env.port = &port;
	assert_int_equal(hopseal_node_revoke(node, list.data, list.len), 0);
	story_run(story, MS(100));
	assert_false(member_link(pair.sink, pair.router, NULL));
	assert_int_equal(hopseal_node_set(node, HOPSEAL_SETTING_SECURITY_LEVEL, 7), -EIO);
	assert_int_equal(hopseal_node_get(node, HOPSEAL_SETTING_SECURITY_LEVEL), 6);
	assert_int_equal(member_counter(pair.sink, HOPSEAL_REASON_STORAGE_FAILED), 2);
}

static void a_day_of_traffic_and_a_boot_loop_write_nothing(void **state)
{
	struct story *story = *state;
	struct pair pair = story_add_joined_pair(story);
	uint32_t operations = 0;

	revoke_next(pair.sink);
	story_run(story, SECONDS(2));
	assert_int_equal(version_of(pair.router), 1);
	for (size_t i = 0; i < 2; i++) {
		story->members[i]->node->flash.writes = 0;
		story->members[i]->node->flash.erases = 0;
	}
	story_run(story, DAYS(1));
	assert_true(pair.router->events[HOPSEAL_EVENT_LINK_UPDATED] >= 23);
	assert_int_equal(pair.router->events[HOPSEAL_EVENT_LINK_REKEYED], 1);
	for (size_t i = 0; i < 40; i++) {
		host_node_reboot(story->members[i % 2]->node);
		story_run(story, MS(50 * i));
	}
	for (size_t i = 0; i < 2; i++) {
		operations += story->members[i]->node->flash.writes +
			      story->members[i]->node->flash.erases;
	}
	assert_int_equal(operations, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_power_cut_leaves_the_old_list_or_the_new),
		cmocka_unit_test(a_power_cut_leaves_the_old_setting_or_the_new),
		STORY(a_power_cut_leaves_the_old_identity_or_the_new),
		STORY(a_list_that_cannot_be_stored_is_still_enforced),
		STORY(a_day_of_traffic_and_a_boot_loop_write_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
