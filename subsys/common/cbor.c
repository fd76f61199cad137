/* SPDX-License-Identifier: Apache-2.0 */

/*
 * TinyCBOR is started afresh on the head of each item and never advanced, so its asserts about
 * the end of the input, and its recursion, are out of reach of any input.
 */

#include "common/cbor.h"

#include <cbor.h>

#define HEAD_MAX        9
#define ARGUMENT_MASK   0x1f
#define BOOLEAN_SIZE    1
#define NO_PARSER_FLAGS 0

struct head {
	CborType type;
	/* A magnitude, length, count, tag or truth value. */
	uint64_t argument;
	bool negative;
	size_t size;
};

/* Every head is an unsigned integer's, with the item's type in the top bits. */
static size_t encode_head(uint8_t out[HEAD_MAX], CborType type, uint64_t argument)
{
	CborEncoder encoder;

	cbor_encoder_init(&encoder, out, HEAD_MAX, 0);
	(void)cbor_encode_uint(&encoder, argument);
	out[0] |= (uint8_t)type;
	return cbor_encoder_get_buffer_size(&encoder, out);
}

static CborError decode_argument(const CborValue *value, struct head *head)
{
	CborError err = CborErrorUnsupportedType;
	size_t len = 0;

	if (cbor_value_is_integer(value)) {
		head->negative = cbor_value_is_negative_integer(value);
		return cbor_value_get_raw_integer(value, &head->argument);
	}
	if (cbor_value_is_tag(value)) {
		return cbor_value_get_tag(value, &head->argument);
	}
	if (cbor_value_is_byte_string(value) || cbor_value_is_text_string(value)) {
		err = cbor_value_get_string_length(value, &len);
	} else if (cbor_value_is_array(value)) {
		err = cbor_value_get_array_length(value, &len);
	} else if (cbor_value_is_map(value)) {
		err = cbor_value_get_map_length(value, &len);
	}
	head->argument = len;
	return err;
}

/* Gives CborInvalidType for anything malformed, unsupported or longer than it need be. */
static struct head peek_head(const struct hopseal_reader *r)
{
	struct head head = {.type = CborInvalidType};
	uint8_t shortest[HEAD_MAX];
	CborParser parser;
	CborValue value;

	if (r->failed || r->left == 0 ||
	    cbor_parser_init(r->next, r->left, NO_PARSER_FLAGS, &parser, &value) != CborNoError) {
		return head;
	}
	if (cbor_value_is_boolean(&value)) {
		bool truth = false;

		(void)cbor_value_get_boolean(&value, &truth);
		return (struct head){
			.type = CborBooleanType, .argument = truth, .size = BOOLEAN_SIZE};
	}
	if (decode_argument(&value, &head) != CborNoError) {
		return head;
	}
	head.size = encode_head(shortest, CborIntegerType, head.argument);
	if (shortest[0] == (hopseal_peek(r) & ARGUMENT_MASK)) {
		head.type = cbor_value_get_type(&value);
	}
	return head;
}

static struct head get_head(struct hopseal_reader *r, CborType type)
{
	struct head head = peek_head(r);

	hopseal_require(r, head.type == type && type != CborInvalidType);
	(void)hopseal_take(r, head.size);
	return r->failed ? (struct head){.type = CborInvalidType} : head;
}

/* Each byte or item takes at least a byte, which bounds every loop over a count. */
static size_t get_count(struct hopseal_reader *r, CborType type)
{
	struct head head = get_head(r, type);

	hopseal_require(r, head.argument <= r->left);
	return r->failed ? 0 : (size_t)head.argument;
}

enum hopseal_cbor_type hopseal_cbor_peek(const struct hopseal_reader *r)
{
	switch (peek_head(r).type) {
	case CborIntegerType:
		return HOPSEAL_CBOR_INT;
	case CborByteStringType:
		return HOPSEAL_CBOR_BYTES;
	case CborArrayType:
		return HOPSEAL_CBOR_ARRAY;
	case CborMapType:
		return HOPSEAL_CBOR_MAP;
	case CborTagType:
		return HOPSEAL_CBOR_TAG;
	default:
		return HOPSEAL_CBOR_OTHER;
	}
}

int64_t hopseal_cbor_get_int(struct hopseal_reader *r, int64_t min, int64_t max)
{
	struct head head = get_head(r, CborIntegerType);
	int64_t magnitude = (int64_t)(head.argument & INT64_MAX);
	int64_t value = head.negative ? -1 - magnitude : magnitude;

	hopseal_require(r, head.argument <= INT64_MAX && value >= min && value <= max);
	return r->failed ? 0 : value;
}

uint32_t hopseal_cbor_get_uint(struct hopseal_reader *r, uint32_t max)
{
	return (uint32_t)hopseal_cbor_get_int(r, 0, max);
}

void hopseal_cbor_expect_int(struct hopseal_reader *r, int64_t value)
{
	(void)hopseal_cbor_get_int(r, value, value);
}

bool hopseal_cbor_get_bool(struct hopseal_reader *r)
{
	return get_head(r, CborBooleanType).argument != 0;
}

struct hopseal_span hopseal_cbor_get_bytes(struct hopseal_reader *r)
{
	return hopseal_take(r, get_count(r, CborByteStringType));
}

struct hopseal_span hopseal_cbor_get_text(struct hopseal_reader *r)
{
	return hopseal_take(r, get_count(r, CborTextStringType));
}

void hopseal_cbor_get_fixed(struct hopseal_reader *r, uint8_t *out, size_t len)
{
	hopseal_require(r, get_count(r, CborByteStringType) == len);
	hopseal_get(r, out, len);
}

size_t hopseal_cbor_get_array(struct hopseal_reader *r)
{
	return get_count(r, CborArrayType);
}

size_t hopseal_cbor_get_map(struct hopseal_reader *r)
{
	return get_count(r, CborMapType);
}

void hopseal_cbor_expect_tag(struct hopseal_reader *r, uint32_t tag)
{
	hopseal_require(r, get_head(r, CborTagType).argument == tag);
}

struct hopseal_span hopseal_cbor_get_item(struct hopseal_reader *r)
{
	struct hopseal_reader start = *r;

	for (size_t pending = 1; pending > 0 && !r->failed; pending--) {
		CborType type = peek_head(r).type;

		if (type == CborByteStringType || type == CborTextStringType) {
			(void)hopseal_take(r, get_count(r, type));
		} else if (type == CborArrayType || type == CborMapType) {
			pending += get_count(r, type) * (type == CborMapType ? 2 : 1);
		} else {
			pending += get_head(r, type).type == CborTagType;
		}
	}
	return hopseal_take(&start, r->failed ? 0 : start.left - r->left);
}

static void put_head(struct hopseal_writer *w, CborType type, uint64_t argument)
{
	uint8_t head[HEAD_MAX];

	hopseal_put(w, head, encode_head(head, type, argument));
}

void hopseal_cbor_put_int(struct hopseal_writer *w, int64_t value)
{
	uint8_t head[HEAD_MAX];
	CborEncoder encoder;

	cbor_encoder_init(&encoder, head, sizeof(head), 0);
	(void)cbor_encode_int(&encoder, value);
	hopseal_put(w, head, cbor_encoder_get_buffer_size(&encoder, head));
}

void hopseal_cbor_put_bool(struct hopseal_writer *w, bool value)
{
	uint8_t head[BOOLEAN_SIZE];
	CborEncoder encoder;

	cbor_encoder_init(&encoder, head, sizeof(head), 0);
	(void)cbor_encode_boolean(&encoder, value);
	hopseal_put(w, head, sizeof(head));
}

void hopseal_cbor_put_bytes_head(struct hopseal_writer *w, size_t len)
{
	put_head(w, CborByteStringType, len);
}

void hopseal_cbor_put_bytes(struct hopseal_writer *w, const uint8_t *data, size_t len)
{
	put_head(w, CborByteStringType, len);
	hopseal_put(w, data, len);
}

void hopseal_cbor_put_text(struct hopseal_writer *w, const char *text, size_t len)
{
	put_head(w, CborTextStringType, len);
	hopseal_put(w, (const uint8_t *)text, len);
}

void hopseal_cbor_put_array(struct hopseal_writer *w, size_t items)
{
	put_head(w, CborArrayType, items);
}

void hopseal_cbor_put_map(struct hopseal_writer *w, size_t pairs)
{
	put_head(w, CborMapType, pairs);
}

void hopseal_cbor_put_tag(struct hopseal_writer *w, uint32_t tag)
{
	put_head(w, CborTagType, tag);
}
