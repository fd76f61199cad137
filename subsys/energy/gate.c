/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The rule is Mane's, from "Energy-Harvested Lightweight Cryptosystems" (2014): start when
 * C * V^2 / 2 >= margin * (E_compute + E_radio) + E_overhead. The overhead here also takes in the
 * charge below the brown-out voltage, which grows with C and cannot be used.
 */

#include "energy/gate.h"

/* Keeps the arithmetic within 64 bits for any capacitance. */
#define MILLIVOLTS_MAX 20000

static uint64_t stored_microjoules(uint64_t microfarads, uint64_t millivolts)
{
	return microfarads * millivolts * millivolts / 2000000U;
}

static const uint64_t needs[] = {
	[HOPSEAL_WORK_HANDSHAKE] = (uint64_t)CONFIG_HOPSEAL_GATE_HANDSHAKE_UJ *
				   CONFIG_HOPSEAL_GATE_MARGIN_PERCENT / 100,
	[HOPSEAL_WORK_SIGNATURE] = (uint64_t)CONFIG_HOPSEAL_GATE_SIGNATURE_UJ *
				   CONFIG_HOPSEAL_GATE_MARGIN_PERCENT / 100,
	[HOPSEAL_WORK_WAITING] = 0,
};

static bool holds(const struct hopseal_env *env, uint64_t microjoules)
{
	uint64_t microfarads = (uint32_t)env->settings[HOPSEAL_SETTING_STORE_CAPACITANCE];
	int millivolts;

	if (!hopseal_gate_is_on(env)) {
		return true;
	}
	/* A store that cannot be read is taken to be empty. */
	millivolts =
		env->port->store_millivolts != NULL ? env->port->store_millivolts(env->ctx) : 0;
	millivolts = HOPSEAL_CLAMP(millivolts, 0, MILLIVOLTS_MAX);
	return stored_microjoules(microfarads, (uint64_t)millivolts) >=
	       microjoules + CONFIG_HOPSEAL_GATE_OVERHEAD_UJ +
		       stored_microjoules(microfarads, CONFIG_HOPSEAL_BROWNOUT_MV);
}

bool hopseal_gate_allows(const struct hopseal_env *env, enum hopseal_work work)
{
	return holds(env, needs[work]);
}

bool hopseal_gate_allows_radio(const struct hopseal_env *env, uint64_t us)
{
	uint64_t microwatts = (uint64_t)CONFIG_HOPSEAL_LISTEN_UA * CONFIG_HOPSEAL_SUPPLY_MV / 1000U;

	return holds(env,
		     needs[HOPSEAL_WORK_HANDSHAKE] +
			     us * microwatts / 100000000U * CONFIG_HOPSEAL_GATE_MARGIN_PERCENT);
}
