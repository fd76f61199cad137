/* SPDX-License-Identifier: Apache-2.0 */

#include "dozers.h"

struct member *dozers_add(struct story *story, enum hopseal_role role, const char *neighbors)
{
	struct member *member;

	story_set(story, HOPSEAL_SETTING_WAKE_INTERVAL, role == HOPSEAL_ROLE_ROUTER ? WAKE_MS : 0);
	member = graph_add(story, role, neighbors);
	story_set(story, HOPSEAL_SETTING_WAKE_INTERVAL, 0);
	host_node_drift(member->node, member->node->index % 2 == 0 ? 40 : -40);
	return member;
}

struct member **dozers_chain(struct story *story)
{
	static struct member *chain[4];

	graph_begin(story);
	chain[0] = dozers_add(story, HOPSEAL_ROLE_SINK, "");
	chain[1] = dozers_add(story, HOPSEAL_ROLE_ROUTER, "0");
	chain[2] = dozers_add(story, HOPSEAL_ROLE_ROUTER, "1");
	chain[3] = dozers_add(story, HOPSEAL_ROLE_LEAF, "2");
	story_run(story, MINUTES(5));
	assert_int_equal(graph_depth(chain[3]), 3);
	return chain;
}

struct usage usage_start(const struct member *member)
{
	return (struct usage){story_now(member->story), host_supply_totals(member->node)};
}

double usage_microamps(const struct member *member, const struct usage *start)
{
	return (host_supply_totals(member->node).microcoulombs - start->totals.microcoulombs) *
	       1e6 / (double)(story_now(member->story) - start->since);
}

double usage_percent(const struct member *member, const struct usage *start)
{
	return (double)(host_supply_totals(member->node).radio_us - start->totals.radio_us) * 100 /
	       (double)(story_now(member->story) - start->since);
}

bool is_wake_up_frame(const struct host_frame *frame)
{
	struct host_header header = host_frame_header(frame);

	return !header.secured && header.pending && header.audience != HOST_FOR_WAITING &&
	       frame->data[frame->len - 3] == 1;
}

struct tally {
	const struct member *member;
	size_t calls;
};

static void count_call(void *ctx, struct host_node *sender, const struct host_frame *frame)
{
	struct tally *tally = ctx;

	tally->calls += sender == tally->member->node && is_wake_up_frame(frame) &&
			host_frame_header(frame).wants_ack;
}

size_t run_counting_calls(struct member *member, uint64_t duration)
{
	struct tally tally = {.member = member};

	member->story->observer = (struct host_observer){.ctx = &tally, .frame = count_call};
	story_run(member->story, duration);
	member->story->observer = (struct host_observer){0};
	return tally.calls;
}
