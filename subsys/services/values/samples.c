/* SPDX-License-Identifier: Apache-2.0 */

#include "services/values/samples.h"

#include "common/util.h"

#define FATE_BITS 2
#define FATE_MASK 3U

static enum hopseal_fate fate_of(const struct hopseal_samples *samples, uint32_t number)
{
	return (enum hopseal_fate)(samples->marks[number % HOPSEAL_SAMPLES] & FATE_MASK);
}

static void set_fate(struct hopseal_samples *samples, uint32_t number, enum hopseal_fate fate)
{
	uint8_t *mark = &samples->marks[number % HOPSEAL_SAMPLES];

	*mark = (uint8_t)((*mark & ~FATE_MASK) | fate);
}

static void trim(struct hopseal_samples *samples)
{
	while (samples->oldest != samples->next &&
	       fate_of(samples, samples->oldest) == HOPSEAL_FATE_STORED) {
		samples->oldest++;
	}
}

bool hopseal_samples_add(struct hopseal_samples *samples, const struct hopseal_sample *sample)
{
	bool full = samples->next - samples->oldest == HOPSEAL_SAMPLES;
	uint32_t slot = samples->next++ % HOPSEAL_SAMPLES;

	samples->oldest += full;
	samples->taken[slot] = sample->taken;
	samples->values[slot] = sample->value;
	samples->marks[slot] = (uint8_t)(sample->index << FATE_BITS | HOPSEAL_FATE_UNSENT);
	trim(samples);
	return full;
}

struct hopseal_sample hopseal_samples_get(const struct hopseal_samples *samples, uint32_t number)
{
	uint32_t slot = number % HOPSEAL_SAMPLES;

	return (struct hopseal_sample){.taken = samples->taken[slot],
				       .value = samples->values[slot],
				       .index = samples->marks[slot] >> FATE_BITS,
				       .fate = fate_of(samples, number)};
}

void hopseal_samples_mark(struct hopseal_samples *samples, uint32_t first, uint32_t count,
			  enum hopseal_fate fate)
{
	uint64_t end = HOPSEAL_MIN((uint64_t)first + count, samples->next);

	for (uint32_t number = HOPSEAL_MAX(first, samples->oldest); number < end; number++) {
		if (fate_of(samples, number) != HOPSEAL_FATE_STORED) {
			set_fate(samples, number, fate);
		}
	}
	trim(samples);
}

void hopseal_samples_turn(struct hopseal_samples *samples, enum hopseal_fate from,
			  enum hopseal_fate to)
{
	for (uint32_t number = samples->oldest; number != samples->next; number++) {
		if (fate_of(samples, number) == from) {
			set_fate(samples, number, to);
		}
	}
}

uint32_t hopseal_samples_first_unsent(const struct hopseal_samples *samples)
{
	uint32_t number = samples->oldest;

	while (number != samples->next && fate_of(samples, number) != HOPSEAL_FATE_UNSENT) {
		number++;
	}
	return number;
}
