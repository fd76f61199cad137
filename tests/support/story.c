/* SPDX-License-Identifier: Apache-2.0 */

#include "story.h"

#include <stdlib.h>

#include "alloc.h"
#include "record.h"

/* Numbers for key_pair_of() that are no member's serial. */
#define AUTHORITY_KEY (UINT64_C(1) << 32)
#define FOREIGN_KEY   (UINT64_C(2) << 32)

/* Another address with the same sum of 16-bit words, so that UDP checksums hold for both. */
static struct hopseal_addr alias_of(const struct hopseal_addr *addr)
{
	const uint8_t *b = addr->bytes;

	return (struct hopseal_addr){{b[0], b[1], b[4], b[5], b[2], b[3], b[6], b[7]}};
}

static void replace_address(struct host_frame *frame, size_t end, const struct hopseal_addr *addr)
{
	for (size_t i = 0; i < sizeof(addr->bytes); i++) {
		frame->data[end - 1 - i] = addr->bytes[i];
	}
}

static void on_hook(void *ctx, struct host_node *sender, struct host_frame *frame,
		    struct host_fate *fate)
{
	const struct story *story = ctx;
	const struct host_header header = host_frame_header(frame);
	const struct member *from = sender->user;
	const struct member *to = record_member_at(story, &header.destination);

	if (from->credential == CREDENTIAL_WRONG_ADDRESS && header.audience != HOST_FOR_WAITING) {
		replace_address(frame, header.len, &from->addr);
	}
	if (to != NULL && to->credential == CREDENTIAL_WRONG_ADDRESS) {
		const struct hopseal_addr alias = alias_of(&to->addr);

		replace_address(frame, header.filter_len, &alias);
	}
	if (story->hook != NULL) {
		story->hook(story->hook_ctx, sender, frame, fate);
	}
}

void story_hook(struct story *story, host_hook_t hook, void *ctx)
{
	story->hook = hook;
	story->hook_ctx = ctx;
}

struct story *story_new(uint64_t seed)
{
	struct story *story = host_alloc(sizeof(*story));
	struct host_channel channel = host_channel_default(seed);
	const char *trace = getenv("HOPSEAL_TRACE");

	channel.shadowing_db = 0;
	channel.fading_db = 0;
	story->network = host_network_new(&channel);
	story->network->observer = record_observer(story);
	story->network->hook = on_hook;
	story->network->hook_ctx = story;
	story->authority = key_pair_of(AUTHORITY_KEY);
	story->foreign = key_pair_of(FOREIGN_KEY);
	story->trace = trace != NULL ? (int)strtol(trace, NULL, 10) : 0;
	return story;
}

void story_free(struct story *story)
{
	host_network_free(story->network);
	for (size_t i = 0; i < story->member_count; i++) {
		key_log_free(&story->members[i]->keys);
		free(story->members[i]->readings);
		free(story->members[i]->line);
		free(story->members[i]);
	}
	table_free(&story->nonces);
	table_free(&story->printed);
	free(story->members);
	free(story);
}

int story_setup(void **state)
{
	*state = story_new(1);
	return 0;
}

int story_teardown(void **state)
{
	const struct story *story = *state;
	int result = story->network->fault == NULL ? 0 : -1;

	story_free(*state);
	return result;
}

void story_set(struct story *story, enum hopseal_setting setting, int32_t value)
{
	story->settings.given[setting] = true;
	story->settings.values[setting] = value;
}

/* No palindrome, so that a reversed address shows, and in the order in which members are added. */
static struct hopseal_addr address_of(uint32_t serial)
{
	return (struct hopseal_addr){
		{0x02, 0x48, 0x53, 0x10, 0x20, 0x30, (uint8_t)(serial >> 8), (uint8_t)serial}};
}

struct member *story_add_spec(struct story *story, struct member_spec spec)
{
	struct member *member = host_alloc(sizeof(*member));
	uint32_t serial = (uint32_t)story->member_count + 1;
	struct claims claims = {address_of(serial), serial, spec.role, key_pair_of(serial)};
	bool foreign =
		spec.credential == CREDENTIAL_FOREIGN || spec.credential == CREDENTIAL_IMPOSTOR;

	story->members = host_grow(story->members, story->member_count, sizeof(void *));
	story->members[story->member_count++] = member;
	member->story = story;
	member->node = host_network_add(story->network, spec.at);
	member->node->user = member;
	member->addr = claims.addr;
	member->serial = serial;
	member->credential = spec.credential;
	if (spec.credential == CREDENTIAL_WRONG_ADDRESS) {
		claims.addr = alias_of(&member->addr);
	}
	member->identity = (struct identity){
		.key = claims.key,
		.credential = authority_credential(foreign ? &story->foreign : &story->authority,
						   &claims),
		.authority =
			spec.credential == CREDENTIAL_FOREIGN ? story->foreign : story->authority,
		.channel = STORY_CHANNEL,
		.pan_id = STORY_PAN_ID,
		.settings = story->settings,
	};
	if (spec.credential == CREDENTIAL_BAD_SIGNATURE) {
		member->identity.credential.data[member->identity.credential.len - 1] ^= 1U;
	}
	member_provision(member);
	if (!spec.off) {
		member_power_on(member);
	}
	return member;
}

struct member *story_add(struct story *story, enum hopseal_role role, double x, double y)
{
	return story_add_spec(story, (struct member_spec){.role = role, .at = {.x = x, .y = y}});
}

static int by_value(const void *a, const void *b)
{
	uint32_t first = *(const uint32_t *)a;
	uint32_t second = *(const uint32_t *)b;

	return (first > second) - (first < second);
}

struct blob story_revocations(struct story *story, struct member *const *members, size_t count)
{
	uint32_t serials[128];

	assert_true(count <= COUNT_OF(serials));
	for (size_t i = 0; i < count; i++) {
		serials[i] = members[i]->serial;
	}
	qsort(serials, count, sizeof(serials[0]), by_value);
	return authority_revocations(&story->authority, ++story->revocation_version, serials,
				     count);
}

uint64_t story_now(const struct story *story)
{
	return host_network_now(story->network);
}

bool story_run_until(struct story *story, bool (*done)(void *ctx), void *ctx, uint64_t limit)
{
	bool held = host_network_run(story->network, story_now(story) + limit, done, ctx);

	if (story->network->fault != NULL) {
		fail_msg("at %.6f s: %s", (double)story_now(story) / 1e6, story->network->fault);
	}
	return held;
}

void story_run(struct story *story, uint64_t duration)
{
	(void)story_run_until(story, NULL, NULL, duration);
}

struct goal {
	const struct member *member;
	const struct member *peer;
	size_t delivered;
};

static bool linked(void *ctx)
{
	const struct goal *goal = ctx;

	return members_linked(goal->member, goal->peer);
}

static bool delivered(void *ctx)
{
	const struct goal *goal = ctx;

	return goal->member->delivered >= goal->delivered;
}

bool story_run_until_linked(struct story *story, const struct member *a, const struct member *b,
			    uint64_t limit)
{
	struct goal goal = {.member = a, .peer = b};

	return story_run_until(story, linked, &goal, limit);
}

bool story_run_until_delivered(struct story *story, const struct member *member, size_t more,
			       uint64_t limit)
{
	struct goal goal = {.member = member, .delivered = member->delivered + more};

	return story_run_until(story, delivered, &goal, limit);
}
