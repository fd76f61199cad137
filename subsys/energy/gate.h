/* SPDX-License-Identifier: Apache-2.0 */

/* The harvest gate: costly work starts only when the capacitor holds enough to finish it. */

#ifndef HOPSEAL_ENERGY_GATE_H_
#define HOPSEAL_ENERGY_GATE_H_

#include "common/env.h"

enum hopseal_work {
	HOPSEAL_WORK_HANDSHAKE,
	HOPSEAL_WORK_SIGNATURE,
	/* Going on with a handshake, whose waits the rule cannot foresee. */
	HOPSEAL_WORK_WAITING,
};

/* How often a handshake in progress asks about HOPSEAL_WORK_WAITING. */
#define HOPSEAL_GATE_WATCH HOPSEAL_MS(50)

#ifdef CONFIG_HOPSEAL_HARVEST_GATE

static inline bool hopseal_gate_is_on(const struct hopseal_env *env)
{
	return env->settings[HOPSEAL_SETTING_STORE_CAPACITANCE] != 0;
}

/* Always true with the gate off. A refusal is not counted. */
bool hopseal_gate_allows(const struct hopseal_env *env, enum hopseal_work work);

/* Likewise for keeping the radio on for so long, with enough left for a handshake. */
bool hopseal_gate_allows_radio(const struct hopseal_env *env, uint64_t us);

#else

static inline bool hopseal_gate_is_on(const struct hopseal_env *env)
{
	(void)env;
	return false;
}

static inline bool hopseal_gate_allows(const struct hopseal_env *env, enum hopseal_work work)
{
	(void)env;
	(void)work;
	return true;
}

static inline bool hopseal_gate_allows_radio(const struct hopseal_env *env, uint64_t us)
{
	(void)env;
	(void)us;
	return true;
}

#endif /* CONFIG_HOPSEAL_HARVEST_GATE */

#endif /* HOPSEAL_ENERGY_GATE_H_ */
