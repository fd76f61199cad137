/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A node's credential: a CWT in which the authority binds a public key to an EUI-64, a serial
 * number and a role. It has one valid encoding, so its fields are kept and its bytes rebuilt.
 */

#ifndef HOPSEAL_KEYMGMT_CREDENTIAL_H_
#define HOPSEAL_KEYMGMT_CREDENTIAL_H_

#include <hopseal/address.h>
#include <hopseal/curve.h>

#include "common/cursor.h"

#define HOPSEAL_CREDENTIAL_SIZE 152
#define HOPSEAL_CLAIMS_SIZE     78
#define HOPSEAL_SERIAL_SIZE     4

/* The subject's address is kept beside these, by whoever holds them. */
struct hopseal_claims {
	/* Never 0. */
	uint32_t serial;
	/* A hopseal_role. */
	uint8_t role;
	uint8_t public_key[HOPSEAL_POINT_SIZE];
};

struct hopseal_credential {
	struct hopseal_claims claims;
	uint8_t signature[HOPSEAL_SIGNATURE_SIZE];
};

/* These check the form, not the signature. The first takes only a node's, the second a gateway's.
 */
bool hopseal_credential_parse(struct hopseal_span encoded, struct hopseal_credential *credential,
			      struct hopseal_addr *subject);
bool hopseal_credential_parse_gateway(struct hopseal_span encoded,
				      struct hopseal_credential *credential,
				      struct hopseal_addr *subject);

struct hopseal_span hopseal_credential_encode(const struct hopseal_credential *credential,
					      const struct hopseal_addr *subject,
					      uint8_t out[HOPSEAL_CREDENTIAL_SIZE]);

/* The CWT's claims set, without the signature. */
struct hopseal_span hopseal_claims_encode(const struct hopseal_claims *claims,
					  const struct hopseal_addr *subject,
					  uint8_t out[HOPSEAL_CLAIMS_SIZE]);

/* What the authority signed. */
int hopseal_credential_digest(const struct hopseal_credential *credential,
			      const struct hopseal_addr *subject, uint8_t out[HOPSEAL_HASH_SIZE]);

#endif /* HOPSEAL_KEYMGMT_CREDENTIAL_H_ */
