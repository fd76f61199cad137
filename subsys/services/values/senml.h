/* SPDX-License-Identifier: Apache-2.0 */

/*
 * SenML in CBOR (RFC 8428). A value's name there is its place in the node's table, in decimal, and
 * a number with decimals is a decimal fraction.
 */

#ifndef HOPSEAL_SERVICES_VALUES_SENML_H_
#define HOPSEAL_SERVICES_VALUES_SENML_H_

#include "common/cursor.h"

/* The node's clock counts these from its start. */
#define HOPSEAL_TICK_US 100000U

struct hopseal_senml_record {
	uint8_t index;
	bool is_bool;
	/* The number is the mantissa over ten to the power of `decimals`, which may be negative. */
	int64_t mantissa;
	int8_t decimals;
};

/* A pack of up to 23 samples that is being written. Set the first three members and zero the rest.
 */
struct hopseal_senml_pack {
	struct hopseal_writer *w;
	/* What the samples' times count back from, in ticks. */
	uint32_t clock;
	/* The number of the first sample. The others follow it. */
	uint32_t first;
	uint8_t count;
	uint32_t age;
	size_t head_at;
};

/* Returns false, and leaves the pack whole, if the sample does not fit. */
bool hopseal_senml_add(struct hopseal_senml_pack *pack, const struct hopseal_senml_record *record,
		       uint32_t taken);

/* Ends a pack. One with no sample gets a record with only the clock. */
void hopseal_senml_end(struct hopseal_senml_pack *pack);

/* Reads a record of a command, which has a name and a value and nothing else. */
struct hopseal_senml_record hopseal_senml_get(struct hopseal_reader *r);

/* Gives a number with so many decimals. Returns 0, -EINVAL if it has more, or -ERANGE. */
int hopseal_senml_scale(const struct hopseal_senml_record *record, uint8_t decimals,
			int32_t *value);

#endif /* HOPSEAL_SERVICES_VALUES_SENML_H_ */
