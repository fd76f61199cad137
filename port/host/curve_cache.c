/* SPDX-License-Identifier: Apache-2.0 */

#include "curve_cache.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "channel.h"

#define SETS 2048
#define WAYS 4

/* The job's byte arrays, which have no padding between them. */
#define NUMBERS_START offsetof(struct hopseal_curve_job, scalar)
#define NUMBERS_SIZE  (offsetof(struct hopseal_curve_job, shared) + 32 - NUMBERS_START)

struct set {
	size_t stored;
	struct hopseal_curve_job before[WAYS];
	struct hopseal_curve_job after[WAYS];
};

static struct set cache[SETS];

static const uint8_t *numbers(const struct hopseal_curve_job *job)
{
	return (const uint8_t *)job + NUMBERS_START;
}

void host_curve_run(struct hopseal_curve_job *job)
{
	uint64_t hash = job->op;
	struct set *set;
	size_t way;

	for (size_t i = 0; i < NUMBERS_SIZE; i++) {
		hash = host_mix(hash ^ numbers(job)[i]);
	}
	set = &cache[hash % SETS];

	for (way = 0; way < WAYS && way < set->stored; way++) {
		if (set->before[way].op == job->op &&
		    memcmp(numbers(&set->before[way]), numbers(job), NUMBERS_SIZE) == 0) {
			*job = set->after[way];
			return;
		}
	}

	way = set->stored++ % WAYS;
	set->before[way] = *job;
	hopseal_curve_run(job);
	set->after[way] = *job;
}
