/* SPDX-License-Identifier: Apache-2.0 */

/*
 * EDHOC (RFC 9528) with cipher suite 2. Names are the RFC's.
 *
 * This does no I/O and no curve arithmetic. The caller brings each shared secret, signs or
 * verifies each digest, and looks the peer's credential up between parsing and verifying. Calls
 * come in the order of this file, and any error ends the exchange: -EBADMSG for a malformed
 * message, -EACCES for one whose AEAD tag is wrong, -ENOTSUP, -EMSGSIZE or -EIO.
 */

#ifndef HOPSEAL_KEYMGMT_EDHOC_H_
#define HOPSEAL_KEYMGMT_EDHOC_H_

#include "common/cursor.h"

#define HOPSEAL_EDHOC_SUITE         2
/* The x coordinate of a point, and a shared secret. */
#define HOPSEAL_EDHOC_X_SIZE        32
/* The longest PLAINTEXT_2 or PLAINTEXT_3. */
#define HOPSEAL_EDHOC_PLAINTEXT_MAX 240

enum hopseal_edhoc_method {
	HOPSEAL_EDHOC_SIGNATURES = 0,
	/* Only with CONFIG_HOPSEAL_EDHOC_STATIC_DH. */
	HOPSEAL_EDHOC_STATIC_DH = 3,
};

/* The COSE header parameter that ID_CRED_x holds. */
enum hopseal_edhoc_id {
	HOPSEAL_EDHOC_KID = 4,
	HOPSEAL_EDHOC_KCWT = 13,
	HOPSEAL_EDHOC_KCCS = 14,
};

/* Set method and zero the rest to begin; wipe it at the end. */
struct hopseal_edhoc {
	enum hopseal_edhoc_method method;
	/* The message, 2 or 3, whose sender is proving itself; then 4. */
	uint8_t stage;
	/* H(message_1), then TH_2, TH_3 and TH_4. */
	uint8_t th[HOPSEAL_HASH_SIZE];
	/* PRK_2e, then PRK_3e2m and PRK_4e3m, which signatures leave all the same. */
	struct hopseal_prk prk;
};

/* How one side proves itself: the fields of PLAINTEXT_2 or PLAINTEXT_3. */
struct hopseal_edhoc_proof {
	/* C_R as encoded; empty in message_3. */
	struct hopseal_span c_r;
	enum hopseal_edhoc_id id;
	struct hopseal_span kid;
	/* CRED_x, one CBOR item. After a read with a kid, the caller looks it up and sets it. */
	struct hopseal_span cred;
	struct hopseal_span signature_or_mac;
	struct hopseal_span ead;
	/* Set by a read. */
	struct hopseal_span plaintext;
};

/* The last of the suites is the selected one. c_i is already encoded. */
int hopseal_edhoc_write_1(struct hopseal_edhoc *e, struct hopseal_writer *w, const int32_t *suites,
			  size_t count, const uint8_t g_x[HOPSEAL_EDHOC_X_SIZE],
			  struct hopseal_span c_i);

/* -ENOTSUP for another method, or unless suite 2 is selected and not also listed earlier. */
int hopseal_edhoc_read_1(struct hopseal_edhoc *e, struct hopseal_span message,
			 uint8_t g_x[HOPSEAL_EDHOC_X_SIZE]);

/* The error message that answers a wrong suite, in test builds. Nodes send a refusal. */
void hopseal_edhoc_write_suites_error(struct hopseal_writer *w);

/* Finds G_Y in message_2. */
int hopseal_edhoc_read_g_y(struct hopseal_span message, uint8_t g_y[HOPSEAL_EDHOC_X_SIZE]);

/* Derives TH_2 and PRK_2e. */
int hopseal_edhoc_agree(struct hopseal_edhoc *e, const uint8_t g_y[HOPSEAL_EDHOC_X_SIZE],
			const uint8_t g_xy[HOPSEAL_EDHOC_X_SIZE]);

/* Decrypts and parses message_2 or message_3, as the stage says. proof points into plaintext. */
int hopseal_edhoc_read_proof(const struct hopseal_edhoc *e, struct hopseal_span message,
			     uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX],
			     struct hopseal_edhoc_proof *proof);

/*
 * With signatures, gives the digest that this stage's sender signs. With static DH, gives the MAC
 * in the first 8 bytes, and needs G_RX or G_IY as shared, which is otherwise NULL.
 */
int hopseal_edhoc_digest(const struct hopseal_edhoc *e, const struct hopseal_edhoc_proof *proof,
			 const uint8_t *shared, uint8_t out[HOPSEAL_HASH_SIZE]);

/* Moves to the next stage past a proof that was read. Use no key unless that proof verifies. */
int hopseal_edhoc_accept(struct hopseal_edhoc *e, const struct hopseal_edhoc_proof *proof,
			 const uint8_t *shared);

/* Writes message_2, which needs g_y, or message_3, and moves to the next stage. */
int hopseal_edhoc_write_proof(struct hopseal_edhoc *e, struct hopseal_writer *w, const uint8_t *g_y,
			      const struct hopseal_edhoc_proof *proof, const uint8_t *shared);

int hopseal_edhoc_write_4(const struct hopseal_edhoc *e, struct hopseal_writer *w);
int hopseal_edhoc_read_4(const struct hopseal_edhoc *e, struct hopseal_span message);

int hopseal_edhoc_prk_out(const struct hopseal_edhoc *e, uint8_t prk_out[HOPSEAL_HASH_SIZE]);

int hopseal_edhoc_exporter(const uint8_t prk_out[HOPSEAL_HASH_SIZE], uint32_t label,
			   struct hopseal_span context, uint8_t *out, size_t len);

/* next must not overlap prk_out. */
int hopseal_edhoc_key_update(const uint8_t prk_out[HOPSEAL_HASH_SIZE], struct hopseal_span context,
			     uint8_t next[HOPSEAL_HASH_SIZE]);

#endif /* HOPSEAL_KEYMGMT_EDHOC_H_ */
