/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The formats of signed readings. They share the readings' port, where a plain reading is kind 1:
 *
 *   [2, credential, COSE_Sign1]  to the sink, both as byte strings
 *   [3, challenge]               from the sink
 *
 * The COSE_Sign1's payload is [1, boot id, sequence, hundredths of a degree, challenge].
 */

#ifndef APP_SIGNED_H_
#define APP_SIGNED_H_

#include <hopseal/node.h>

#include "common/cursor.h"
#include "reading.h"

#define APP_CHALLENGE_MIN_SIZE 8
#define APP_CHALLENGE_MAX_SIZE 32

/* The longest datagram of either kind. */
#define APP_SIGNED_MAX_SIZE 288

enum app_signed_kind {
	APP_SIGNED_OTHER = 0,
	APP_SIGNED_READING = 2,
	APP_SIGNED_CHALLENGE = 3,
};

struct app_challenge {
	/* 0 for none. */
	uint8_t len;
	uint8_t bytes[APP_CHALLENGE_MAX_SIZE];
};

struct app_signed {
	struct hopseal_span credential;
	struct hopseal_span message;
};

/* What a datagram claims to be. */
enum app_signed_kind app_signed_kind(const uint8_t *data, size_t len);

void app_signed_put_payload(struct hopseal_writer *w, const struct app_reading *reading,
			    const struct app_challenge *challenge);
void app_signed_put(struct hopseal_writer *w, const struct app_signed *reading);
void app_signed_put_challenge(struct hopseal_writer *w, const struct app_challenge *challenge);

/* Checks the form of a signed reading, not its signature, and gives the challenge it covers. */
bool app_signed_parse(struct hopseal_span data, struct app_signed *reading,
		      struct app_challenge *challenge);
bool app_signed_parse_challenge(struct hopseal_span data, struct app_challenge *challenge);

#endif /* APP_SIGNED_H_ */
