/* SPDX-License-Identifier: Apache-2.0 */

#include <stdio.h>

#include "support/story.h"

#define OK            "{'event':'ok'}"
#define ERROR(reason) "{'event':'error','reason':'" reason "'}"

/* The last command's lines, run together and with single quotes. */
static char printed[4096];
static size_t printed_len;

static void keep(void *ctx, struct host_node *node, const char *line)
{
	for (; *line != '\0' && printed_len < sizeof(printed) - 1; line++) {
		printed[printed_len++] = (char)(*line == '"' ? '\'' : *line);
	}
	printed[printed_len] = '\0';
}

static void expect(struct member *member, const char *command, const char *part)
{
	char line[128];

	(void)snprintf(line, sizeof(line), "hopseal %s", command);
	printed_len = 0;
	printed[0] = '\0';
	member->story->observer.line = keep;
	host_node_type(member->node, line);
	if (strstr(printed, part) == NULL) {
		fail_msg("%s printed %s, not %s", line, printed, part);
	}
}

static const char *hex_of(const uint8_t *bytes, size_t len)
{
	static char hex[97];

	for (size_t i = 0; i < len; i++) {
		(void)snprintf(&hex[2 * i], 3, "%02x", bytes[i]);
	}
	return hex;
}

static struct member *add_linked_pair(struct story *story, struct member **sink)
{
	struct member *router;

	*sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	router = story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0);
	assert_true(story_run_until_delivered(story, router, 1, SECONDS(300)));
	return router;
}

static void a_node_shows_its_place_and_rekeys(void **state)
{
	struct member *sink;
	struct member *router = add_linked_pair(*state, &sink);
	char line[64];

	expect(router, "status", "'role':'router','serial':2,'channel':20,'pan_id':18515");
	expect(router, "status", hex_of(sink->addr.bytes, 8));
	expect(sink, "status", "'parent':null");
	expect(router, "neighbors", "'role':'sink','serial':1,'relation':'parent'");
	expect(sink, "routes", hex_of(router->addr.bytes, 8));
	expect(router, "rekey 00:11:22:33:44:55:66:77", ERROR("no_link"));
	expect(router, "rekey 00112233445566", ERROR("invalid"));
	expect(router, "rekey 001122334455667788", ERROR("invalid"));
	(void)snprintf(line, sizeof(line), "rekey %s", hex_of(sink->addr.bytes, 8));
	expect(router, line, OK);
	story_run(*state, SECONDS(10));
	assert_int_equal(router->events[HOPSEAL_EVENT_LINK_REKEYED], 1);
	expect(router, "neighbours", "'key_age_s':9,");
	expect(router, "rekey", OK);
	story_run(*state, SECONDS(30));
	assert_int_equal(router->events[HOPSEAL_EVENT_LINK_REKEYED], 2);
}

static void settings_take_units_and_outlast_a_reboot(void **state)
{
	static const char *const cases[][2] = {
		{"settings set reading_interval 2MIN", "'value':120000,'unit':'ms'}" OK},
		{"settings set reading_interval 5", ERROR("invalid")},
		{"settings set reading_interval s", ERROR("invalid")},
		{"settings set reading_interval 1.5s", ERROR("invalid")},
		{"settings set reading_interval 50d", ERROR("out_of_range")},
		{"settings set reading_interval 99999999999999999999999ms", ERROR("out_of_range")},
		{"settings set reading_interval -1s", ERROR("out_of_range")},
		{"settings set reading_interval", ERROR("invalid")},
		{"settings set poll_interval 0", OK},
		{"settings set security_level 4", ERROR("out_of_range")},
		{"settings set txpower_max_dbm -4dBm", "'value':-4,"},
		{"settings set txpower_policy fixed", OK},
		{"settings set txpower_policy loud", ERROR("invalid")},
		{"settings get -", ERROR("unknown_setting")},
		{"reboot", OK "{'event':'boot'"},
		{"settings get reading_interval", "'value':120000,"},
		{"settings", "'name':'txpower_policy','value':'fixed'"},
	};
	struct member *sink = story_add(*state, HOPSEAL_ROLE_SINK, 0, 0);

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		expect(sink, cases[i][0], cases[i][1]);
	}
}

static bool flash_holds(const struct member *member, const uint8_t *bytes, size_t len)
{
	const struct host_flash_image *image = &member->node->flash.image;

	for (size_t at = 0; at + len <= sizeof(image->bytes); at++) {
		if (memcmp(&image->bytes[at], bytes, len) == 0) {
			return true;
		}
	}
	return false;
}

static void add_to_enrolment(struct member *member, const struct blob *blob, size_t from)
{
	char line[120];

	for (size_t at = from; at < blob->len; at += 48) {
		(void)snprintf(line, sizeof(line), "enrol add %s",
			       hex_of(&blob->data[at], blob->len - at < 48 ? blob->len - at : 48));
		expect(member, line, OK);
	}
}

/* Types the member's identity as a grant, with a credential that `signer` gives to `point`. */
static void type_grant(struct member *member, const struct key_pair *signer, const uint8_t *point)
{
	struct claims claims = {.addr = member->addr, .serial = 77, .role = HOPSEAL_ROLE_ROUTER};
	struct identity identity = member->identity;
	struct blob record;

	memcpy(claims.key.point, point, HOPSEAL_POINT_SIZE);
	identity.credential = authority_credential(signer, &claims);
	record = identity_record(&identity);
	expect(member, "enrol add 8601", OK);
	add_to_enrolment(member, &record, 4 + HOPSEAL_SCALAR_SIZE);
}

static void grant(struct member *member, const struct key_pair *signer, const uint8_t *point,
		  const char *answer)
{
	type_grant(member, signer, point);
	expect(member, "enrol commit", answer);
}

static void grant_with_list(struct member *member, const uint8_t *point, const struct blob *list,
			    const char *answer)
{
	type_grant(member, &member->story->authority, point);
	expect(member, "enrol list", OK);
	expect(member, "enrol list", ERROR("not_begun"));
	add_to_enrolment(member, list, 0);
	expect(member, "enrol commit", answer);
}

static void expect_list(struct member *member, const struct blob *list)
{
	char line[1400] = "{'event':'revocation_list','list':'";
	size_t len = strlen(line);

	for (size_t i = 0; i < list->len; i++) {
		len += (size_t)snprintf(&line[len], sizeof(line) - len, "%02x", list->data[i]);
	}
	(void)snprintf(&line[len], sizeof(line) - len, "'}" OK);
	expect(member, "revocation show", line);
}

/* It names the story's first member. */
static struct blob longest_list(const struct key_pair *signer, uint32_t version)
{
	uint32_t serials[128] = {1};

	for (uint32_t i = 1; i < COUNT_OF(serials); i++) {
		serials[i] = 1000 + i;
	}
	return authority_revocations(signer, version, serials, COUNT_OF(serials));
}

static void begin_enrolment(struct member *member, uint8_t point[HOPSEAL_POINT_SIZE])
{
	static const char opening[] = "{'event':'enrol','public_key':'";
	char *digits = &printed[sizeof(opening) - 1];

	expect(member, "enrol begin", opening);
	assert_string_equal(&digits[66], "'}" OK);
	digits[66] = '\0';
	assert_int_equal(hopseal_parse_hex(digits, point, HOPSEAL_POINT_SIZE), HOPSEAL_POINT_SIZE);
}

static void a_reset_node_forgets_everything_and_can_be_enrolled(void **state)
{
	struct story *story = *state;
	struct member *sink;
	struct member *router = add_linked_pair(story, &sink);
	const uint8_t *old_key = router->identity.key.scalar;
	const struct blob list = story_revocations(story, NULL, 0);
	uint8_t point[HOPSEAL_POINT_SIZE];

	assert_int_equal(hopseal_node_revoke(member_core(router), list.data, list.len), 0);
	story_run(story, SECONDS(1));
	expect(router, "settings set max_neighbors 3", OK);
	expect(router, "enrol begin", ERROR("provisioned"));
	expect(router, "factory-reset", ERROR("unconfirmed"));
	expect(router, "factory-reset yes", ERROR("unconfirmed"));
	assert_true(flash_holds(router, old_key, 32) && flash_holds(router, list.data, list.len));
	expect(router, "factory-reset confirm", OK "{'event':'halted','reason':'unprovisioned'}");
	assert_false(flash_holds(router, old_key, 32) || flash_holds(router, list.data, list.len));

	expect(router, "status", ERROR("halted"));
	expect(router, "enrol commit", ERROR("not_begun"));
	begin_enrolment(router, point);
	expect(router, "revocation commit", ERROR("not_begun"));
	expect(router, "enrol commit", ERROR("malformed"));
	grant(router, &story->authority, router->identity.key.point, ERROR("wrong_credential"));
	grant(router, &story->foreign, point, ERROR("wrong_credential"));
	router->identity.channel = 27;
	grant(router, &story->authority, point, ERROR("malformed"));
	router->identity.channel = STORY_CHANNEL;
	grant(router, &story->authority, point, OK "{'event':'boot'");
	assert_int_not_equal(hopseal_node_get(member_core(router), HOPSEAL_SETTING_MAX_NEIGHBORS),
			     3);
	assert_true(story_run_until_delivered(story, router, 1, SECONDS(300)));
	expect(sink, "neighbors", "'serial':77");
}

static void a_node_enrolled_with_the_list_never_joins_a_revoked_sink(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *router = story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0);
	const struct blob list = longest_list(&story->authority, 3);
	const struct blob foreign = longest_list(&story->foreign, 3);
	struct blob cut = list;
	uint8_t point[HOPSEAL_POINT_SIZE];

	cut.len--;
	expect(router, "factory-reset confirm", OK);
	expect(router, "revocation show", ERROR("halted"));
	expect(router, "enrol list", ERROR("not_begun"));
	begin_enrolment(router, point);
	add_to_enrolment(router, &list, 0);
	expect(router, "enrol list", ERROR("too_big"));
	begin_enrolment(router, point);
	grant_with_list(router, point, &cut, ERROR("malformed"));
	grant_with_list(router, point, &foreign, ERROR("wrong_credential"));
	grant_with_list(router, point, &list, OK "{'event':'boot'");
	story_run(story, SECONDS(300));
	expect_list(router, &list);
	expect(router, "status", "'revocation':3,'parent':null");
	assert_int_equal(sink->events[HOPSEAL_EVENT_LINK_UP], 0);
}

static void a_power_cut_in_an_enrolment_leaves_no_identity_without_its_list(void **state)
{
	struct story *story = *state;
	struct member *node = story_add(story, HOPSEAL_ROLE_ROUTER, 0, 0);
	const struct blob list = longest_list(&story->authority, 3);
	uint8_t point[HOPSEAL_POINT_SIZE];
	uint32_t cut = 0;

	expect(node, "factory-reset confirm", OK);
	while (node->node->start_result != 0) {
		assert_true(++cut < 30);
		begin_enrolment(node, point);
		node->node->flash.cut_in = cut;
		grant_with_list(node, point, &list, "");
		if (!node->node->powered) {
			host_node_power_on(node->node);
		}
	}
	assert_true(cut > 1);
	expect_list(node, &list);
}

static void the_factorys_list_counts_until_a_newer_one_comes(void **state)
{
	struct story *story = *state;
	struct member *sink = story_add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *router = story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0);
	struct host_flash_image *image = &router->node->flash.image;
	const struct blob none = {0};
	const struct blob older = authority_revocations(&story->authority, 2, NULL, 0);
	const struct blob list = longest_list(&story->authority, 3);
	const struct blob newer = longest_list(&story->authority, 4);

	expect_list(router, &none);
	flash_provision(image, HOPSEAL_RECORD_REVOCATIONS, &list);
	memcpy(&image->bytes[HOPSEAL_STORE_PAGE_SIZE],
	       &image->bytes[host_flash_offset(HOPSEAL_RECORD_REVOCATIONS)],
	       HOPSEAL_STORE_PAGE_SIZE);
	flash_provision(image, HOPSEAL_RECORD_REVOCATIONS, &older);
	host_node_reboot(router->node);
	story_run(story, SECONDS(300));
	expect(router, "status", "'revocation':3,'parent':null");
	assert_int_equal(sink->events[HOPSEAL_EVENT_LINK_UP], 0);

	assert_int_equal(hopseal_node_revoke(member_core(router), newer.data, newer.len), 0);
	story_run(story, SECONDS(1));
	host_node_reboot(router->node);
	expect_list(router, &newer);
	expect(router, "factory-reset confirm", OK);
	assert_false(flash_holds(router, list.data, list.len));
}

static void no_key_is_made_without_entropy(void **state)
{
	struct member *node = story_add(*state, HOPSEAL_ROLE_ROUTER, 0, 0);

	expect(node, "factory-reset confirm", OK);
	node->node->entropy_fails = true;
	expect(node, "enrol begin", ERROR("hardware"));
	expect(node, "enrol add 86", ERROR("not_begun"));
}

static void a_power_cut_in_a_reset_leaves_the_node_whole_or_blank(void **state)
{
	struct member *node = story_add(*state, HOPSEAL_ROLE_ROUTER, 0, 0);
	struct host_flash_image before;
	size_t blank = 0;

	expect(node, "settings set max_neighbors 3", OK);
	before = node->node->flash.image;
	for (uint32_t cut = 1; cut <= 8; cut++) {
		node->node->flash.image = before;
		host_node_reboot(node->node);
		node->node->flash.cut_in = cut;
		expect(node, "factory-reset confirm", "");
		assert_false(node->node->powered);
		host_node_power_on(node->node);
		if (node->node->start_result == 0) {
			expect(node, "settings get max_neighbors", "'value':3,");
		} else {
			expect(node, "enrol begin", OK);
			blank++;
		}
	}
	assert_in_range(blank, 1, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_node_shows_its_place_and_rekeys),
		STORY(settings_take_units_and_outlast_a_reboot),
		STORY(a_reset_node_forgets_everything_and_can_be_enrolled),
		STORY(a_node_enrolled_with_the_list_never_joins_a_revoked_sink),
		STORY(a_power_cut_in_an_enrolment_leaves_no_identity_without_its_list),
		STORY(the_factorys_list_counts_until_a_newer_one_comes),
		STORY(no_key_is_made_without_entropy),
		STORY(a_power_cut_in_a_reset_leaves_the_node_whole_or_blank),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
