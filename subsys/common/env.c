/* SPDX-License-Identifier: Apache-2.0 */

#include "common/env.h"

#include "crypto/crypto.h"

const struct hopseal_addr hopseal_addr_sink = {{0x02, 0x00, 0x00, 0xff, 0xfe, 0x00, 0x00, 0x01}};
const struct hopseal_addr hopseal_addr_broadcast = {
	{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}};

/* By words: every frame compares several, and memcmp() goes a byte at a time. */
bool hopseal_addr_equal(const struct hopseal_addr *a, const struct hopseal_addr *b)
{
	uint32_t first[2];
	uint32_t second[2];

	memcpy(first, a->bytes, sizeof(first));
	memcpy(second, b->bytes, sizeof(second));
	return first[0] == second[0] && first[1] == second[1];
}

bool hopseal_addr_is_node(const struct hopseal_addr *addr)
{
	return !hopseal_addr_equal(addr, &hopseal_addr_sink) &&
	       !hopseal_addr_equal(addr, &hopseal_addr_broadcast);
}

uint64_t hopseal_after(struct hopseal_env *env, uint64_t delay)
{
	uint64_t at = env->now + delay;

	env->wake_at = HOPSEAL_MIN(env->wake_at, at);
	return at;
}

uint64_t hopseal_after_about(struct hopseal_env *env, uint64_t delay)
{
	return hopseal_after(env, delay + (delay * hopseal_random(env, 1U << 16) >> 16));
}

/* Marsaglia's xorshift32; the state is never 0. */
uint32_t hopseal_random(struct hopseal_env *env, uint32_t bound)
{
	uint32_t x = env->jitter_state;

	x ^= x << 13;
	x ^= x >> 17;
	x ^= x << 5;
	env->jitter_state = x;
	return (uint32_t)((uint64_t)x * bound >> 32);
}

bool hopseal_entropy(struct hopseal_env *env, uint8_t *out, size_t len)
{
	if (env->port->entropy(env->ctx, out, len) == 0) {
		return true;
	}
	hopseal_wipe(out, len);
	hopseal_count(env, HOPSEAL_REASON_NO_ENTROPY);
	return false;
}

void hopseal_count(struct hopseal_env *env, enum hopseal_reason reason)
{
	if (reason != HOPSEAL_REASON_NONE && (unsigned int)reason < HOPSEAL_REASON_COUNT &&
	    env->counters[reason] < UINT32_MAX) {
		env->counters[reason]++;
	}
}

#define REASON_NAME(id, name) #name,

const char *hopseal_reason_name(enum hopseal_reason reason)
{
	static const char *const names[] = {HOPSEAL_REASONS(REASON_NAME)};

	return (unsigned int)reason < HOPSEAL_COUNT(names) ? names[reason] : NULL;
}
