/* SPDX-License-Identifier: Apache-2.0 */

#include "services/values/senml.h"

#include <errno.h>

#include "common/cbor.h"

#define LABEL_BASE_TIME (-3)
#define LABEL_NAME      0
#define LABEL_VALUE     2
#define LABEL_BOOL      4

#define TAG_FRACTION  4
#define EXPONENT_MAX  18
#define TICK_DECIMALS 1
/* With more, the array's head would grow. */
#define RECORDS_MAX   23

static void put_number(struct hopseal_writer *w, int64_t mantissa, int decimals)
{
	for (; decimals > 0 && mantissa % 10 == 0; decimals--) {
		mantissa /= 10;
	}
	if (decimals != 0) {
		hopseal_cbor_put_tag(w, TAG_FRACTION);
		hopseal_cbor_put_array(w, 2);
		hopseal_cbor_put_int(w, -decimals);
	}
	hopseal_cbor_put_int(w, mantissa);
}

/* The first record begins with two fields of our own. */
static void begin(struct hopseal_senml_pack *pack, size_t fields)
{
	pack->head_at = pack->w->len;
	hopseal_cbor_put_array(pack->w, 1);
	hopseal_cbor_put_map(pack->w, fields + 2);
	hopseal_cbor_put_text(pack->w, "c", 1);
	hopseal_cbor_put_int(pack->w, pack->clock);
	hopseal_cbor_put_text(pack->w, "s", 1);
	hopseal_cbor_put_int(pack->w, pack->first);
}

bool hopseal_senml_add(struct hopseal_senml_pack *pack, const struct hopseal_senml_record *record,
		       uint32_t taken)
{
	const char digits[] = {(char)('0' + record->index / 10), (char)('0' + record->index % 10)};
	const size_t skipped = record->index < 10;
	const struct hopseal_writer before = *pack->w;
	struct hopseal_writer *w = pack->w;
	uint32_t age = pack->clock - taken;
	size_t fields = age != pack->age ? 3 : 2;

	if (pack->count == 0) {
		begin(pack, fields);
	} else {
		hopseal_cbor_put_map(w, fields);
	}
	if (age != pack->age) {
		hopseal_cbor_put_int(w, LABEL_BASE_TIME);
		put_number(w, -(int64_t)age, TICK_DECIMALS);
	}
	hopseal_cbor_put_int(w, LABEL_NAME);
	hopseal_cbor_put_text(w, &digits[skipped], sizeof(digits) - skipped);
	hopseal_cbor_put_int(w, record->is_bool ? LABEL_BOOL : LABEL_VALUE);
	if (record->is_bool) {
		hopseal_cbor_put_bool(w, record->mantissa != 0);
	} else {
		put_number(w, record->mantissa, record->decimals);
	}
	if (w->failed || pack->count == RECORDS_MAX) {
		*w = before;
		return false;
	}
	pack->age = age;
	pack->count++;
	return true;
}

void hopseal_senml_end(struct hopseal_senml_pack *pack)
{
	struct hopseal_writer head = *pack->w;

	if (pack->count == 0) {
		begin(pack, 0);
	} else {
		head.len = pack->head_at;
		hopseal_cbor_put_array(&head, pack->count);
	}
}

static uint8_t get_index(struct hopseal_reader *r)
{
	struct hopseal_span name = hopseal_cbor_get_text(r);
	unsigned int index = 0;

	hopseal_require(r, name.len == 1 || name.len == 2);
	for (size_t i = 0; i < name.len && !r->failed; i++) {
		hopseal_require(r, name.data[i] >= '0' && name.data[i] <= '9');
		index = 10 * index + name.data[i] - '0';
	}
	return (uint8_t)index;
}

struct hopseal_senml_record hopseal_senml_get(struct hopseal_reader *r)
{
	struct hopseal_senml_record record = {0};
	int64_t label;

	hopseal_require(r, hopseal_cbor_get_map(r) == 2);
	hopseal_cbor_expect_int(r, LABEL_NAME);
	record.index = get_index(r);
	label = hopseal_cbor_get_int(r, LABEL_VALUE, LABEL_BOOL);
	record.is_bool = label == LABEL_BOOL;
	if (record.is_bool) {
		record.mantissa = hopseal_cbor_get_bool(r);
		return record;
	}
	hopseal_require(r, label == LABEL_VALUE);
	if (hopseal_cbor_peek(r) == HOPSEAL_CBOR_TAG) {
		hopseal_cbor_expect_tag(r, TAG_FRACTION);
		hopseal_require(r, hopseal_cbor_get_array(r) == 2);
		record.decimals = (int8_t)-hopseal_cbor_get_int(r, -EXPONENT_MAX, EXPONENT_MAX);
	}
	record.mantissa = hopseal_cbor_get_int(r, INT64_MIN, INT64_MAX);
	return record;
}

static bool fits(int64_t value)
{
	return value >= INT32_MIN && value <= INT32_MAX;
}

int hopseal_senml_scale(const struct hopseal_senml_record *record, uint8_t decimals, int32_t *value)
{
	int64_t scaled = record->mantissa;
	int shift = decimals - record->decimals;

	for (; shift < 0; shift++) {
		if (scaled % 10 != 0) {
			return -EINVAL;
		}
		scaled /= 10;
	}
	for (; shift > 0 && fits(scaled); shift--) {
		scaled *= 10;
	}
	if (!fits(scaled)) {
		return -ERANGE;
	}
	*value = (int32_t)scaled;
	return 0;
}
