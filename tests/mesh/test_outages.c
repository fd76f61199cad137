/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Random networks of routers and sleeping leaves, with default settings, in which any node loses
 * power for 1 s to 2 h. Outages may overlap. HOPSEAL_SEEDS=FIRST-LAST runs other layouts.
 *
 * Built with SLEEPING_ROUTERS, three routers in four sleep, and clocks drift by up to 40 ppm.
 */

#include "tree.h"

#include <math.h>

#include "node/node.h"

#define LAYOUTS     200
#define NODES_MAX   12
#define OUTAGES_MAX 3

#ifndef SLEEPING_ROUTERS
#define SLEEPING_ROUTERS 0
#endif

/* Sleeping routers widen each bound by this. */
#define WIDENED (SLEEPING_ROUTERS ? SECONDS(60) : 0)

/* From the last change of power until a node that has a path uses it. */
#define ROUTER_BACK     (SECONDS(30) + WIDENED)
#define ROUTER_REPAIRED (SECONDS(45) + WIDENED)
#define LEAF_BACK       (2 * SECONDS(CONFIG_HOPSEAL_POLL_INTERVAL_S) + SECONDS(60) + WIDENED)
/* From then until its sink has a route to it. */
#define ROUTE_BACK      (SECONDS(30) + WIDENED)

struct outage {
	size_t node;
	uint64_t off_at;
	uint64_t on_at;
};

struct trial {
	struct story *story;
	uint64_t seed;
	uint64_t draws;
	size_t count;
	enum hopseal_role roles[NODES_MAX];
	bool in_range[NODES_MAX][NODES_MAX];
	struct outage outages[OUTAGES_MAX];
	size_t outage_count;
	uint64_t last_on;
	uint64_t last_off;
	/* When each node last had a way up, and when it last lacked that or had a way down. */
	uint64_t up_at[NODES_MAX];
	uint64_t down_at[NODES_MAX];
	/* Its readings that were in a node when that lost power. */
	size_t perished[NODES_MAX];
};

enum {
	ROUTER,
	REPAIRING_ROUTER,
	LEAF,
};

/* The longest that was seen. */
static uint64_t slowest_up[LEAF + 1];
static uint64_t slowest_down;

static size_t draw(struct trial *t, size_t bound)
{
	return (size_t)(host_mix(t->seed << 20 | t->draws++) % bound);
}

/* From 1 s to 2 h, evenly on a logarithmic scale. */
static uint64_t draw_time(struct trial *t)
{
	return (uint64_t)(1e6 * pow(7200, (double)draw(t, 1001) / 1000));
}

static void connect_to_earlier(struct trial *t, size_t node)
{
	for (size_t links = 1 + draw(t, 3); links > 0;) {
		/* Mostly to a recent node, so that trees are deep. */
		size_t other = node - 1 - draw(t, 1 + draw(t, node));

		if (t->roles[other] != HOPSEAL_ROLE_LEAF) {
			members_set_loss(t->story->members[node], t->story->members[other],
					 (double)draw(t, 21));
			t->in_range[node][other] = true;
			t->in_range[other][node] = true;
			links--;
		}
	}
}

static void add_node(struct trial *t, enum hopseal_role role)
{
	struct member *member;

	if (SLEEPING_ROUTERS) {
		story_set(t->story, HOPSEAL_SETTING_WAKE_INTERVAL,
			  role == HOPSEAL_ROLE_ROUTER && draw(t, 4) > 0 ? 500 : 0);
	}
	member = graph_add(t->story, role, "");
	host_node_drift(member->node, SLEEPING_ROUTERS ? (int32_t)draw(t, 81) - 40 : 0);
}

static void draw_layout(struct trial *t)
{
	bool two_sinks = draw(t, 4) == 0;

	graph_begin(t->story);
	t->story->network->medium.air.channel.fading_db = 3;
	t->count = 5 + draw(t, NODES_MAX - 4);
	for (size_t i = 0; i < t->count; i++) {
		bool is_sink = i == 0 || (two_sinks && i == t->count / 2);

		t->roles[i] = draw(t, 3) == 0 ? HOPSEAL_ROLE_LEAF : HOPSEAL_ROLE_ROUTER;
		t->roles[i] = is_sink ? HOPSEAL_ROLE_SINK : t->roles[i];
		add_node(t, t->roles[i]);
		if (i > 0) {
			connect_to_earlier(t, i);
		}
	}
}

/* Returns when the last one ends. */
static uint64_t draw_outages(struct trial *t)
{
	uint64_t at = MINUTES(3) + MS(draw(t, 60000));
	uint64_t end = 0;
	size_t node = draw(t, 3) == 0 ? 0 : draw(t, t->count);

	t->outage_count = 1 + draw(t, OUTAGES_MAX);
	for (size_t i = 0; i < t->outage_count; i++) {
		t->outages[i] = (struct outage){node, at, at + draw_time(t)};
		end = HOPSEAL_MAX(end, t->outages[i].on_at);
		at += draw_time(t) / 16;
		node = (node + 1 + draw(t, (t->count - 1) / 2)) % t->count;
	}
	return end;
}

static bool is_on(const struct trial *t, size_t node)
{
	return t->story->members[node]->node->powered;
}

static void find_paths(const struct trial *t, bool has_path[NODES_MAX])
{
	for (size_t round = 0; round < t->count; round++) {
		for (size_t i = 0; i < t->count; i++) {
			for (size_t via = 0; is_on(t, i) && via < t->count; via++) {
				has_path[i] |= t->roles[i] == HOPSEAL_ROLE_SINK ||
					       (t->in_range[i][via] && has_path[via] &&
						t->roles[via] != HOPSEAL_ROLE_LEAF);
			}
		}
	}
}

static void check_node(struct trial *t, size_t i)
{
	const struct member *member = t->story->members[i];
	const struct member *sink = tree_sink_of(member);
	bool is_leaf = t->roles[i] == HOPSEAL_ROLE_LEAF;
	uint64_t now = story_now(t->story);
	uint64_t since = HOPSEAL_MAX(HOPSEAL_MAX(t->last_on, t->last_off), t->up_at[i]);
	bool repairs = t->last_off + ROUTER_REPAIRED > since + ROUTER_BACK;
	size_t kind = is_leaf ? LEAF : ROUTER + repairs;
	uint64_t due = repairs ? t->last_off + ROUTER_REPAIRED : since + ROUTER_BACK;
	bool leads_down = sink != NULL && tree_leads_down(sink, member);

	if (sink == NULL || leads_down) {
		t->down_at[i] = now;
	}
	/* A router is held to its bound in both directions at once. */
	if (is_leaf ? sink != NULL : leads_down) {
		t->up_at[i] = now;
		since = now;
		due = now;
	}
	slowest_up[kind] = HOPSEAL_MAX(slowest_up[kind], now - since);
	slowest_down = HOPSEAL_MAX(slowest_down, now - t->down_at[i]);
	if (now > (is_leaf ? since + LEAF_BACK : due) || now - t->down_at[i] > ROUTE_BACK) {
		fail_msg("seed %d: at %.0f s node %zu has had no way %s for too long", (int)t->seed,
			 (double)now / 1e6, i, sink == NULL ? "up" : "down");
	}
}

static void check_all(struct trial *t)
{
	bool has_path[NODES_MAX] = {0};

	find_paths(t, has_path);
	for (size_t i = 0; i < t->count; i++) {
		if (has_path[i] && t->roles[i] != HOPSEAL_ROLE_SINK) {
			check_node(t, i);
		} else {
			t->down_at[i] = story_now(t->story);
		}
	}
}

/* A loop can only close when a node takes a parent, or a link gets a key. */
static void look_for_loop(void *ctx, struct host_node *node, const struct hopseal_event *event)
{
	if (event->type != HOPSEAL_EVENT_POWER && event->type != HOPSEAL_EVENT_KEY) {
		(void)tree_sink_of(node->user);
	}
}

static void cut_power(struct trial *t, struct member *member)
{
	for (size_t i = 0; member->node->powered && i < t->count; i++) {
		t->perished[i] += tree_readings_held(member, t->story->members[i]);
	}
	assert_true(!member->node->powered || member_counter(member, HOPSEAL_REASON_LOOP) == 0);
	host_node_power_off(member->node);
	t->last_off = story_now(t->story);
}

/* Runs to the next change of power, or for a second. */
static void step(struct trial *t)
{
	uint64_t now = story_now(t->story);
	uint64_t until = now + SECONDS(1);

	for (const struct outage *o = t->outages; o < &t->outages[t->outage_count]; o++) {
		until = o->off_at > now ? HOPSEAL_MIN(until, o->off_at) : until;
		until = o->on_at > now ? HOPSEAL_MIN(until, o->on_at) : until;
	}
	story_run(t->story, until - now);
	check_all(t);
	for (const struct outage *o = t->outages; o < &t->outages[t->outage_count]; o++) {
		if (o->off_at == until) {
			cut_power(t, t->story->members[o->node]);
		} else if (o->on_at == until) {
			member_power_on(t->story->members[o->node]);
			t->last_on = until;
		}
	}
}

static void check_losses(struct trial *t, uint64_t until)
{
	for (size_t i = 0; i < t->count; i++) {
		const struct member *member = t->story->members[i];
		size_t missing = member_missing(member, 0, until);

		if (missing > member->refused + t->perished[i]) {
			fail_msg("seed %d: node %zu lost %zu readings, %zu to its full queue and "
				 "%zu "
				 "to a power cut",
				 (int)t->seed, i, missing, member->refused, t->perished[i]);
		}
	}
	assert_int_equal(graph_counter(t->story, HOPSEAL_REASON_LOOP), 0);
	assert_int_equal(graph_counter(t->story, HOPSEAL_REASON_HOP_LIMIT), 0);
}

/* The tables were only read so far. Now a datagram really goes to every node. */
static void check_datagrams(struct trial *t)
{
	size_t before[NODES_MAX] = {0};

	for (size_t i = 0; i < t->count; i++) {
		struct member *member = t->story->members[i];

		before[i] = member->datagrams;
		if (t->roles[i] != HOPSEAL_ROLE_SINK) {
			while (tree_sink_of(member) == NULL ||
			       !tree_leads_down(tree_sink_of(member), member)) {
				step(t);
			}
			assert_int_equal(pattern_send(tree_sink_of(member), &member->addr, 20), 0);
		}
	}
	story_run(t->story, SECONDS(CONFIG_HOPSEAL_POLL_INTERVAL_S + 10));
	for (size_t i = 0; i < t->count; i++) {
		if (t->roles[i] != HOPSEAL_ROLE_SINK &&
		    t->story->members[i]->datagrams == before[i]) {
			fail_msg("seed %d: node %zu did not get its datagram", (int)t->seed, i);
		}
	}
}

static void run_trial(uint64_t seed)
{
	struct trial t = {.story = story_new(seed), .seed = seed};
	uint64_t end;

	t.story->observer.event = look_for_loop;
	draw_layout(&t);
	end = draw_outages(&t) + LEAF_BACK + ROUTE_BACK;
	for (size_t i = 0; t.story->trace > 0 && i < t.outage_count; i++) {
		print_error("outage: node %zu, from %.1f s to %.1f s\n", t.outages[i].node,
			    (double)t.outages[i].off_at / 1e6, (double)t.outages[i].on_at / 1e6);
	}
	while (story_now(t.story) < end) {
		step(&t);
	}
	check_datagrams(&t);
	check_losses(&t, end);
	story_free(t.story);
}

static void every_node_returns_in_time_with_no_loop_and_no_unexplained_loss(void **state)
{
	tree_run_seeds(run_trial, LAYOUTS);
	print_message(
		"slowest: router %.0f s, or %.0f s after a cut; leaf %.0f s; way down %.0f s\n",
		(double)slowest_up[ROUTER] / 1e6, (double)slowest_up[REPAIRING_ROUTER] / 1e6,
		(double)slowest_up[LEAF] / 1e6, (double)slowest_down / 1e6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_node_returns_in_time_with_no_loop_and_no_unexplained_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
