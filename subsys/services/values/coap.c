/* SPDX-License-Identifier: Apache-2.0 */

#include "services/values/coap.h"

#define VERSION         1
#define NON_CONFIRMABLE 1
#define MARKER          0xff

/* A nibble of 13 or 14 says that one or two bytes follow, which count from these. */
#define ONE_BYTE       13
#define TWO_BYTES      14
#define TWO_BYTES_BASE 269

static uint32_t get_extended(struct hopseal_reader *r, uint8_t nibble)
{
	hopseal_require(r, nibble <= TWO_BYTES);
	if (nibble < ONE_BYTE) {
		return nibble;
	}
	return nibble == ONE_BYTE ? ONE_BYTE + hopseal_get_be(r, 1)
				  : TWO_BYTES_BASE + hopseal_get_be(r, 2);
}

static bool has_option(const struct hopseal_reader *r)
{
	return !r->failed && r->left > 0 && hopseal_peek(r) != MARKER;
}

static struct hopseal_span get_option(struct hopseal_reader *r, uint32_t *number)
{
	uint8_t head = hopseal_get_u8(r);

	*number += get_extended(r, head >> 4);
	hopseal_require(r, *number <= UINT16_MAX);
	return hopseal_take(r, get_extended(r, head & 0x0f));
}

static bool get_body(struct hopseal_reader *r, struct hopseal_coap *message)
{
	struct hopseal_reader start = *r;
	uint32_t number = 0;

	while (has_option(r)) {
		(void)get_option(r, &number);
	}
	message->options = hopseal_take(&start, r->failed ? 0 : start.left - r->left);
	if (r->left > 0) {
		(void)hopseal_get_u8(r);
		hopseal_require(r, r->left > 0);
	}
	message->payload = hopseal_take_rest(r);
	return !r->failed && message->code != 0;
}

bool hopseal_coap_parse(struct hopseal_span datagram, struct hopseal_coap *message)
{
	struct hopseal_reader r = hopseal_reader_of(datagram);
	uint8_t first = hopseal_get_u8(&r);

	hopseal_require(&r, first >> 6 == VERSION && (first & 0x0f) <= HOPSEAL_COAP_TOKEN_MAX);
	message->code = hopseal_get_u8(&r);
	(void)hopseal_take(&r, 2);
	message->token = hopseal_take(&r, first & 0x0f);
	return get_body(&r, message);
}

bool hopseal_coap_parse_inner(struct hopseal_span plaintext, struct hopseal_coap *message)
{
	struct hopseal_reader r = hopseal_reader_of(plaintext);

	message->code = hopseal_get_u8(&r);
	return get_body(&r, message);
}

size_t hopseal_coap_find(const struct hopseal_coap *message, uint16_t number,
			 struct hopseal_span *value)
{
	struct hopseal_reader r = hopseal_reader_of(message->options);
	uint32_t at = 0;
	size_t count = 0;

	*value = hopseal_span_of(NULL, 0);
	while (has_option(&r)) {
		struct hopseal_span found = get_option(&r, &at);

		if (at == number && count++ == 0) {
			*value = found;
		}
	}
	return count;
}

void hopseal_coap_put_header(struct hopseal_writer *w, uint8_t code, uint16_t id,
			     struct hopseal_span token)
{
	hopseal_put_u8(w, (uint8_t)(VERSION << 6 | NON_CONFIRMABLE << 4 | token.len));
	hopseal_put_u8(w, code);
	hopseal_put_be(w, id, 2);
	hopseal_put(w, token.data, token.len);
}

static uint8_t nibble_of(size_t value)
{
	if (value < ONE_BYTE) {
		return (uint8_t)value;
	}
	return value < TWO_BYTES_BASE ? ONE_BYTE : TWO_BYTES;
}

static void put_extended(struct hopseal_writer *w, size_t value)
{
	if (value >= TWO_BYTES_BASE) {
		hopseal_put_be(w, (uint32_t)value - TWO_BYTES_BASE, 2);
	} else if (value >= ONE_BYTE) {
		hopseal_put_be(w, (uint32_t)value - ONE_BYTE, 1);
	}
}

void hopseal_coap_put_option(struct hopseal_writer *w, uint16_t *last, uint16_t number,
			     struct hopseal_span value)
{
	size_t delta = (size_t)number - *last;

	hopseal_put_u8(w, (uint8_t)(nibble_of(delta) << 4 | nibble_of(value.len)));
	put_extended(w, delta);
	put_extended(w, value.len);
	hopseal_put(w, value.data, value.len);
	*last = number;
}

void hopseal_coap_put_marker(struct hopseal_writer *w)
{
	hopseal_put_u8(w, MARKER);
}
