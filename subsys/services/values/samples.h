/* SPDX-License-Identifier: Apache-2.0 */

/* The samples that the gateway has yet to store. They are numbered, and lie in a ring. */

#ifndef HOPSEAL_SERVICES_VALUES_SAMPLES_H_
#define HOPSEAL_SERVICES_VALUES_SAMPLES_H_

#include <stdbool.h>
#include <stdint.h>

#define HOPSEAL_SAMPLES CONFIG_HOPSEAL_VALUES_SAMPLES

enum hopseal_fate {
	HOPSEAL_FATE_UNSENT,
	HOPSEAL_FATE_SENT,
	/* It was sent before a question, so the answer tells whether it arrived. */
	HOPSEAL_FATE_ASKED,
	HOPSEAL_FATE_STORED,
};

struct hopseal_sample {
	/* In ticks. */
	uint32_t taken;
	int32_t value;
	uint8_t index;
	enum hopseal_fate fate;
};

/* Starts zeroed. It holds the numbers from `oldest` up to `next`, and the oldest is not stored. */
struct hopseal_samples {
	uint32_t oldest;
	uint32_t next;
	uint32_t taken[HOPSEAL_SAMPLES];
	int32_t values[HOPSEAL_SAMPLES];
	/* The index, and the fate in the low two bits. */
	uint8_t marks[HOPSEAL_SAMPLES];
};

/* Returns whether the oldest had to go. */
bool hopseal_samples_add(struct hopseal_samples *samples, const struct hopseal_sample *sample);

/* The number must be held. */
struct hopseal_sample hopseal_samples_get(const struct hopseal_samples *samples, uint32_t number);

/* Gives a fate to those of a run of numbers that are held and not stored. */
void hopseal_samples_mark(struct hopseal_samples *samples, uint32_t first, uint32_t count,
			  enum hopseal_fate fate);

/* Gives every sample that has one fate another. */
void hopseal_samples_turn(struct hopseal_samples *samples, enum hopseal_fate from,
			  enum hopseal_fate to);

/* The number of the oldest that is unsent, or `next`. */
uint32_t hopseal_samples_first_unsent(const struct hopseal_samples *samples);

#endif /* HOPSEAL_SERVICES_VALUES_SAMPLES_H_ */
