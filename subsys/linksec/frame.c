/* SPDX-License-Identifier: Apache-2.0 */

#include "linksec/frame.h"

#include <errno.h>

/* The frame control field. */
#define TYPE_MASK            0x0007
#define TYPE_DATA            0x0001
#define TYPE_COMMAND         0x0003
#define SECURED              0x0008
#define PENDING              0x0010
#define ACK_REQUEST          0x0020
#define PAN_ID_COMPRESSED    0x0040
#define DESTINATION_MASK     0x0c00
#define DESTINATION_SHORT    0x0800
#define DESTINATION_EXTENDED 0x0c00
#define VERSION_2006         0x1000
#define SOURCE_EXTENDED      0xc000
#define ALWAYS               (PAN_ID_COMPRESSED | VERSION_2006 | SOURCE_EXTENDED)
#define VARIABLE             (TYPE_MASK | SECURED | PENDING | ACK_REQUEST | DESTINATION_MASK)

#define SHORT_BROADCAST      0xffff
#define LEVEL_MASK           0x07
#define KEY_ID_MODE_1        0x08
#define COMMAND_DATA_REQUEST 0x04

static void get_addr(struct hopseal_reader *r, struct hopseal_addr *addr)
{
	struct hopseal_span bytes = hopseal_take(r, sizeof(addr->bytes));

	for (size_t i = 0; i < bytes.len; i++) {
		addr->bytes[bytes.len - 1 - i] = bytes.data[i];
	}
}

static void put_addr(struct hopseal_writer *w, const struct hopseal_addr *addr)
{
	uint8_t *room = hopseal_reserve(w, sizeof(addr->bytes));

	for (size_t i = 0; room != NULL && i < sizeof(addr->bytes); i++) {
		room[i] = addr->bytes[sizeof(addr->bytes) - 1 - i];
	}
}

void hopseal_frame_get_header(struct hopseal_reader *r, struct hopseal_frame *frame)
{
	uint32_t control = hopseal_get_le(r, 2);

	*frame = (struct hopseal_frame){
		.destination = hopseal_addr_broadcast,
		.ack_request = (control & ACK_REQUEST) != 0,
		.pending = (control & PENDING) != 0,
		.poll = (control & TYPE_MASK) == TYPE_COMMAND,
	};
	hopseal_require(r, (control & ~(uint32_t)VARIABLE) == ALWAYS);
	hopseal_require(r, frame->poll || (control & TYPE_MASK) == TYPE_DATA);
	frame->sequence = hopseal_get_u8(r);
	frame->pan_id = (uint16_t)hopseal_get_le(r, 2);
	if ((control & DESTINATION_MASK) == DESTINATION_EXTENDED) {
		get_addr(r, &frame->destination);
		hopseal_require(r, !hopseal_frame_is_broadcast(frame));
	} else {
		hopseal_require(r, (control & DESTINATION_MASK) == DESTINATION_SHORT);
		hopseal_require(r, hopseal_get_le(r, 2) == SHORT_BROADCAST && !frame->poll);
	}
	get_addr(r, &frame->source);

	if ((control & SECURED) != 0) {
		uint8_t security = hopseal_get_u8(r);

		frame->level = security & LEVEL_MASK;
		frame->counter = hopseal_get_le(r, 4);
		frame->key_index = hopseal_get_u8(r);
		hopseal_require(r, (security & ~LEVEL_MASK) == KEY_ID_MODE_1 && frame->level != 0 &&
					   frame->key_index != 0 && frame->counter != UINT32_MAX);
	}
	if (frame->poll) {
		hopseal_require(r, hopseal_get_u8(r) == COMMAND_DATA_REQUEST);
	}
}

static void put_header(struct hopseal_writer *w, const struct hopseal_frame *frame)
{
	bool broadcast = hopseal_frame_is_broadcast(frame);

	hopseal_put_le(w,
		       ALWAYS | (frame->poll ? TYPE_COMMAND : TYPE_DATA) |
			       (frame->level != 0 ? SECURED : 0) |
			       (frame->ack_request ? ACK_REQUEST : 0) |
			       (frame->pending ? PENDING : 0) |
			       (broadcast ? DESTINATION_SHORT : DESTINATION_EXTENDED),
		       2);
	hopseal_put_u8(w, frame->sequence);
	hopseal_put_le(w, frame->pan_id, 2);
	if (broadcast) {
		hopseal_put_le(w, SHORT_BROADCAST, 2);
	} else {
		put_addr(w, &frame->destination);
	}
	put_addr(w, &frame->source);
	if (frame->level != 0) {
		hopseal_put_u8(w, KEY_ID_MODE_1 | frame->level);
		hopseal_put_le(w, frame->counter, 4);
		hopseal_put_u8(w, frame->key_index);
	}
	if (frame->poll) {
		hopseal_put_u8(w, COMMAND_DATA_REQUEST);
	}
}

/* Unlike the header, the nonce is big-endian. */
static void make_nonce(const struct hopseal_frame *frame, uint8_t nonce[HOPSEAL_NONCE_SIZE])
{
	struct hopseal_writer w = hopseal_writer_of(nonce, HOPSEAL_NONCE_SIZE);

	hopseal_put(&w, frame->source.bytes, sizeof(frame->source.bytes));
	hopseal_put_be(&w, frame->counter, 4);
	hopseal_put_u8(&w, frame->level);
}

static size_t encrypted_len(const struct hopseal_frame *frame, size_t payload_len)
{
	return (frame->level & HOPSEAL_LEVEL_ENCRYPTED) != 0 ? payload_len : 0;
}

int hopseal_frame_seal(struct hopseal_writer *w, const struct hopseal_frame *frame,
		       const uint8_t *key, struct hopseal_span payload)
{
	size_t mic_size = hopseal_mic_size(frame->level);
	size_t secret_len = encrypted_len(frame, payload.len);
	uint8_t nonce[HOPSEAL_NONCE_SIZE];
	size_t clear_len;

	put_header(w, frame);
	hopseal_put(w, payload.data, payload.len);
	if (hopseal_reserve(w, mic_size) == NULL) {
		return -EMSGSIZE;
	}
	if (frame->level == 0) {
		return 0;
	}
	clear_len = w->len - mic_size - secret_len;
	make_nonce(frame, nonce);
	return hopseal_ccm_seal(key, nonce, hopseal_span_of(w->data, clear_len),
				&w->data[clear_len], secret_len, mic_size);
}

int hopseal_frame_open(struct hopseal_span bytes, size_t len, const struct hopseal_frame *frame,
		       const uint8_t *key, uint8_t *out)
{
	size_t mic_size = hopseal_mic_size(frame->level);
	size_t secret_len = encrypted_len(frame, len);
	size_t clear_len = bytes.len - mic_size - secret_len;
	uint8_t nonce[HOPSEAL_NONCE_SIZE];

	make_nonce(frame, nonce);
	return hopseal_ccm_open(key, nonce, hopseal_span_of(bytes.data, clear_len),
				&bytes.data[clear_len], secret_len, mic_size, out);
}
