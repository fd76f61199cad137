/* SPDX-License-Identifier: Apache-2.0 */

#include "common/cursor.h"

#include <string.h>

size_t hopseal_spans_len(const struct hopseal_span *spans, size_t count)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++) {
		len += spans[i].len;
	}
	return len;
}

uint8_t hopseal_peek(const struct hopseal_reader *r)
{
	return r->failed || r->left == 0 ? 0 : r->next[0];
}

struct hopseal_span hopseal_take(struct hopseal_reader *r, size_t len)
{
	struct hopseal_span span = {.data = r->next};

	hopseal_require(r, len <= r->left);
	if (!r->failed && len > 0) {
		span.len = len;
		r->next += len;
		r->left -= len;
	}
	return span;
}

struct hopseal_span hopseal_take_rest(struct hopseal_reader *r)
{
	return hopseal_take(r, r->left);
}

void hopseal_get(struct hopseal_reader *r, uint8_t *out, size_t len)
{
	struct hopseal_span span = hopseal_take(r, len);

	if (span.len > 0) {
		memcpy(out, span.data, len);
	} else {
		memset(out, 0, len);
	}
}

uint8_t hopseal_get_u8(struct hopseal_reader *r)
{
	struct hopseal_span span = hopseal_take(r, 1);

	return span.len > 0 ? span.data[0] : 0;
}

uint32_t hopseal_get_le(struct hopseal_reader *r, size_t len)
{
	struct hopseal_span span = hopseal_take(r, len);
	uint32_t value = 0;

	for (size_t i = span.len; i > 0; i--) {
		value = value << 8 | span.data[i - 1];
	}
	return value;
}

uint32_t hopseal_get_be(struct hopseal_reader *r, size_t len)
{
	struct hopseal_span span = hopseal_take(r, len);
	uint32_t value = 0;

	for (size_t i = 0; i < span.len; i++) {
		value = value << 8 | span.data[i];
	}
	return value;
}

uint8_t *hopseal_reserve(struct hopseal_writer *w, size_t len)
{
	w->failed |= len > w->size - w->len;
	if (w->failed) {
		return NULL;
	}
	w->len += len;
	return &w->data[w->len - len];
}

void hopseal_put(struct hopseal_writer *w, const uint8_t *data, size_t len)
{
	uint8_t *room = hopseal_reserve(w, len);

	if (room != NULL && len > 0) {
		memcpy(room, data, len);
	}
}

void hopseal_put_u8(struct hopseal_writer *w, uint8_t value)
{
	hopseal_put_le(w, value, 1);
}

void hopseal_put_le(struct hopseal_writer *w, uint32_t value, size_t len)
{
	uint8_t *room = hopseal_reserve(w, len);

	for (size_t i = 0; room != NULL && i < len; i++) {
		room[i] = (uint8_t)(value >> (8 * i));
	}
}

void hopseal_put_be(struct hopseal_writer *w, uint32_t value, size_t len)
{
	uint8_t *room = hopseal_reserve(w, len);

	for (size_t i = 0; room != NULL && i < len; i++) {
		room[len - 1 - i] = (uint8_t)(value >> (8 * i));
	}
}
