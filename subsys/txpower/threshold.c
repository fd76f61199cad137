/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The baseline: Duncan and Malan, "Low-Power, Secure Routing for MICA2 Mote" (2004).
 *
 * It sets the power to the parent from the share of transmissions that the parent reports. The
 * paper has no traffic down the tree, so other links are left to the margin policy. It also has
 * no notion of a report that never comes, which here counts as a share of 0.
 */

#include "txpower/policy.h"

#define PERIOD         HOPSEAL_MS(20500)
#define HOLD           HOPSEAL_SECONDS(40)
#define WARM_UP        45
#define SHARE_TOO_LOW  67
#define SHARE_TOO_HIGH 78
/* The paper gives no figure for a sharp drop: this is one from above the band to half of it. */
#define SHARP_DROP     40

static uint8_t link_level(const struct hopseal_txpower *tp, int link, uint8_t misses)
{
	return link == tp->parent ? tp->threshold.level
				  : hopseal_policy_margin.level(tp, link, misses);
}

static uint8_t other(const struct hopseal_txpower *tp, uint8_t needed)
{
	return HOPSEAL_MAX(needed, tp->threshold.level);
}

/* Routing knows nothing of power: the tree is the one that the starting level builds. */
static uint32_t cost(const struct hopseal_txpower *tp, const struct hopseal_path *path)
{
	return hopseal_model_transmissions(tp, tp->start, path);
}

/* Acts on the share of transmissions since the last judgement that a parent has reported. */
static void judge(struct hopseal_txpower *tp)
{
	struct hopseal_threshold *t = &tp->threshold;
	uint8_t share = (uint8_t)(100U * t->arrived / t->attempts);
	uint8_t level = t->level;

	t->judged_at = tp->env->now;
	t->attempts = 0;
	t->arrived = 0;
	if (t->lowered && share + SHARP_DROP <= t->last_share &&
	    tp->env->settings[HOPSEAL_SETTING_TXPOWER_POLICY] == HOPSEAL_TXPOWER_THRESHOLD_FLOOR) {
		t->floor = HOPSEAL_MIN(level + 1, tp->cap);
	}
	t->last_share = share;
	if (t->packets < WARM_UP || tp->env->now < t->changed_at + HOLD) {
		return;
	}
	if ((share < SHARE_TOO_LOW || level < t->floor) && level < tp->cap) {
		level++;
	} else if (share > SHARE_TOO_HIGH && level > t->floor) {
		level--;
	} else {
		return;
	}
	t->lowered = level < t->level;
	t->level = level;
	t->changed_at = tp->env->now;
	hopseal_txpower_set_level(tp, tp->parent, level);
}

static void feedback(struct hopseal_txpower *tp, int link, const struct hopseal_feedback *news)
{
	struct hopseal_threshold *t = &tp->threshold;

	if (link != tp->parent) {
		hopseal_policy_margin.feedback(tp, link, news);
		return;
	}
	t->arrived = HOPSEAL_MIN(t->arrived + news->arrived, t->attempts);
	/* Reports also come out of turn, after a change of parent. */
	if (t->attempts > 0 && tp->env->now >= t->judged_at + PERIOD / 2) {
		judge(tp);
	}
}

static void outcome(struct hopseal_txpower *tp, int link, bool delivered, uint8_t misses)
{
	struct hopseal_threshold *t = &tp->threshold;

	if (link != tp->parent) {
		hopseal_policy_margin.outcome(tp, link, delivered, misses);
		return;
	}
	if (t->attempts == 0) {
		t->silent_at = tp->env->now + PERIOD + PERIOD / 8;
	}
	t->attempts += misses + delivered;
	t->packets += t->packets < WARM_UP;
}

static void new_parent(struct hopseal_txpower *tp, int link)
{
	if (link != tp->threshold.floor_link) {
		tp->threshold.floor = 0;
		tp->threshold.floor_link = link;
	}
}

static void service(struct hopseal_txpower *tp)
{
	if (tp->parent != HOPSEAL_NO_LINK && tp->threshold.attempts > 0 &&
	    hopseal_due(tp->env, tp->threshold.silent_at)) {
		judge(tp);
	}
	if (!hopseal_due(tp->env, tp->period_at)) {
		return;
	}
	tp->period_at = hopseal_after(tp->env, PERIOD);
	for (int link = 0; link < tp->env->link_end; link++) {
		struct hopseal_txpower_link *l = &tp->links[link];

		/* Reports go to children by the clock, and not by the count of frames. */
		if (l->depends && link != tp->parent) {
			l->report_every = l->unreported > 0 ? 1 : UINT8_MAX;
		}
	}
}

const struct hopseal_policy hopseal_policy_threshold = {
	.level = link_level,
	.other = other,
	.cost = cost,
	.feedback = feedback,
	.outcome = outcome,
	.new_parent = new_parent,
	.service = service,
	.reports_by_clock = true,
};
