/* SPDX-License-Identifier: Apache-2.0 */

/*
 * OSCORE (RFC 8613) with AES-CCM-16-64-128 and HKDF SHA-256. Names are the RFC's.
 *
 * The replay window is as small as it can be: a request must be newer than every one before it. So
 * nobody on the way can hold a command back and deliver it after a later one.
 */

#ifndef HOPSEAL_SERVICES_VALUES_OSCORE_H_
#define HOPSEAL_SERVICES_VALUES_OSCORE_H_

#include "services/values/coap.h"

#define HOPSEAL_OSCORE_SECRET_SIZE 16
#define HOPSEAL_OSCORE_SALT_SIZE   8
#define HOPSEAL_OSCORE_TAG_SIZE    8
#define HOPSEAL_OSCORE_ID_MAX      (HOPSEAL_NONCE_SIZE - 6)
#define HOPSEAL_OSCORE_CONTEXT_MAX 8

struct hopseal_oscore_party {
	uint8_t key[HOPSEAL_AES_KEY_SIZE];
	uint8_t id[HOPSEAL_OSCORE_ID_MAX];
	uint8_t id_len;
	/* The sender's next number, and the least that the recipient's next request may have. */
	uint64_t sequence;
};

struct hopseal_oscore {
	struct hopseal_oscore_party sender;
	struct hopseal_oscore_party recipient;
	uint8_t common_iv[HOPSEAL_NONCE_SIZE];
	uint8_t id_context[HOPSEAL_OSCORE_CONTEXT_MAX];
	uint8_t id_context_len;
};

/* An empty ID Context stands for none. */
struct hopseal_oscore_inputs {
	struct hopseal_span master_secret;
	struct hopseal_span master_salt;
	struct hopseal_span sender_id;
	struct hopseal_span recipient_id;
	struct hopseal_span id_context;
};

/* Returns 0, -EINVAL if an input is too long or the two IDs are equal, or -EIO. */
int hopseal_oscore_derive(struct hopseal_oscore *context,
			  const struct hopseal_oscore_inputs *inputs);

/*
 * These end a message whose header is written, and its outer options up to the number `last`. They
 * return 0, -EMSGSIZE or -EIO. A request takes the next number, and a response that of its request,
 * which must be answered only once.
 */
int hopseal_oscore_seal_request(struct hopseal_oscore *context, struct hopseal_writer *w,
				uint16_t last, struct hopseal_span plaintext);
int hopseal_oscore_seal_response(const struct hopseal_oscore *context, struct hopseal_writer *w,
				 uint64_t request, struct hopseal_span plaintext);

/*
 * These replace a message's code, options and payload with the inner ones, which lie in plaintext.
 * They return 0, -EBADMSG if it is malformed, -EACCES if it is not authentic or not new, or -EIO.
 */
int hopseal_oscore_open_request(struct hopseal_oscore *context, struct hopseal_coap *message,
				struct hopseal_writer *plaintext, uint64_t *request);
int hopseal_oscore_open_response(const struct hopseal_oscore *context, struct hopseal_coap *message,
				 struct hopseal_writer *plaintext, uint64_t request);

#endif /* HOPSEAL_SERVICES_VALUES_OSCORE_H_ */
