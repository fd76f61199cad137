/* SPDX-License-Identifier: Apache-2.0 */

/* Someone else's application, with commands and lines of its own. */

#include "device/device.h"
#include "support/printed.h"
#include "support/story.h"

#define VALVE_PORT 61630
#define OK         "{'event':'ok'}"

struct valve {
	struct hopseal_device *device;
};

static void start(void *state, struct hopseal_device *device, const struct hopseal_node_info *self)
{
	((struct valve *)state)->device = device;
}

static int open_valve(struct hopseal_request *request)
{
	const struct valve *valve = request->state;
	const char *who = request->arguments[0];

	return hopseal_device_send(valve->device, &hopseal_addr_sink, VALVE_PORT,
				   (const uint8_t *)who, strlen(who));
}

static int list_log(struct hopseal_request *request)
{
	hopseal_encode_begin(request->out, "entry");
	hopseal_encode_uint(request->out, "number", request->cursor);
	hopseal_encode_end(request->out);
	return ++request->cursor < 1024 ? HOPSEAL_COMMAND_MORE : 0;
}

static int dump(struct hopseal_request *request)
{
	static const uint8_t bytes[HOPSEAL_JSON_MIN_SIZE];

	hopseal_encode_begin(request->out, "dump");
	hopseal_encode_bytes(request->out, "bytes", bytes, sizeof(bytes));
	return 0;
}

static enum hopseal_reason receive(void *state, const struct hopseal_addr *from,
				   const struct hopseal_udp *udp)
{
	const struct valve *valve = state;
	char who[16] = {0};

	memcpy(who, udp->payload, udp->len < sizeof(who) ? udp->len : sizeof(who) - 1);
	hopseal_encode_text(hopseal_print_begin(valve->device, "opened"), "by", who);
	hopseal_print_end(valve->device);
	return HOPSEAL_REASON_NONE;
}

static const struct hopseal_command commands[] = {
	{{"valve", "open"}, "WHO", "Open it", open_valve},
	{{"valve", "log"}, NULL, "List its past", list_log},
	{{"dump", NULL}, NULL, "Say too much", dump},
	{{"status", NULL}, NULL, "Take a word of Hopseal's", dump},
};

static const struct hopseal_application application = {
	.component = {.start = start,
		      .port = VALVE_PORT,
		      .receive = receive,
		      .commands = commands,
		      .command_count = COUNT_OF(commands)},
	.version = {1, 2, 3, 4},
};

static struct member *add(struct story *story, enum hopseal_role role, double x)
{
	story->network->application = &application;
	story->observer.line = printed_keep;
	printed_clear();
	return story_add(story, role, x, 0);
}

static const char *typed(struct member *member, const char *line)
{
	printed_clear();
	host_node_type(member->node, line);
	return printed_all();
}

static void its_command_sends_and_its_line_is_escaped(void **state)
{
	struct member *sink = add(*state, HOPSEAL_ROLE_SINK, 0);
	struct member *router = add(*state, HOPSEAL_ROLE_ROUTER, 10);

	assert_true(story_run_until_linked(*state, sink, router, SECONDS(60)));
	assert_string_equal(typed(router, "hopseal valve open"),
			    "{'event':'error','reason':'invalid'}");
	assert_string_equal(typed(router, "hopseal valve open a\"}"), OK);
	story_run(*state, SECONDS(10));
	assert_int_equal(printed_count("{'event':'opened','by':'a\\u0022}'}"), 1);
}

static void its_version_is_in_the_boot_node_and_status_lines(void **state)
{
	struct member *sink = add(*state, HOPSEAL_ROLE_SINK, 0);

	assert_non_null(strstr(printed_all(), "'faults':0,'version':'1.2.3+4'}"));
	assert_non_null(strstr(typed(sink, "hopseal status"), "'version':'1.2.3+4',"));
	(void)add(*state, HOPSEAL_ROLE_ROUTER, 10);
	story_run(*state, SECONDS(300));
	assert_true(printed_count("'lifetime_capped':false,'version':'1.2.3+4',") > 0);
}

static void a_long_answer_comes_whole_and_a_huge_line_is_an_error(void **state)
{
	struct member *sink = add(*state, HOPSEAL_ROLE_SINK, 0);

	sink->node->console_held = true;
	assert_string_equal(typed(sink, "hopseal valve log"), "");
	while (strcmp(printed_last(), OK) != 0 && printed_count("'entry'") <= 1024) {
		host_node_console_pass(sink->node, 100);
	}
	assert_int_equal(printed_count("'entry'"), 1024);
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_CONSOLE_OVERRUN), 0);

	assert_string_equal(typed(sink, "hopseal dump"), "{'event':'error','reason':'too_big'}");
	assert_int_equal(member_counter(sink, HOPSEAL_REASON_CONSOLE_OVERRUN), 1);
}

static void its_words_are_completed_among_the_others(void **state)
{
	struct member *sink = add(*state, HOPSEAL_ROLE_SINK, 0);
	const struct hopseal_command_set *set = &host_node_device(sink->node)->builtin.set;
	const char *const valve[] = {"valve", "open"};
	const char *const get[] = {"settings", "get"};

	assert_string_equal(hopseal_commands_complete(set, NULL, 0, 0), "challenge");
	assert_string_equal(hopseal_commands_complete(set, NULL, 0, 2), "dump");
	assert_string_equal(hopseal_commands_complete(set, valve, 1, 0), "log");
	assert_string_equal(hopseal_commands_complete(set, valve, 1, 1), "open");
	assert_null(hopseal_commands_complete(set, valve, 1, 2));
	assert_null(hopseal_commands_complete(set, valve, 2, 0));
	assert_string_equal(hopseal_commands_complete(set, get, 2, 0), "handshake_interval");
	assert_non_null(hopseal_commands_complete(set, get, 2, HOPSEAL_SETTING_COUNT - 1));
	assert_null(hopseal_commands_complete(set, get, 2, HOPSEAL_SETTING_COUNT));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(its_command_sends_and_its_line_is_escaped),
		STORY(its_version_is_in_the_boot_node_and_status_lines),
		STORY(a_long_answer_comes_whole_and_a_huge_line_is_an_error),
		STORY(its_words_are_completed_among_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
