/* SPDX-License-Identifier: Apache-2.0 */

#include "services/gateway/stream.h"

#include <hopseal/port.h>

#include "common/util.h"

#define NUMBERS 128U
#define ACK     0x80
#define WINDOW  HOPSEAL_STREAM_WINDOW

#define ACK_EVERY   4
#define ACK_DELAY   HOPSEAL_MS(30)
#define RESEND_TIME HOPSEAL_MS(300)
#define KEEPALIVE   HOPSEAL_MS(500)

static unsigned int distance(unsigned int from, unsigned int to)
{
	return (to - from) % NUMBERS;
}

static struct hopseal_sent_segment *sent_at(struct hopseal_stream *stream, size_t index)
{
	return &stream->sent[(stream->first + index) % WINDOW];
}

static uint8_t *ring_at(struct hopseal_stream *stream, size_t offset)
{
	return &stream->ring[(stream->head + offset) % sizeof(stream->ring)];
}

/* Where the bytes of a segment in flight begin. */
static size_t offset_of(struct hopseal_stream *stream, size_t index)
{
	size_t offset = 0;

	while (index-- > 0) {
		offset += sent_at(stream, index)->len;
	}
	return offset;
}

void hopseal_stream_reset(struct hopseal_stream *stream)
{
	hopseal_wipe(stream, sizeof(*stream));
	stream->resend_at = HOPSEAL_NEVER;
}

void hopseal_stream_write(struct hopseal_stream *stream, struct hopseal_span bytes)
{
	for (size_t i = 0; i < bytes.len; i++) {
		*ring_at(stream, stream->used++) = bytes.data[i];
	}
}

static void owe_ack(struct hopseal_stream *stream, uint64_t at)
{
	stream->ack_at = HOPSEAL_MIN(stream->ack_at, at);
}

size_t hopseal_stream_read(struct hopseal_stream *stream, uint8_t *out, size_t size, uint64_t now)
{
	struct hopseal_held_segment *segment = &stream->held[stream->expected % WINDOW];
	size_t len = HOPSEAL_MIN(size, (size_t)(segment->len - stream->offset));

	if (out != NULL) {
		memcpy(out, &segment->bytes[stream->offset], len);
	}
	stream->offset += (uint8_t)len;
	if (len > 0 && stream->offset == segment->len) {
		segment->len = 0;
		stream->offset = 0;
		stream->expected = (stream->expected + 1U) % NUMBERS;
		owe_ack(stream, ++stream->unacknowledged < ACK_EVERY ? now + ACK_DELAY : now);
	}
	return len;
}

static void take_segment(struct hopseal_stream *stream, uint8_t number, struct hopseal_span bytes,
			 uint64_t now)
{
	struct hopseal_held_segment *segment = &stream->held[number % WINDOW];

	if (distance(stream->expected, number) < WINDOW && segment->len == 0) {
		memcpy(segment->bytes, bytes.data, bytes.len);
		segment->len = (uint8_t)bytes.len;
	}
	owe_ack(stream, number == stream->in_turn ? now + ACK_DELAY : now);
	stream->in_turn = (number + 1U) % NUMBERS;
}

/* A line may show a key, so what leaves the ring is zeroed. */
static void release(struct hopseal_stream *stream, size_t count)
{
	size_t len = offset_of(stream, count);

	for (size_t i = 0; i < len; i++) {
		*ring_at(stream, i) = 0;
	}
	stream->head = (stream->head + len) % sizeof(stream->ring);
	stream->used -= len;
	stream->first = (uint8_t)((stream->first + count) % NUMBERS);
	stream->flying -= (uint8_t)count;
}

static void take_ack(struct hopseal_stream *stream, uint8_t expected, uint32_t held, uint64_t now)
{
	size_t done = distance(stream->first, expected);
	bool news = done > 0;

	if (done > stream->flying) {
		return;
	}
	for (size_t i = 0; i < stream->flying; i++) {
		struct hopseal_sent_segment *segment = sent_at(stream, i);

		if (segment->held || (i >= done && (held >> (i - done) & 1U) == 0)) {
			continue;
		}
		segment->held = true;
		news = true;
		for (size_t other = 0; other < stream->flying; other++) {
			sent_at(stream, other)->lost |=
				(int32_t)(sent_at(stream, other)->turn - segment->turn) < 0;
		}
	}
	release(stream, done);
	for (size_t i = 0; i < stream->flying; i++) {
		sent_at(stream, i)->lost &= !sent_at(stream, i)->held;
	}
	if (news) {
		stream->resend_at = stream->flying > 0 ? now + RESEND_TIME : HOPSEAL_NEVER;
	}
}

void hopseal_stream_take(struct hopseal_stream *stream, struct hopseal_span body, uint64_t now)
{
	struct hopseal_reader r = hopseal_reader_of(body);
	uint8_t first = hopseal_get_u8(&r);

	if (first < NUMBERS && r.left > 0 && r.left <= HOPSEAL_SEGMENT_MAX) {
		take_segment(stream, first, hopseal_take_rest(&r), now);
	} else if (first == ACK && r.left >= 3) {
		uint8_t expected = hopseal_get_u8(&r);

		take_ack(stream, expected, hopseal_get_le(&r, 2), now);
	}
}

static void put_ack(struct hopseal_stream *stream, struct hopseal_writer *w, uint64_t now)
{
	uint32_t held = 0;

	for (unsigned int i = 0; i < WINDOW; i++) {
		held |= (uint32_t)(stream->held[(stream->expected + i) % WINDOW].len != 0) << i;
	}
	hopseal_put_u8(w, ACK);
	hopseal_put_u8(w, stream->expected);
	hopseal_put_le(w, held, 2);
	stream->unacknowledged = 0;
	stream->ack_at = now + KEEPALIVE;
}

static void put_segment(struct hopseal_stream *stream, struct hopseal_writer *w, size_t index,
			uint64_t now)
{
	struct hopseal_sent_segment *segment = sent_at(stream, index);
	size_t offset = offset_of(stream, index);

	segment->turn = ++stream->turns;
	segment->lost = false;
	stream->resend_at = now + RESEND_TIME;
	hopseal_put_u8(w, (uint8_t)((stream->first + index) % NUMBERS));
	for (size_t i = 0; i < segment->len; i++) {
		hopseal_put_u8(w, *ring_at(stream, offset + i));
	}
}

/* The last that the peer lacks. If it holds them all, a copy draws an acknowledgement. */
static size_t probe_index(struct hopseal_stream *stream)
{
	size_t index = stream->flying - 1U;

	while (index > 0 && sent_at(stream, index)->held) {
		index--;
	}
	return index;
}

void hopseal_stream_next(struct hopseal_stream *stream, struct hopseal_writer *w, uint64_t now)
{
	size_t unsent = stream->used - offset_of(stream, stream->flying);
	size_t index = 0;

	while (index < stream->flying && !sent_at(stream, index)->lost) {
		index++;
	}
	if (now >= stream->ack_at) {
		put_ack(stream, w, now);
	} else if (index < stream->flying) {
		put_segment(stream, w, index, now);
	} else if (now >= stream->resend_at) {
		put_segment(stream, w, probe_index(stream), now);
	} else if (unsent > 0 && index < WINDOW) {
		*sent_at(stream, stream->flying++) = (struct hopseal_sent_segment){
			.len = (uint8_t)HOPSEAL_MIN(unsent, HOPSEAL_SEGMENT_MAX)};
		put_segment(stream, w, index, now);
	}
}

uint64_t hopseal_stream_deadline(const struct hopseal_stream *stream)
{
	return HOPSEAL_MIN(stream->ack_at, stream->resend_at);
}
