/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A reliable stream of bytes each way over frames that may be lost, by selective repeat. A serial
 * line keeps frames in order, so a segment is lost as soon as a later one has been acknowledged.
 * Segments that have not been read keep their places in the window, which holds the sender back.
 */

#ifndef HOPSEAL_SERVICES_GATEWAY_STREAM_H_
#define HOPSEAL_SERVICES_GATEWAY_STREAM_H_

#include "services/gateway/framing.h"

#define HOPSEAL_STREAM_WINDOW 16

struct hopseal_sent_segment {
	/* When it last went, counted in segments. */
	uint32_t turn;
	uint8_t len;
	bool held;
	bool lost;
};

struct hopseal_held_segment {
	/* 0 if it has not come. */
	uint8_t len;
	uint8_t bytes[HOPSEAL_SEGMENT_MAX];
};

/* Segments lie at their numbers modulo the window. */
struct hopseal_stream {
	/* From `head`: the bytes in flight, and then the rest of `used`, which have not gone. */
	uint8_t ring[CONFIG_HOPSEAL_GATEWAY_BYTES];
	size_t head;
	size_t used;
	struct hopseal_sent_segment sent[HOPSEAL_STREAM_WINDOW];
	uint8_t first;
	uint8_t flying;
	uint32_t turns;
	uint64_t resend_at;

	struct hopseal_held_segment held[HOPSEAL_STREAM_WINDOW];
	/* The segment that is read next, and how much of it has been. */
	uint8_t expected;
	uint8_t offset;
	/* The number that follows the last to arrive. */
	uint8_t in_turn;
	uint8_t unacknowledged;
	uint64_t ack_at;
};

/* Wipes both directions. */
void hopseal_stream_reset(struct hopseal_stream *stream);

static inline size_t hopseal_stream_room(const struct hopseal_stream *stream)
{
	return sizeof(stream->ring) - stream->used;
}

/* The bytes must have room. */
void hopseal_stream_write(struct hopseal_stream *stream, struct hopseal_span bytes);

/* Takes up to `size` of the bytes that are in order, or drops them if out is NULL. */
size_t hopseal_stream_read(struct hopseal_stream *stream, uint8_t *out, size_t size, uint64_t now);

/* Takes the body of a frame whose checksum holds. */
void hopseal_stream_take(struct hopseal_stream *stream, struct hopseal_span body, uint64_t now);

/* Writes the body of the frame that should go now, if there is one. */
void hopseal_stream_next(struct hopseal_stream *stream, struct hopseal_writer *w, uint64_t now);

/* When time alone gives it another frame. */
uint64_t hopseal_stream_deadline(const struct hopseal_stream *stream);

#endif /* HOPSEAL_SERVICES_GATEWAY_STREAM_H_ */
