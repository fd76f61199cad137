/* SPDX-License-Identifier: Apache-2.0 */

#include "sniffer.h"

#include <stdlib.h>

#include "alloc.h"
#include "common/cursor.h"
#include "test.h"

#define AUX_SIZE     6
#define KEY_MODE_1   0x08U
#define ENCRYPTED    0x04U
#define TYPE_MASK    0x07U
#define TYPE_COMMAND 3U

static size_t mic_size(const struct opened_frame *opened)
{
	return 2U << (opened->level & 3U);
}

/* How much of `len` bytes before the MIC is not encrypted. A command's identifier never is. */
static size_t clear_size(const struct opened_frame *opened, size_t len)
{
	bool command = (opened->plain.data[0] & TYPE_MASK) == TYPE_COMMAND && len > opened->payload;

	if ((opened->level & ENCRYPTED) == 0) {
		return len;
	}
	return opened->payload + (command ? 1 : 0);
}

static void make_nonce(const struct opened_frame *opened, uint8_t nonce[HOPSEAL_NONCE_SIZE])
{
	struct hopseal_writer w = hopseal_writer_of(nonce, HOPSEAL_NONCE_SIZE);

	hopseal_put(&w, opened->source.bytes, sizeof(opened->source.bytes));
	hopseal_put_be(&w, opened->counter, 4);
	hopseal_put_u8(&w, opened->level);
}

void key_log_add(struct key_log *log, const struct hopseal_event *event)
{
	log->keys = host_grow(log->keys, log->count, sizeof(*log->keys));
	log->keys[log->count].index = event->key.index;
	memcpy(log->keys[log->count++].bytes, event->key.bytes, HOPSEAL_KEY_SIZE);
}

void key_log_free(struct key_log *log)
{
	free(log->keys);
}

bool sniffer_open(const struct key_log *log, const struct host_frame *frame,
		  struct opened_frame *opened)
{
	const struct host_header header = host_frame_header(frame);
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(frame->data, frame->len));
	uint8_t nonce[HOPSEAL_NONCE_SIZE];
	uint8_t control;
	uint8_t index;
	size_t clear;

	(void)hopseal_take(&r, header.len);
	control = hopseal_get_u8(&r);
	*opened = (struct opened_frame){
		.plain = *frame,
		.payload = header.len + AUX_SIZE,
		.counter = hopseal_get_le(&r, 4),
		.level = control & 7U,
		.source = header.source,
	};
	index = hopseal_get_u8(&r);
	if (!header.secured || r.failed || (control & ~7U) != KEY_MODE_1 || (control & 3U) == 0 ||
	    r.left < mic_size(opened)) {
		return false;
	}

	opened->plain.len -= mic_size(opened);
	clear = clear_size(opened, opened->plain.len);
	make_nonce(opened, nonce);
	for (size_t i = log->count; i-- > 0;) {
		if (log->keys[i].index == index &&
		    hopseal_ccm_open(log->keys[i].bytes, nonce, hopseal_span_of(frame->data, clear),
				     &frame->data[clear], opened->plain.len - clear,
				     mic_size(opened), &opened->plain.data[clear]) == 0) {
			opened->key = log->keys[i];
			return true;
		}
	}
	return false;
}

struct host_frame sniffer_seal(const struct opened_frame *opened)
{
	struct host_frame frame = opened->plain;
	struct hopseal_writer aux =
		hopseal_writer_of(&frame.data[opened->payload - AUX_SIZE], AUX_SIZE);
	size_t clear = clear_size(opened, frame.len);
	uint8_t nonce[HOPSEAL_NONCE_SIZE];

	assert_in_range(frame.len, opened->payload, sizeof(frame.data) - mic_size(opened));
	hopseal_put_u8(&aux, KEY_MODE_1 | opened->level);
	hopseal_put_le(&aux, opened->counter, 4);
	hopseal_put_u8(&aux, opened->key.index);
	make_nonce(opened, nonce);
	assert_int_equal(hopseal_ccm_seal(opened->key.bytes, nonce,
					  hopseal_span_of(frame.data, clear), &frame.data[clear],
					  frame.len - clear, mic_size(opened)),
			 0);
	frame.len += mic_size(opened);
	return frame;
}

const char *sniffer_check(struct table *seen, const struct key_log *log,
			  const struct host_frame *frame)
{
	uint64_t digest = table_digest(0, frame->data, frame->len);
	uint8_t nonce[HOPSEAL_NONCE_SIZE];
	struct opened_frame opened;
	uint64_t *first;

	if (!host_frame_header(frame).secured) {
		return NULL;
	}
	if (!sniffer_open(log, frame, &opened)) {
		return "a node sent a secured frame that none of its logged keys opens";
	}

	make_nonce(&opened, nonce);
	first = table_at(seen, table_digest(table_digest(0, opened.key.bytes, HOPSEAL_KEY_SIZE),
					    nonce, sizeof(nonce)));
	if (*first != 0 && *first != digest) {
		return "one key and nonce covered two different frames";
	}
	*first = digest;
	return NULL;
}
