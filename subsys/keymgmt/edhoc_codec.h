/* SPDX-License-Identifier: Apache-2.0 */

/* The encodings of EDHOC's fields (RFC 9528, sections 3.3 to 3.8), apart from its cryptography. */

#ifndef HOPSEAL_KEYMGMT_EDHOC_CODEC_H_
#define HOPSEAL_KEYMGMT_EDHOC_CODEC_H_

#include "keymgmt/edhoc.h"

#define HOPSEAL_EDHOC_MAC_SIZE    8
/* Enough for what ID_CRED_x holds before its kid or its credential. */
#define HOPSEAL_EDHOC_ID_HEAD_MAX 5

/* Reads a connection identifier or a compact kid, and gives the bytes that it stands for. */
struct hopseal_span hopseal_edhoc_get_identifier(struct hopseal_reader *r);

/* Reads EAD items to the end. None is understood, so a critical one is an error. */
struct hopseal_span hopseal_edhoc_get_ead(struct hopseal_reader *r);

/* Reads SUITES_I, and says whether it selects our suite at its first mention. */
bool hopseal_edhoc_get_suites(struct hopseal_reader *r);

/* Gives ID_CRED_x in full, as a head and the span that follows it. */
void hopseal_edhoc_id_cred(const struct hopseal_edhoc_proof *proof,
			   uint8_t head[HOPSEAL_EDHOC_ID_HEAD_MAX], struct hopseal_span parts[2]);

void hopseal_edhoc_put_plaintext(struct hopseal_writer *w, const struct hopseal_edhoc_proof *proof);

int hopseal_edhoc_get_plaintext(const struct hopseal_edhoc *e, struct hopseal_span plaintext,
				struct hopseal_edhoc_proof *proof);

#endif /* HOPSEAL_KEYMGMT_EDHOC_CODEC_H_ */
