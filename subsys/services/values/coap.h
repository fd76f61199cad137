/* SPDX-License-Identifier: Apache-2.0 */

/* The message format of CoAP (RFC 7252, section 3). */

#ifndef HOPSEAL_SERVICES_VALUES_COAP_H_
#define HOPSEAL_SERVICES_VALUES_COAP_H_

#include "common/cursor.h"

#define HOPSEAL_COAP_CODE(class, detail) ((class) << 5 | (detail))

#define HOPSEAL_COAP_POST        HOPSEAL_COAP_CODE(0, 2)
#define HOPSEAL_COAP_PUT         HOPSEAL_COAP_CODE(0, 3)
#define HOPSEAL_COAP_CHANGED     HOPSEAL_COAP_CODE(2, 4)
#define HOPSEAL_COAP_BAD_REQUEST HOPSEAL_COAP_CODE(4, 0)

#define HOPSEAL_COAP_OSCORE      9
#define HOPSEAL_COAP_URI_PATH    11
#define HOPSEAL_COAP_URI_QUERY   15
#define HOPSEAL_COAP_NO_RESPONSE 258

#define HOPSEAL_COAP_TOKEN_MAX 8

/* An option's value, from a string literal. */
#define HOPSEAL_COAP_TEXT(text) hopseal_span_of((const uint8_t *)(text), sizeof(text) - 1)

/* It points into the bytes that it was parsed from. */
struct hopseal_coap {
	uint8_t code;
	struct hopseal_span token;
	/* As encoded, and well formed. */
	struct hopseal_span options;
	struct hopseal_span payload;
};

static inline bool hopseal_coap_is_request(const struct hopseal_coap *message)
{
	return message->code >> 5 == 0;
}

bool hopseal_coap_parse(struct hopseal_span datagram, struct hopseal_coap *message);

/* Parses OSCORE's plaintext: a code, options and a payload. The token stays as it is. */
bool hopseal_coap_parse_inner(struct hopseal_span plaintext, struct hopseal_coap *message);

/* Returns how often an option occurs, and gives its first value, or an empty one. */
size_t hopseal_coap_find(const struct hopseal_coap *message, uint16_t number,
			 struct hopseal_span *value);

/* Every message that we send is non-confirmable. */
void hopseal_coap_put_header(struct hopseal_writer *w, uint8_t code, uint16_t id,
			     struct hopseal_span token);

/* Options go in ascending order. `last` is the number of the one before, at first 0. */
void hopseal_coap_put_option(struct hopseal_writer *w, uint16_t *last, uint16_t number,
			     struct hopseal_span value);

/* At least one byte of payload must follow. */
void hopseal_coap_put_marker(struct hopseal_writer *w);

#endif /* HOPSEAL_SERVICES_VALUES_COAP_H_ */
