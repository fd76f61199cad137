/* SPDX-License-Identifier: Apache-2.0 */

/* One level for every frame. Routes minimise transmissions. */

#include "txpower/policy.h"

static uint8_t the_level(const struct hopseal_txpower *tp, uint8_t needed)
{
	uint8_t level = hopseal_level_at(tp, tp->env->settings[HOPSEAL_SETTING_TXPOWER_FIXED_DBM]);

	(void)needed;
	return HOPSEAL_MIN(level, tp->cap);
}

static uint8_t link_level(const struct hopseal_txpower *tp, int link, uint8_t misses)
{
	(void)link;
	(void)misses;
	return the_level(tp, 0);
}

static uint32_t cost(const struct hopseal_txpower *tp, const struct hopseal_path *path)
{
	return hopseal_model_transmissions(tp, the_level(tp, 0), path);
}

const struct hopseal_policy hopseal_policy_fixed = {
	.level = link_level,
	.other = the_level,
	.cost = cost,
};
