/* SPDX-License-Identifier: Apache-2.0 */

/* The interface behind which each power policy sits, and the channel model that they share. */

#ifndef HOPSEAL_TXPOWER_POLICY_H_
#define HOPSEAL_TXPOWER_POLICY_H_

#include "txpower/txpower.h"

/* What one report from a neighbour brought. */
struct hopseal_feedback {
	/* The estimate of the path took new samples: its first, or ones far from it. */
	bool sampled;
	bool first;
	bool jumped;
	/* How many of our frames it has accepted since its last report. */
	uint8_t arrived;
};

/* The four hooks that return nothing may be NULL. */
struct hopseal_policy {
	/* The level of an attempt on a link, after misses unanswered ones. */
	uint8_t (*level)(const struct hopseal_txpower *tp, int link, uint8_t misses);
	/* The level of any other frame, given the one that would reach its audience. */
	uint8_t (*other)(const struct hopseal_txpower *tp, uint8_t needed);
	/* What a frame costs on a path. */
	uint32_t (*cost)(const struct hopseal_txpower *tp, const struct hopseal_path *path);

	void (*feedback)(struct hopseal_txpower *tp, int link, const struct hopseal_feedback *news);
	void (*outcome)(struct hopseal_txpower *tp, int link, bool delivered, uint8_t misses);
	void (*new_parent)(struct hopseal_txpower *tp, int link);
	void (*service)(struct hopseal_txpower *tp);

	/* The policy itself says when a child is owed a report. */
	bool reports_by_clock;
};

extern const struct hopseal_policy hopseal_policy_fixed;
extern const struct hopseal_policy hopseal_policy_margin;
extern const struct hopseal_policy hopseal_policy_threshold;

/* A chance of 1. */
#define HOPSEAL_CERTAIN 1024

static inline int8_t hopseal_level_dbm(const struct hopseal_txpower *tp, uint8_t level)
{
	return tp->env->port->radio->levels[level].dbm;
}

/* The highest level at or below dbm, or the lowest if there is none. */
uint8_t hopseal_level_at(const struct hopseal_txpower *tp, int dbm);

/* The mean signal above the noise floor. */
int hopseal_model_margin(const struct hopseal_txpower *tp, uint8_t level,
			 const struct hopseal_path *path);

/* The chance that one attempt gets across; never 0. */
uint32_t hopseal_model_success(const struct hopseal_txpower *tp, uint8_t level,
			       const struct hopseal_path *path);

/* The objective's energy for an attempt, divided by the chance that it succeeds. */
uint32_t hopseal_model_energy(const struct hopseal_txpower *tp, uint8_t level,
			      const struct hopseal_path *path);

/* What a node adds to the cost of a hop of its own, so that it prefers a quiet one. */
uint16_t hopseal_model_loudness(const struct hopseal_txpower *tp, const struct hopseal_path *path);

/* The level of least expected energy among those that seldom need a retry. */
uint8_t hopseal_model_best_level(const struct hopseal_txpower *tp, const struct hopseal_path *path);

/* The lowest level that nearly always gets across, or the cap. */
uint8_t hopseal_model_safe_level(const struct hopseal_txpower *tp, const struct hopseal_path *path);

/* Expected transmissions of a frame and its ACK at one level, as a cost. */
uint32_t hopseal_model_transmissions(const struct hopseal_txpower *tp, uint8_t level,
				     const struct hopseal_path *path);

/* The path as it may well be, given how few samples the estimate has, and extra worse. */
struct hopseal_path hopseal_path_at_worst(const struct hopseal_path *path, int extra);

/*
 * Adds samples in dB, or starts again from them if they are far off, and says which. They need
 * not be as far off if lost frames have already put the estimate in doubt.
 */
bool hopseal_path_add_all(struct hopseal_path *path, const int *loss_db, size_t count,
			  bool doubted);

/* Sets a link's level and reports the change. */
void hopseal_txpower_set_level(struct hopseal_txpower *tp, int link, uint8_t level);

/* Works out again what depends on a link's estimates. */
void hopseal_txpower_refresh(struct hopseal_txpower *tp, int link);

/* Drops all but the latest few frames from feedback, because the path has changed since. */
void hopseal_txpower_forget_sent(struct hopseal_txpower *tp, int link, unsigned int keep);

/* Notes the level of an attempt, for the feedback on it. */
void hopseal_txpower_note_sent(struct hopseal_txpower *tp, int link,
			       const struct hopseal_frame *frame, uint8_t level);

#endif /* HOPSEAL_TXPOWER_POLICY_H_ */
