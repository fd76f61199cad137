/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Bounds-checked cursors, through which all bytes are read and written. Running past the end sets
 * `failed`, after which reads give zeroes and writes do nothing.
 */

#ifndef HOPSEAL_COMMON_CURSOR_H_
#define HOPSEAL_COMMON_CURSOR_H_

#include "crypto/crypto.h"

struct hopseal_reader {
	const uint8_t *next;
	size_t left;
	bool failed;
};

struct hopseal_writer {
	uint8_t *data;
	size_t size;
	size_t len;
	bool failed;
};

static inline struct hopseal_span hopseal_span_of(const uint8_t *data, size_t len)
{
	return (struct hopseal_span){.data = data, .len = len};
}

static inline struct hopseal_reader hopseal_reader_of(struct hopseal_span span)
{
	return (struct hopseal_reader){.next = span.data, .left = span.len};
}

static inline struct hopseal_writer hopseal_writer_of(uint8_t *data, size_t size)
{
	return (struct hopseal_writer){.data = data, .size = size};
}

static inline struct hopseal_span hopseal_written(const struct hopseal_writer *w)
{
	return hopseal_span_of(w->data, w->len);
}

/* Fails the reader unless the condition holds. */
static inline void hopseal_require(struct hopseal_reader *r, bool condition)
{
	r->failed |= !condition;
}

/* Whether everything was read, with no error. */
static inline bool hopseal_reader_done(const struct hopseal_reader *r)
{
	return !r->failed && r->left == 0;
}

size_t hopseal_spans_len(const struct hopseal_span *spans, size_t count);

/* The next byte, which stays unread; 0 if there is none. */
uint8_t hopseal_peek(const struct hopseal_reader *r);
/* These give an empty span after an error. */
struct hopseal_span hopseal_take(struct hopseal_reader *r, size_t len);
struct hopseal_span hopseal_take_rest(struct hopseal_reader *r);
void hopseal_get(struct hopseal_reader *r, uint8_t *out, size_t len);
uint8_t hopseal_get_u8(struct hopseal_reader *r);
/* Numbers of up to 4 bytes. */
uint32_t hopseal_get_le(struct hopseal_reader *r, size_t len);
uint32_t hopseal_get_be(struct hopseal_reader *r, size_t len);

/* Room for the caller to fill, or NULL after an error. */
uint8_t *hopseal_reserve(struct hopseal_writer *w, size_t len);
void hopseal_put(struct hopseal_writer *w, const uint8_t *data, size_t len);
void hopseal_put_u8(struct hopseal_writer *w, uint8_t value);
void hopseal_put_le(struct hopseal_writer *w, uint32_t value, size_t len);
void hopseal_put_be(struct hopseal_writer *w, uint32_t value, size_t len);

#endif /* HOPSEAL_COMMON_CURSOR_H_ */
