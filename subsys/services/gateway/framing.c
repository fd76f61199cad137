/* SPDX-License-Identifier: Apache-2.0 */

#include "services/gateway/framing.h"

#include <string.h>

#define FLAG       0x1c
#define ESCAPE     0x1d
#define ESCAPE_BIT 0x40
/* Text and zeros are common in packets. With this bit flipped, they never need an escape. */
#define FLIP_BIT   0x80

#define CRC32_POLYNOMIAL 0xedb88320U

static uint32_t crc32(uint32_t seed, struct hopseal_span bytes)
{
	uint32_t crc = ~seed;

	for (size_t i = 0; i < bytes.len; i++) {
		crc ^= bytes.data[i];
		for (int bit = 0; bit < 8; bit++) {
			crc = crc >> 1 ^ ((crc & 1U) != 0 ? CRC32_POLYNOMIAL : 0);
		}
	}
	return ~crc;
}

/* Either end may find a console, so no frame may end, split or recall a command, or begin JSON. */
static bool is_reserved(uint8_t byte)
{
	static const uint8_t reserved[] = {0,    '\t', '\n',   '\r', 0x0e, 0x10,
					   0x1b, FLAG, ESCAPE, ' ',  '{'};

	return memchr(reserved, byte, sizeof(reserved)) != NULL;
}

static void put_escaped(struct hopseal_writer *w, struct hopseal_span bytes)
{
	for (size_t i = 0; i < bytes.len; i++) {
		uint8_t byte = bytes.data[i] ^ FLIP_BIT;

		if (is_reserved(byte)) {
			hopseal_put_u8(w, ESCAPE);
			byte ^= ESCAPE_BIT;
		}
		hopseal_put_u8(w, byte);
	}
}

void hopseal_framing_encode(char text[HOPSEAL_FRAMING_TEXT_SIZE], struct hopseal_span body,
			    uint32_t seed)
{
	struct hopseal_writer w = hopseal_writer_of((uint8_t *)text, HOPSEAL_FRAMING_TEXT_SIZE - 1);
	uint8_t bytes[HOPSEAL_FRAMING_CHECK_SIZE];
	struct hopseal_writer check = hopseal_writer_of(bytes, sizeof(bytes));

	hopseal_put_le(&check, crc32(seed, body), sizeof(bytes));
	hopseal_put_u8(&w, FLAG);
	put_escaped(&w, body);
	put_escaped(&w, hopseal_written(&check));
	text[w.len] = '\0';
}

struct hopseal_span hopseal_framing_take(struct hopseal_deframer *deframer, uint8_t byte)
{
	size_t ended = 0;

	if (byte == FLAG || byte == '\r' || byte == '\n') {
		/* One that is too long is given as one that is too short: both are damaged. */
		ended = deframer->overflowed ? 1 : deframer->len;
		deframer->len = 0;
		deframer->escaped = false;
		deframer->overflowed = false;
	} else if (byte == ESCAPE && !deframer->escaped) {
		deframer->escaped = true;
	} else if (deframer->len == sizeof(deframer->bytes)) {
		deframer->overflowed = true;
	} else {
		deframer->bytes[deframer->len++] =
			byte ^ (deframer->escaped ? ESCAPE_BIT : 0) ^ FLIP_BIT;
		deframer->escaped = false;
	}
	return hopseal_span_of(deframer->bytes, ended);
}

struct hopseal_span hopseal_framing_check(struct hopseal_span frame, uint32_t seed)
{
	struct hopseal_reader r = hopseal_reader_of(frame);
	struct hopseal_span body = hopseal_take(&r, frame.len - HOPSEAL_FRAMING_CHECK_SIZE);

	if (hopseal_get_le(&r, HOPSEAL_FRAMING_CHECK_SIZE) != crc32(seed, body) || r.failed) {
		body.len = 0;
	}
	return body;
}
