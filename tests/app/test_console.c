/* SPDX-License-Identifier: Apache-2.0 */

#include <stdio.h>

#include "mgmt/records.h"
#include "support/printed.h"
#include "support/story.h"

#define PEER "'0123456789abcdef'"

static const struct hopseal_addr peer = {{0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef}};

static void each_event_has_its_line(void **state)
{
	static const struct hopseal_status status = {
		.parent = {{0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef}},
		.depth = 2,
		.dbm = -8,
		.quality = 97,
		.mean_nanowatts = 12500,
		.lifetime_hours = 480000,
		.noise_dbm = -92,
		.counters = {[HOPSEAL_REASON_BAD_MIC] = 3, [HOPSEAL_REASON_LOOP] = 10},
	};
	static const uint8_t key[HOPSEAL_KEY_SIZE] = {0xf0, [15] = 0x0a};
	static const struct {
		struct hopseal_event event;
		const char *line;
	} cases[] = {
		{{HOPSEAL_EVENT_LINK_UP, &peer, .link.key_index = 1},
		 "{'event':'link','peer':" PEER ",'state':'up','key_index':1}"},
		{{HOPSEAL_EVENT_LINK_REKEYED, &peer, .link.key_index = 2},
		 "{'event':'link','peer':" PEER ",'state':'rekeyed','key_index':2}"},
		{{HOPSEAL_EVENT_LINK_UPDATED, &peer, .link.key_index = 3},
		 "{'event':'link','peer':" PEER ",'state':'updated','key_index':3}"},
		{{HOPSEAL_EVENT_LINK_DOWN, &peer, .reason = HOPSEAL_REASON_LINK_SILENT},
		 "{'event':'link','peer':" PEER ",'state':'down','reason':'link_silent'}"},
		{{HOPSEAL_EVENT_HANDSHAKE_FAILED, &peer, .reason = HOPSEAL_REASON_COUNT},
		 "{'event':'link','peer':" PEER ",'state':'failed','reason':'unknown'}"},
		{{HOPSEAL_EVENT_PARENT, NULL, .route = {0, UINT32_MAX}},
		 "{'event':'parent','peer':null,'depth':0,'cost':4294967295}"},
		{{HOPSEAL_EVENT_POWER, &peer, .power = {-20, 12}},
		 "{'event':'power','peer':" PEER ",'dbm':-20,'margin_db':12}"},
		{{HOPSEAL_EVENT_REVOCATION, NULL, .revocation_version = 100},
		 "{'event':'revocation','version':100}"},
		{{HOPSEAL_EVENT_ALARM, &peer, .mic_failures = 9},
		 "{'event':'alarm','from':" PEER ",'mic_failures':9}"},
		{{HOPSEAL_EVENT_STATUS, &peer, .status = &status},
		 "{'event':'status','from':" PEER ",'parent':" PEER ",'depth':2,'dbm':-8,"
		 "'quality':97,'revocation':0,'mean_nw':12500,'lifetime_hours':480000,"
		 "'counters':{'bad_mic':3,'loop':10},'reset':'unknown','faults':0,"
		 "'lifetime_capped':false,'version':null,'noise_dbm':-92}"},
		{{HOPSEAL_EVENT_KEY, NULL, .key = {key, 5}},
		 "{'event':'key','peer':null,'index':5,'key':'f000000000000000000000000000000a'}"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		hopseal_record_event(printed_encoder(), &cases[i].event);
		assert_string_equal(printed_last(), cases[i].line);
	}
}

static void each_ignored_setting_follows_the_boot_line(void **state)
{
	const struct hopseal_node_info info = {
		.addr = peer,
		.version = {0, 2, 0, 0},
		.ignored_settings =
			1U << HOPSEAL_SETTING_MAX_NEIGHBORS | 1U << HOPSEAL_SETTING_SIGNED_INTERVAL,
	};

	printed_clear();
	hopseal_record_boot(printed_encoder(), &info, "host");
	assert_string_equal(printed_all(),
			    "{'event':'boot','eui64':" PEER ",'role':'sink','firmware':'host',"
			    "'boot':0,'reset':'unknown','faults':0,'version':'0.2.0'}"
			    "{'event':'setting_ignored','name':'max_neighbors'}"
			    "{'event':'setting_ignored','name':'signed_interval'}");
}

static void a_reading_that_is_not_queued_says_why(void **state)
{
	struct story *story = *state;

	story->observer.line = printed_keep;
	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, 100);
	(void)story_add(story, HOPSEAL_ROLE_ROUTER, 0, 0);
	story_run(story, SECONDS(30));
	assert_non_null(strstr(printed_last(), "{'event':'made','boot':"));
	assert_non_null(strstr(printed_last(), ",'error':'queue_full','sample':"));
}

static void the_longest_status_is_printed_whole(void **state)
{
	struct hopseal_status status;

	memset(&status, 0xff, sizeof(status));
	status.dbm = INT8_MIN;
	status.noise_dbm = INT8_MIN;
	status.reset.cause = HOPSEAL_RESET_WATCHDOG;
	status.lifetime_capped = false;
	hopseal_record_event(printed_encoder(), &(struct hopseal_event){HOPSEAL_EVENT_STATUS, &peer,
									.status = &status});
	assert_non_null(strstr(printed_last(), "'255.255.65535+4294967295','noise_dbm':-128,"
					       "'address':'ffff:ffff:ffff:ffff:"));
}

static void expect_answer(struct member *member, const char *line, const char *reason)
{
	char expected[80] = "{\"event\":\"ok\"}";

	if (reason != NULL) {
		(void)snprintf(expected, sizeof(expected),
			       "{\"event\":\"error\",\"reason\":\"%s\"}", reason);
	}
	member->line[0] = '\0';
	host_node_type(member->node, line);
	assert_string_equal(member->line, expected);
}

static void a_bad_line_gets_a_reason_and_the_next_line_works(void **state)
{
	struct member *sink = story_add(*state, HOPSEAL_ROLE_SINK, 0, 0);
	char line[129];

	expect_answer(sink, "reboot", "unknown_command");
	expect_answer(sink, "hopseal", "unknown_command");
	expect_answer(sink, "hopseal revocation", "unknown_command");
	expect_answer(sink, "hopseal counters now", "invalid");
	expect_answer(sink, "a b c d e f g", "invalid");
	expect_answer(sink, "hopseal \xff", "invalid");
	expect_answer(sink, "hopseal revocation add 00", "not_begun");
	expect_answer(sink, "hopseal revocation commit", "not_begun");
	expect_answer(sink, "\b  hopseal  counterz\bs\r", NULL);
	(void)snprintf(line, sizeof(line), "%-128s", "hopseal counters");
	expect_answer(sink, line, "too_big");
	line[127] = '\0';
	expect_answer(sink, line, NULL);
}

static void type_bytes(struct member *member, const uint8_t *data, size_t len, const char *reason)
{
	char line[128] = "hopseal revocation add ";

	for (size_t i = 0; i < len; i++) {
		(void)snprintf(&line[strlen(line)], 3, "%02X", data[i]);
	}
	expect_answer(member, line, reason);
}

static void a_typed_revocation_list_takes_effect_despite_refused_pieces(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	const struct blob list = story_revocations(story, NULL, 0);

	expect_answer(sink, "hopseal revocation begin", NULL);
	type_bytes(sink, list.data, 49, "too_big");
	type_bytes(sink, list.data, 48, NULL);
	expect_answer(sink, "hopseal revocation add 00zz", "invalid");
	expect_answer(sink, "hopseal revocation add 000", "invalid");
	type_bytes(sink, &list.data[48], list.len - 48, NULL);
	expect_answer(sink, "hopseal revocation commit", NULL);
	story_run(story, SECONDS(1));
	assert_int_equal(sink->events[HOPSEAL_EVENT_REVOCATION], 1);
}

static void a_list_past_the_limit_is_refused(void **state)
{
	struct member *sink = story_add(*state, HOPSEAL_ROLE_SINK, 0, 0);

	expect_answer(sink, "hopseal revocation begin", NULL);
	for (size_t i = 0; i < HOPSEAL_REVOCATION_MAX_SIZE; i++) {
		expect_answer(sink, "hopseal revocation add ff", NULL);
	}
	expect_answer(sink, "hopseal revocation add ff", "too_big");
	expect_answer(sink, "hopseal revocation commit", "malformed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_has_its_line),
		cmocka_unit_test(each_ignored_setting_follows_the_boot_line),
		STORY(a_reading_that_is_not_queued_says_why),
		cmocka_unit_test(the_longest_status_is_printed_whole),
		STORY(a_bad_line_gets_a_reason_and_the_next_line_works),
		STORY(a_typed_revocation_list_takes_effect_despite_refused_pieces),
		STORY(a_list_past_the_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
