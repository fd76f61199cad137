/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Cursors over CBOR sequences, on TinyCBOR. An error sticks: later calls do nothing and give
 * zeroes, so a parser reads all its fields and then checks once. Only the shortest encoding with
 * definite lengths is accepted. An array or a map is read as its head, followed by its items.
 */

#ifndef HOPSEAL_COMMON_CBOR_H_
#define HOPSEAL_COMMON_CBOR_H_

#include "common/cursor.h"

enum hopseal_cbor_type {
	HOPSEAL_CBOR_INT,
	HOPSEAL_CBOR_BYTES,
	HOPSEAL_CBOR_ARRAY,
	HOPSEAL_CBOR_MAP,
	HOPSEAL_CBOR_TAG,
	/* Another type, the end, or an error. */
	HOPSEAL_CBOR_OTHER,
};

enum hopseal_cbor_type hopseal_cbor_peek(const struct hopseal_reader *r);

/* A value outside min to max is an error. */
int64_t hopseal_cbor_get_int(struct hopseal_reader *r, int64_t min, int64_t max);
uint32_t hopseal_cbor_get_uint(struct hopseal_reader *r, uint32_t max);
void hopseal_cbor_expect_int(struct hopseal_reader *r, int64_t value);
bool hopseal_cbor_get_bool(struct hopseal_reader *r);
struct hopseal_span hopseal_cbor_get_bytes(struct hopseal_reader *r);
struct hopseal_span hopseal_cbor_get_text(struct hopseal_reader *r);
/* A byte string of any other length is an error. */
void hopseal_cbor_get_fixed(struct hopseal_reader *r, uint8_t *out, size_t len);
/* These give the number of items and of pairs. */
size_t hopseal_cbor_get_array(struct hopseal_reader *r);
size_t hopseal_cbor_get_map(struct hopseal_reader *r);
/* The tagged item follows. */
void hopseal_cbor_expect_tag(struct hopseal_reader *r, uint32_t tag);
/* Passes over one whole item, however deep, and gives its encoding. */
struct hopseal_span hopseal_cbor_get_item(struct hopseal_reader *r);

void hopseal_cbor_put_int(struct hopseal_writer *w, int64_t value);
void hopseal_cbor_put_bool(struct hopseal_writer *w, bool value);
void hopseal_cbor_put_bytes(struct hopseal_writer *w, const uint8_t *data, size_t len);
/* Only the head of a byte string, for one whose content is hashed from where it lies. */
void hopseal_cbor_put_bytes_head(struct hopseal_writer *w, size_t len);
void hopseal_cbor_put_text(struct hopseal_writer *w, const char *text, size_t len);
void hopseal_cbor_put_array(struct hopseal_writer *w, size_t items);
void hopseal_cbor_put_map(struct hopseal_writer *w, size_t pairs);
void hopseal_cbor_put_tag(struct hopseal_writer *w, uint32_t tag);

#endif /* HOPSEAL_COMMON_CBOR_H_ */
