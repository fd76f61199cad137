/* SPDX-License-Identifier: Apache-2.0 */

#include "frame.h"

#include "common/cursor.h"

#define TYPE_MASK       0x0007U
#define TYPE_BEACON     0U
#define TYPE_ACK        2U
#define TYPE_COMMAND    3U
#define SECURED         0x0008U
#define PENDING         0x0010U
#define ACK_REQUEST     0x0020U
#define PAN_COMPRESSION 0x0040U
#define ACK_SIZE        3

#define MODE_NONE     0U
#define MODE_RESERVED 1U
#define MODE_SHORT    2U
#define MODE_EXTENDED 3U

/* Returns whether it is the broadcast address. */
static bool get_address(struct hopseal_reader *r, uint32_t mode, struct hopseal_addr *extended)
{
	hopseal_require(r, mode != MODE_RESERVED);
	for (size_t i = sizeof(extended->bytes); mode == MODE_EXTENDED && i > 0; i--) {
		extended->bytes[i - 1] = hopseal_get_u8(r);
	}
	return mode == MODE_SHORT && hopseal_get_le(r, 2) == 0xffff;
}

struct host_header host_frame_header(const struct host_frame *frame)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(frame->data, frame->len));
	uint32_t control = hopseal_get_le(&r, 2);
	uint32_t type = control & TYPE_MASK;
	uint32_t to_mode = (control >> 10) & 3U;
	uint32_t from_mode = (control >> 14) & 3U;
	struct host_header header = {
		.secured = (control & SECURED) != 0,
		.pending = (control & PENDING) != 0,
		.sequence = hopseal_get_u8(&r),
		.filter_len = frame->len + HOST_FCS_SIZE,
	};
	bool for_all = type == TYPE_BEACON;

	if (type == TYPE_ACK) {
		header.audience = frame->len == ACK_SIZE ? HOST_FOR_WAITING : HOST_FOR_NOBODY;
		return header;
	}
	if (to_mode != MODE_NONE) {
		header.pan_id = (uint16_t)hopseal_get_le(&r, 2);
		for_all = get_address(&r, to_mode, &header.destination);
		header.filter_len = r.failed ? header.filter_len : frame->len - r.left;
	}
	if (from_mode != MODE_NONE && (control & PAN_COMPRESSION) == 0) {
		uint16_t source_pan = (uint16_t)hopseal_get_le(&r, 2);

		header.pan_id = to_mode == MODE_NONE ? source_pan : header.pan_id;
	}
	(void)get_address(&r, from_mode, &header.source);
	header.len = frame->len - r.left;

	if (r.failed || type > TYPE_COMMAND) {
		header.audience = HOST_FOR_NOBODY;
	} else if (to_mode == MODE_EXTENDED) {
		header.audience = HOST_FOR_ONE;
		header.wants_ack = (control & ACK_REQUEST) != 0;
	} else {
		header.audience = for_all ? HOST_FOR_ALL : HOST_FOR_NOBODY;
	}
	return header;
}

struct host_frame host_frame_ack(uint8_t sequence, bool pending, int8_t dbm)
{
	return (struct host_frame){
		.data = {pending ? TYPE_ACK | PENDING : TYPE_ACK, 0, sequence},
		.len = ACK_SIZE,
		.dbm = dbm,
	};
}

uint16_t host_frame_fcs(const struct host_frame *frame)
{
	uint32_t crc = 0;

	for (size_t i = 0; i < frame->len; i++) {
		crc ^= frame->data[i];
		for (int bit = 0; bit < 8; bit++) {
			crc = (crc >> 1) ^ ((crc & 1U) * 0x8408U);
		}
	}
	return (uint16_t)crc;
}

uint64_t host_air_time(size_t psdu_len)
{
	return (6 + (uint64_t)psdu_len) * 32;
}
