/* SPDX-License-Identifier: Apache-2.0 */

/* What a level achieves on a path with normal fading, and what it costs. */

#include "txpower/policy.h"

/* The least chance at which a level is used for first attempts, and at which it is safe. */
#define WORKABLE     (HOPSEAL_CERTAIN * 3 / 4)
#define SAFE         (HOPSEAL_CERTAIN * 99 / 100)
/* The last few percent take a whole level, which radiates more than the retries that it saves. */
#define SAFE_QUIETLY (HOPSEAL_CERTAIN * 90 / 100)

/* Radiated energy is in units of 0.1 microwatts. Even the weakest hop costs some delay and risk. */
#define RADIATED_UNIT_DBM (-40)
#define RADIATED_PER_HOP  10
#define TRANSMISSION_COST 4096

/*
 * A loud frame makes others back off and retry, which draws charge too. In the simulated office
 * this price for output power lowers what is radiated, and the charge in all does not rise.
 */
#define MICROAMPS_PER_MILLIWATT 4000

/* The normal distribution, from -2 to +3.5 deviations in halves. */
static const uint16_t normal[] = {23, 68, 162, 316, 512, 708, 862, 956, 1001, 1018, 1023, 1024};

uint8_t hopseal_level_at(const struct hopseal_txpower *tp, int dbm)
{
	uint8_t level = tp->env->port->radio->count - 1;

	while (level > 0 && hopseal_level_dbm(tp, level) > dbm) {
		level--;
	}
	return level;
}

int hopseal_model_margin(const struct hopseal_txpower *tp, uint8_t level,
			 const struct hopseal_path *path)
{
	return HOPSEAL_DB(hopseal_level_dbm(tp, level) - tp->noise_dbm) - path->loss;
}

uint32_t hopseal_model_success(const struct hopseal_txpower *tp, uint8_t level,
			       const struct hopseal_path *path)
{
	const int steps = 16;
	int spread = HOPSEAL_MAX(path->spread, HOPSEAL_DB(1));
	int place = hopseal_model_margin(tp, level, path) * 2 * steps / spread + 4 * steps;
	int below;

	place = HOPSEAL_CLAMP(place, 0, ((int)HOPSEAL_COUNT(normal) - 1) * steps - 1);
	below = place / steps;
	return (uint32_t)(normal[below] +
			  (normal[below + 1] - normal[below]) * (place % steps) / steps);
}

bool hopseal_txpower_is_quiet(const struct hopseal_txpower *tp)
{
	return tp->env->settings[HOPSEAL_SETTING_TXPOWER_OBJECTIVE] == HOPSEAL_OBJECTIVE_RADIATED;
}

/* In hundredths of the unit. */
static uint32_t output_power(const struct hopseal_txpower *tp, uint8_t level)
{
	/* A hundred times the power ratio of 0 to 9 dB. */
	static const uint16_t ratios[] = {100, 126, 158, 200, 251, 316, 398, 501, 631, 794};
	int above = HOPSEAL_CLAMP(hopseal_level_dbm(tp, level) - RADIATED_UNIT_DBM, 0, 60);
	uint32_t power = ratios[above % 10];

	for (int tens = above / 10; tens > 0; tens--) {
		power *= 10;
	}
	return power;
}

static uint32_t price(const struct hopseal_txpower *tp, uint8_t level)
{
	return hopseal_txpower_is_quiet(tp) ? output_power(tp, level) / 100 + RADIATED_PER_HOP
					    : tp->env->port->radio->levels[level].microamps;
}

/* Among sleepers a missed frame costs far more than a loud one does. */
static bool can_risk_a_retry(const struct hopseal_txpower *tp)
{
	return !hopseal_mac_sleeps(tp->mac) && hopseal_window_longest_ms(tp->mac) == 0;
}

uint32_t hopseal_model_energy(const struct hopseal_txpower *tp, uint8_t level,
			      const struct hopseal_path *path)
{
	return price(tp, level) * HOPSEAL_CERTAIN / hopseal_model_success(tp, level, path);
}

uint8_t hopseal_model_best_level(const struct hopseal_txpower *tp, const struct hopseal_path *path)
{
	uint32_t least = UINT32_MAX;
	uint8_t best = tp->cap;

	for (uint8_t level = 0; level <= tp->cap; level++) {
		uint32_t energy = hopseal_model_energy(tp, level, path);

		if (energy < least && hopseal_model_success(tp, level, path) >= WORKABLE) {
			least = energy;
			best = level;
		}
	}
	/* The lower levels draw about the same current, so take the quietest that still does well.
	 */
	while (best > 0 && can_risk_a_retry(tp) &&
	       hopseal_model_success(tp, best - 1, path) >= SAFE_QUIETLY) {
		best--;
	}
	return best;
}

uint16_t hopseal_model_loudness(const struct hopseal_txpower *tp, const struct hopseal_path *path)
{
	uint32_t microwatts;

	if (tp->policy != &hopseal_policy_margin || hopseal_txpower_is_quiet(tp) ||
	    !can_risk_a_retry(tp)) {
		return 0;
	}
	microwatts = output_power(tp, hopseal_model_best_level(tp, path)) / 1000;
	return (uint16_t)HOPSEAL_MIN(microwatts * MICROAMPS_PER_MILLIWATT / 1000, UINT16_MAX);
}

uint8_t hopseal_model_safe_level(const struct hopseal_txpower *tp, const struct hopseal_path *path)
{
	uint32_t safe = hopseal_txpower_is_quiet(tp) ? SAFE_QUIETLY : SAFE;
	uint8_t level = 0;

	while (level < tp->cap && hopseal_model_success(tp, level, path) < safe) {
		level++;
	}
	return level;
}

uint32_t hopseal_model_transmissions(const struct hopseal_txpower *tp, uint8_t level,
				     const struct hopseal_path *path)
{
	uint32_t chance = hopseal_model_success(tp, level, path);

	return TRANSMISSION_COST * HOPSEAL_CERTAIN / chance * HOPSEAL_CERTAIN / chance;
}
