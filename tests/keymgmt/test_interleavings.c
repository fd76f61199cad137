/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Every way to harm a few frames of a first handshake, a key update and a rekeying handshake.
 *
 * One seed gives one run, so the search replays a plan of faults, counts the points that came after
 * its last fault, and extends the plan by each fault at each of those. Resends and the handshakes
 * that a reboot causes are points too.
 *
 * Usage: keymgmt_interleavings [FAULTS_AT_FRAMES [FAULTS_AT_MESSAGES]]
 */

#include <stdio.h>
#include <stdlib.h>

#include "services/readings/format.h"
#include "support/wire.h"

#define FAULTS_MAX   3
#define READINGS_MAX 256
#define READING_MS   500
#define SEQUENCE_AT  2
/* Later than a resend of the message, and than the MAC's retries. */
#define DELAY        MS(600)
#define ECHO         MS(40)
/* Longer than a frame can wait for a clear channel, and than all its retries take. */
#define MAC_TIME     MS(150)

enum fault {
	/* The frame and all the MAC's retries of it. */
	DROP,
	/* Every ACK for it. */
	DROP_ACKS,
	DUPLICATE,
	/* As DROP, but one copy arrives late. */
	POSTPONE,
	REBOOT_ROUTER,
	REBOOT_SINK,
	FAULT_KINDS,
};

enum episode {
	FIRST_CONTACT,
	KEY_UPDATE,
	REKEY,
};

struct plan {
	enum episode episode;
	/* The points are all unicast frames, or the last frame of each key management message. */
	bool every_frame;
	size_t count;
	size_t points[FAULTS_MAX];
	enum fault faults[FAULTS_MAX];
};

/* The frame that a member's MAC is working on. */
struct attempt {
	struct host_frame frame;
	bool lost;
	bool acks_lost;
	/* The index of the reading in it, or READINGS_MAX. */
	size_t reading;
};

struct run {
	const struct plan *plan;
	struct story *story;
	struct pair pair;
	bool counting;
	size_t points;
	size_t applied;
	struct member *to_reboot;
	uint64_t copies_until;
	size_t rotations;
	struct attempt attempts[2];
	/* For each reading: when it first went on the air, and whether a reboot destroyed it. */
	uint64_t aired_at[READINGS_MAX];
	bool entrusted[READINGS_MAX];
	bool destroyed[READINGS_MAX];
	uint64_t sink_booted_at[FAULTS_MAX];
	size_t sink_reboots;
};

static size_t faults_at_frames;
static size_t faults_at_messages;

static size_t reading_in(const struct run *run, const struct wire *wire)
{
	const struct member *router = run->pair.router;
	const size_t mesh_header = 12;
	const struct hopseal_datagram datagram = {
		router->addr, hopseal_addr_sink, &wire->body[mesh_header], wire->len - mesh_header};
	struct hopseal_reading reading;
	struct hopseal_udp udp;

	if (wire->kind != WIRE_DATA || hopseal_udp_parse(&datagram, &udp) != 0 ||
	    hopseal_reading_decode(udp.payload, udp.len, &reading) != 0) {
		return READINGS_MAX;
	}
	for (size_t i = 0; i < router->made; i++) {
		if (router->readings[i].boot_id == reading.boot_id &&
		    router->readings[i].seq == reading.seq) {
			return HOPSEAL_MIN(i, READINGS_MAX);
		}
	}
	return READINGS_MAX;
}

static bool is_point(struct run *run, const struct wire *wire)
{
	bool for_keys =
		(wire->kind == WIRE_HANDSHAKE && wire->last && wire->type <= HOPSEAL_MESSAGE_4) ||
		wire_is(wire, WIRE_CONTROL, HOPSEAL_CONTROL_HELLO) ||
		wire_is(wire, WIRE_CONTROL, HOPSEAL_CONTROL_UPDATE);

	return run->counting && wire->header.audience == HOST_FOR_ONE &&
	       (for_keys || run->plan->every_frame);
}

static void apply(struct run *run, enum fault fault, struct attempt *attempt,
		  struct host_fate *fate)
{
	attempt->lost = fault == DROP || fault == POSTPONE;
	attempt->acks_lost = fault == DROP_ACKS;
	if (fault == DUPLICATE || fault == POSTPONE) {
		fate->copy_after_us = fault == DUPLICATE ? ECHO : DELAY;
		run->copies_until =
			HOPSEAL_MAX(run->copies_until, story_now(run->story) + fate->copy_after_us);
	} else if (fault == REBOOT_ROUTER || fault == REBOOT_SINK) {
		run->to_reboot = fault == REBOOT_SINK ? run->pair.sink : run->pair.router;
	}
}

static void harm(void *ctx, struct host_node *sender, struct host_frame *frame,
		 struct host_fate *fate)
{
	struct run *run = ctx;
	const struct plan *plan = run->plan;
	struct attempt *attempt = &run->attempts[sender->index];

	if (host_frame_header(frame).audience == HOST_FOR_WAITING) {
		attempt = &run->attempts[1 - sender->index];
		fate->lost = attempt->acks_lost;
		/* The ACK may be for a late copy of another frame. */
		if (!fate->lost && !attempt->lost && attempt->reading < READINGS_MAX &&
		    frame->data[SEQUENCE_AT] == attempt->frame.data[SEQUENCE_AT] &&
		    members_agree(run->pair.sink, run->pair.router)) {
			run->entrusted[attempt->reading] = true;
		}
		return;
	}
	if (frame->len != attempt->frame.len ||
	    memcmp(frame->data, attempt->frame.data, frame->len) != 0) {
		const struct wire wire = wire_read(sender->user, frame);

		*attempt = (struct attempt){.frame = *frame, .reading = reading_in(run, &wire)};
		if (attempt->reading < READINGS_MAX && run->aired_at[attempt->reading] == 0) {
			run->aired_at[attempt->reading] = story_now(run->story);
		}
		if (is_point(run, &wire)) {
			if (run->applied < plan->count &&
			    plan->points[run->applied] == run->points) {
				apply(run, plan->faults[run->applied++], attempt, fate);
			}
			run->points++;
		}
	}
	fate->lost = attempt->lost;
}

/* The router's reboot destroys what it still had to hand over. */
static void reboot(struct run *run)
{
	if (run->to_reboot == run->pair.sink) {
		run->sink_booted_at[run->sink_reboots++] = story_now(run->story);
	}
	assert_true(run->pair.router->made <= READINGS_MAX);
	for (size_t i = 0; run->to_reboot == run->pair.router && i < run->pair.router->made; i++) {
		run->destroyed[i] |= !run->entrusted[i];
	}
	host_node_reboot(run->to_reboot->node);
	run->to_reboot = NULL;
}

/*
 * The sink's reboot destroys a reading that was already on its way and not yet handed over: the
 * router cannot know that it was not reported, and must not risk a second report. It learns when
 * the sink booted only to within the time that a HELLO takes to send.
 */
static bool is_destroyed(const struct run *run, size_t i)
{
	for (size_t n = 0; n < run->sink_reboots; n++) {
		if (!run->entrusted[i] && run->aired_at[i] != 0 &&
		    run->aired_at[i] < run->sink_booted_at[n] + MAC_TIME) {
			return true;
		}
	}
	return run->destroyed[i];
}

static bool is_quiet(const struct member *member, const struct member *peer)
{
	const struct hopseal_node *node = member_core(member);
	int link = hopseal_linksec_find(&node->linksec, &peer->addr);

	return !node->keymgmt.links[link].hello_wanted && !node->keymgmt.links[link].hello_owed &&
	       hopseal_mac_is_idle(&node->mac);
}

static bool stops(void *ctx)
{
	const struct run *run = ctx;
	const struct pair *pair = &run->pair;
	bool rebooted = pair->sink->node->boots + pair->router->node->boots > 2;

	return run->to_reboot != NULL ||
	       (story_now(run->story) > run->copies_until &&
		(rebooted || member_rotations(pair->router) >= run->rotations) &&
		members_agree(pair->sink, pair->router) && is_quiet(pair->sink, pair->router) &&
		is_quiet(pair->router, pair->sink));
}

static bool has_made(void *ctx)
{
	return ((const struct member *)ctx)->made > 0;
}

/* When the router of a pair that has just joined makes its next reading. */
static uint64_t next_reading_at(void)
{
	static uint64_t at;

	if (at == 0) {
		struct story *story = story_new(1);
		const struct member *router;
		size_t made;

		story_set(story, HOPSEAL_SETTING_READING_INTERVAL, READING_MS);
		router = story_add_joined_pair(story).router;
		made = router->made;
		story_run(story, SECONDS(1));
		at = router->readings[made].time;
		story_free(story);
	}
	return at;
}

/* A reading waits for the first handshake, or falls into the first frame of a rotation. */
static void begin(struct run *run)
{
	struct story *story = run->story;
	enum episode episode = run->plan->episode;

	story_set(story, HOPSEAL_SETTING_READING_INTERVAL, READING_MS);
	run->pair = episode == FIRST_CONTACT ? story_add_pair(story) : story_add_joined_pair(story);
	if (episode == FIRST_CONTACT) {
		assert_true(story_run_until(story, has_made, run->pair.router, SECONDS(1)));
		assert_int_equal(
			hopseal_node_connect(member_core(run->pair.router), &run->pair.sink->addr),
			0);
	} else {
		story_run(story, next_reading_at() - MS(1) - story_now(story));
		assert_int_equal(
			hopseal_node_rekey(member_core(run->pair.router), NULL, episode == REKEY),
			0);
		run->rotations = 1;
	}
	story_hook(story, harm, run);
	run->counting = true;
}

static bool has_delivered(void *ctx)
{
	const struct run *run = ctx;
	const struct member *router = run->pair.router;

	return router->made > 0 && router->delivered_at > run->copies_until + MAC_TIME &&
	       member_missing(router, router->readings[router->made - 1].time, UINT64_MAX) == 0;
}

/* A reading whose ACK is lost goes again, and a sink that reboots meanwhile has forgotten it. */
static size_t repeats_allowed(const struct plan *plan)
{
	size_t reboots = 0;
	bool lost = false;

	for (size_t i = 0; i < plan->count; i++) {
		lost |= plan->faults[i] == DROP_ACKS || plan->faults[i] == POSTPONE;
		reboots += lost && plan->faults[i] == REBOOT_SINK;
	}
	return reboots;
}

/* Returns what went wrong, or NULL. */
static const char *play(struct run *run)
{
	const struct member *router;

	begin(run);
	router = run->pair.router;
	for (;;) {
		if (!story_run_until(run->story, stops, run, SECONDS(60))) {
			return "no shared key";
		}
		if (run->to_reboot == NULL) {
			break;
		}
		reboot(run);
	}
	run->counting = false;
	run->copies_until = story_now(run->story);
	if (!story_run_until(run->story, has_delivered, run, SECONDS(60)) ||
	    !story_run_until_agreed(run->story, run->pair.sink, router, SECONDS(1))) {
		return "the link did not last";
	}
	for (size_t i = 0; i < router->made; i++) {
		uint64_t at = router->readings[i].time;

		if (member_missing(router, at, at + 1) > 0 && !is_destroyed(run, i)) {
			return "a reading was lost";
		}
	}
	return router->duplicates > repeats_allowed(run->plan) ? "a reading was reported twice"
							       : NULL;
}

/* Plays a plan that failed again, with every frame printed, and ends the test. */
static void explain(const struct plan *plan, const char *wrong)
{
	struct run run = {.plan = plan, .story = story_new(1)};

	run.story->trace = 2;
	(void)play(&run);
	story_free(run.story);
	for (size_t i = 0; i < plan->count; i++) {
		print_error("fault %d at point %zu\n", plan->faults[i], plan->points[i]);
	}
	fail_msg("%s", wrong);
}

/* Returns the number of runs. */
/* NOLINTNEXTLINE(misc-no-recursion): at most FAULTS_MAX deep. */
static size_t explore(struct plan plan, size_t depth)
{
	struct run run = {.plan = &plan, .story = story_new(1)};
	const char *wrong = play(&run);
	size_t at = plan.count;
	size_t runs = 1;

	assert_int_equal(run.applied, plan.count);
	assert_true(run.pair.router->made <= READINGS_MAX);
	story_free(run.story);
	if (wrong != NULL) {
		explain(&plan, wrong);
	}
	if (at == depth) {
		return runs;
	}
	plan.count++;
	for (size_t point = at == 0 ? 0 : plan.points[at - 1] + 1; point < run.points; point++) {
		for (enum fault fault = DROP; fault < FAULT_KINDS; fault++) {
			plan.points[at] = point;
			plan.faults[at] = fault;
			runs += explore(plan, depth);
		}
	}
	return runs;
}

static void survives(enum episode episode)
{
	size_t runs =
		explore((struct plan){.episode = episode, .every_frame = true}, faults_at_frames);

	assert_true(runs > 3 * (size_t)FAULT_KINDS);
	print_message("%zu runs with faults at up to %zu frames\n", runs, faults_at_frames);
	if (faults_at_messages > faults_at_frames) {
		runs = explore((struct plan){.episode = episode}, faults_at_messages);
		print_message("%zu runs with faults at up to %zu messages\n", runs,
			      faults_at_messages);
	}
}

static void a_first_handshake_survives_every_plan_of_faults(void **state)
{
	survives(FIRST_CONTACT);
}

static void a_key_update_survives_every_plan_of_faults(void **state)
{
	survives(KEY_UPDATE);
}

static void a_rekeying_handshake_survives_every_plan_of_faults(void **state)
{
	survives(REKEY);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_first_handshake_survives_every_plan_of_faults),
		cmocka_unit_test(a_key_update_survives_every_plan_of_faults),
		cmocka_unit_test(a_rekeying_handshake_survives_every_plan_of_faults),
	};

	faults_at_frames = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	faults_at_messages = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
	if (faults_at_frames < 1 ||
	    HOPSEAL_MAX(faults_at_frames, faults_at_messages) > FAULTS_MAX) {
		print_error("a run takes 1 to %d faults\n", FAULTS_MAX);
		return EXIT_FAILURE;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
