/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The IEEE 802.15.4-2006 frames that Hopseal uses: from an extended address, to an extended or the
 * broadcast address in the same PAN, and secured with key identifier mode 1 or not at all.
 */

#ifndef HOPSEAL_LINKSEC_FRAME_H_
#define HOPSEAL_LINKSEC_FRAME_H_

#include <hopseal/address.h>

#include "common/cursor.h"

#define HOPSEAL_LEVEL_ENCRYPTED      0x4
#define HOPSEAL_LEVEL_MIC_MASK       0x3
/* The auxiliary security header. */
#define HOPSEAL_SECURITY_HEADER_SIZE 6

struct hopseal_frame {
	struct hopseal_addr source;
	/* hopseal_addr_broadcast for the broadcast address. */
	struct hopseal_addr destination;
	uint16_t pan_id;
	uint8_t sequence;
	bool ack_request;
	/* Whichever end sleeps listens for a while after this. */
	bool pending;
	/* A data request command, which has no payload; otherwise a data frame. */
	bool poll;
	/* 0 if it is not secured, in which case the next two mean nothing. */
	uint8_t level;
	uint8_t key_index;
	uint32_t counter;
};

static inline size_t hopseal_mic_size(uint8_t level)
{
	uint8_t code = level & HOPSEAL_LEVEL_MIC_MASK;

	return code == 0 ? 0 : 2U << code;
}

static inline bool hopseal_frame_is_broadcast(const struct hopseal_frame *frame)
{
	return hopseal_addr_equal(&frame->destination, &hopseal_addr_broadcast);
}

/* How long a frame of len bytes takes, with the preamble, the PHY's header and the FCS. */
static inline uint32_t hopseal_air_us(size_t len)
{
	return (6U + (uint32_t)len + 2U) * 32U;
}

/* Reads all that comes before the payload, and fails the reader for any other kind of frame. */
void hopseal_frame_get_header(struct hopseal_reader *r, struct hopseal_frame *frame);

/* Writes a whole frame but its FCS. key may be NULL at level 0. */
int hopseal_frame_seal(struct hopseal_writer *w, const struct hopseal_frame *frame,
		       const uint8_t *key, struct hopseal_span payload);

/*
 * Checks the MIC of a secured frame whose payload is the last len bytes before its MIC, and
 * decrypts the payload into out if the level encrypts. Returns 0, -EBADMSG or -EIO.
 */
int hopseal_frame_open(struct hopseal_span bytes, size_t len, const struct hopseal_frame *frame,
		       const uint8_t *key, uint8_t *out);

#endif /* HOPSEAL_LINKSEC_FRAME_H_ */
