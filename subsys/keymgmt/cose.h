/* SPDX-License-Identifier: Apache-2.0 */

/* Untagged COSE_Sign1 with ES256 (RFC 9052), and nothing else. */

#ifndef HOPSEAL_KEYMGMT_COSE_H_
#define HOPSEAL_KEYMGMT_COSE_H_

#include <hopseal/curve.h>

#include "common/cursor.h"

struct hopseal_cose {
	struct hopseal_span payload;
	/* HOPSEAL_SIGNATURE_SIZE bytes. */
	const uint8_t *signature;
};

/* Parses all of encoded, without verifying it. */
bool hopseal_cose_parse(struct hopseal_span encoded, struct hopseal_cose *cose);

void hopseal_cose_put(struct hopseal_writer *w, const struct hopseal_cose *cose);

/* The digest to sign. purpose is the external_aad, which keeps kinds of signature apart. */
int hopseal_cose_digest(const char *purpose, struct hopseal_span payload,
			uint8_t out[HOPSEAL_HASH_SIZE]);

/* The digest of any Sig_structure, with its header and external_aad in up to 5 pieces in all. */
int hopseal_cose_digest_parts(const struct hopseal_span *header, size_t header_count,
			      const struct hopseal_span *aad, size_t aad_count,
			      struct hopseal_span payload, uint8_t out[HOPSEAL_HASH_SIZE]);

#endif /* HOPSEAL_KEYMGMT_COSE_H_ */
