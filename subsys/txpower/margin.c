/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Keeps each link at the level of least expected energy for its measured loss and fading.
 *
 * A frame's later attempts rise at once, so a sudden loss costs no frame. The link's own level
 * follows when that keeps happening, and comes down only on the neighbour's reports.
 */

#include "txpower/policy.h"

/* A link steps down only if the lower level would still be right on a path this much worse. */
#define HYSTERESIS HOPSEAL_DB(1)

/* Each attempt past the second is a strike, and a frame that needs no more than two clears them. */
#define STRIKES_MAX     3
/* Each miss adds to the strain and each clean frame eases it; this much asks for a report. */
#define STRAIN_MAX      6
#define STRAINED_FRAMES 3
/* What the old estimate then counts for, in samples. */
#define WEIGHT_IN_DOUBT 12

#define PENALTY_STEP  HOPSEAL_DB(1)
#define PENALTY_MAX   HOPSEAL_DB(30)
#define PENALTY_DECAY (HOPSEAL_DB(1) / 16)

/* Reports come every 32 frames. With none, ask; with still none, climb. */
#define ATTEMPTS_TO_ASK   96
#define ATTEMPTS_TO_CLIMB 112
#define CLIMB_EVERY       8

/* One miss is usually a fade or a collision, so the first retry keeps its level. */
static uint8_t link_level(const struct hopseal_txpower *tp, int link, uint8_t misses)
{
	unsigned int boost = misses < 2 ? 0 : 1U << (misses - 2);

	if (misses >= CONFIG_HOPSEAL_MAC_RETRIES) {
		return tp->cap;
	}
	return (uint8_t)HOPSEAL_MIN(tp->links[link].level + boost, tp->cap);
}

static uint8_t other(const struct hopseal_txpower *tp, uint8_t needed)
{
	(void)tp;
	return needed;
}

/* The ACK can go at the cap, but on the weakest paths even that is not certain. */
static uint32_t cost(const struct hopseal_txpower *tp, const struct hopseal_path *path)
{
	uint64_t energy = hopseal_model_energy(tp, hopseal_model_best_level(tp, path), path);

	energy = energy * HOPSEAL_CERTAIN / hopseal_model_success(tp, tp->cap, path);
	return (uint32_t)HOPSEAL_MIN(energy, UINT32_MAX);
}

static void feedback(struct hopseal_txpower *tp, int link, const struct hopseal_feedback *news)
{
	struct hopseal_txpower_link *l = &tp->links[link];
	struct hopseal_path path = l->out;
	uint8_t best;

	if (!news->sampled) {
		return;
	}
	if (news->jumped) {
		/* Much of the penalty may have been for the path that is gone. */
		l->penalty /= 4;
	} else if (l->alarmed && hopseal_model_best_level(tp, &path) <= l->level) {
		/* The signal says that the level is right, so something else is losing frames. */
		l->penalty = HOPSEAL_MIN(l->penalty + l->penalty / 2 + PENALTY_STEP, PENALTY_MAX);
	} else {
		l->penalty -= HOPSEAL_MIN(l->penalty, PENALTY_DECAY);
	}
	l->alarmed = false;

	path.loss = (int16_t)(path.loss + l->penalty);
	best = hopseal_model_best_level(tp, &path);
	if (best > l->level) {
		hopseal_txpower_set_level(tp, link, best);
		return;
	}
	path = hopseal_path_at_worst(&path, HYSTERESIS);
	best = hopseal_model_best_level(tp, &path);
	if (best < l->level) {
		/* The starting level was only a guess; after that, half the way at a time. */
		hopseal_txpower_set_level(tp, link,
					  news->first ? best : (uint8_t)((l->level + best) / 2));
	}
}

/* The path may have changed, so only the latest few frames are reported on. */
static void ask_for_report(struct hopseal_txpower *tp, int link, unsigned int frames)
{
	tp->links[link].out.weight = HOPSEAL_MIN(tp->links[link].out.weight, WEIGHT_IN_DOUBT);
	tp->links[link].strain = 0;
	tp->links[link].wants_report = true;
	hopseal_txpower_forget_sent(tp, link, frames);
}

static void step_up(struct hopseal_txpower *tp, int link, uint8_t level)
{
	if (level > tp->links[link].level) {
		ask_for_report(tp, link, 1);
		hopseal_txpower_set_level(tp, link, level);
	}
}

static void outcome(struct hopseal_txpower *tp, int link, bool delivered, uint8_t misses)
{
	struct hopseal_txpower_link *l = &tp->links[link];

	if (hopseal_mac_is_crowded(tp->mac) && l->attempts < ATTEMPTS_TO_ASK) {
		return;
	}
	l->strikes = misses < 2 ? 0 : l->strikes + misses - 1;
	l->strain = misses == 0 ? l->strain - (l->strain > 0) : l->strain + misses;
	if (!delivered || l->strikes >= STRIKES_MAX) {
		/* A report tells a new loss from bad luck within milliseconds, if one can come. */
		if (!delivered || l->alarmed) {
			step_up(tp, link, link_level(tp, link, misses));
		}
		ask_for_report(tp, link, 1);
		l->alarmed = true;
		l->strikes = 0;
	} else if (l->strain >= STRAIN_MAX) {
		ask_for_report(tp, link, STRAINED_FRAMES);
	} else if (l->attempts >= ATTEMPTS_TO_CLIMB) {
		l->attempts -= CLIMB_EVERY;
		step_up(tp, link, HOPSEAL_MIN(l->level + 1, tp->cap));
	} else if (l->attempts >= ATTEMPTS_TO_ASK && l->attempts % CLIMB_EVERY == 0) {
		l->wants_report = true;
	}
}

const struct hopseal_policy hopseal_policy_margin = {
	.level = link_level,
	.other = other,
	.cost = cost,
	.feedback = feedback,
	.outcome = outcome,
};
