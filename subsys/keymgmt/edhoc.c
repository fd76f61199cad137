/* SPDX-License-Identifier: Apache-2.0 */

#include "keymgmt/edhoc.h"

#include <errno.h>
#include <string.h>

#include "common/cbor.h"
#include "common/util.h"
#include "keymgmt/cose.h"
#include "keymgmt/edhoc_codec.h"

#define TAG_SIZE          8
#define HASH_ITEM_SIZE    (2 + HOPSEAL_HASH_SIZE)
#define CONTEXT_PARTS_MAX 6
#define ERROR_WRONG_SUITE 2

/* The info labels of EDHOC_KDF. Each IV's label follows its key's. */
enum label {
	KEYSTREAM_2 = 0,
	SALT_3E2M = 1,
	MAC_2 = 2,
	K_3 = 3,
	SALT_4E3M = 5,
	MAC_3 = 6,
	PRK_OUT = 7,
	K_4 = 8,
	PRK_EXPORTER = 10,
	KEY_UPDATE = 11,
};

/* What protects message_3 or message_4. */
struct aead {
	uint8_t key[HOPSEAL_AES_KEY_SIZE];
	uint8_t iv[HOPSEAL_NONCE_SIZE];
	uint8_t aad[11 + HASH_ITEM_SIZE];
};

/* Section 4.1.2, with the context in pieces. */
static int kdf_parts(const struct hopseal_prk *prk, uint32_t label,
		     const struct hopseal_span *context, size_t count, uint8_t *out, size_t len)
{
	struct hopseal_span info[CONTEXT_PARTS_MAX + 2];
	uint8_t head[10];
	uint8_t tail[5];
	struct hopseal_writer before = hopseal_writer_of(head, sizeof(head));
	struct hopseal_writer after = hopseal_writer_of(tail, sizeof(tail));

	hopseal_cbor_put_int(&before, label);
	hopseal_cbor_put_bytes_head(&before, hopseal_spans_len(context, count));
	hopseal_cbor_put_int(&after, (int64_t)len);
	info[0] = hopseal_written(&before);
	memcpy(&info[1], context, count * sizeof(*context));
	info[count + 1] = hopseal_written(&after);
	return hopseal_hkdf_expand(prk, info, count + 2, out, len);
}

/* EDHOC_KDF from the current PRK and transcript hash. */
static int kdf_th(const struct hopseal_edhoc *e, uint32_t label, uint8_t *out, size_t len)
{
	struct hopseal_span th = hopseal_span_of(e->th, sizeof(e->th));

	return kdf_parts(&e->prk, label, &th, 1, out, len);
}

/* EDHOC_KDF from a key that is used once. */
static int kdf_once(const uint8_t key[HOPSEAL_HASH_SIZE], uint32_t label,
		    struct hopseal_span context, uint8_t *out, size_t len)
{
	struct hopseal_prk prk;
	int err = hopseal_prk_set(&prk, key);

	if (err == 0) {
		err = kdf_parts(&prk, label, &context, 1, out, len);
	}
	hopseal_wipe(&prk, sizeof(prk));
	return err;
}

/* Section 4.1.1. */
static int extract(const uint8_t salt[HOPSEAL_HASH_SIZE], const uint8_t *shared,
		   struct hopseal_prk *out)
{
	struct hopseal_span secret = hopseal_span_of(shared, HOPSEAL_EDHOC_X_SIZE);
	uint8_t key[HOPSEAL_HASH_SIZE];
	int err = hopseal_hmac(salt, &secret, 1, key);

	if (err == 0) {
		err = hopseal_prk_set(out, key);
	}
	hopseal_wipe(key, sizeof(key));
	return err;
}

static struct hopseal_span hash_item(const uint8_t *hash, uint8_t out[HASH_ITEM_SIZE])
{
	struct hopseal_writer w = hopseal_writer_of(out, HASH_ITEM_SIZE);

	hopseal_cbor_put_bytes(&w, hash, HOPSEAL_HASH_SIZE);
	return hopseal_written(&w);
}

/* PRK_3e2m from PRK_2e, or PRK_4e3m from PRK_3e2m. out may be e->prk. */
static int next_prk(const struct hopseal_edhoc *e, const uint8_t *shared, struct hopseal_prk *out)
{
#ifdef CONFIG_HOPSEAL_EDHOC_STATIC_DH
	if (e->method == HOPSEAL_EDHOC_STATIC_DH && shared != NULL) {
		uint8_t salt[HOPSEAL_HASH_SIZE];
		int err = kdf_th(e, e->stage == 2 ? SALT_3E2M : SALT_4E3M, salt, sizeof(salt));

		if (err == 0) {
			err = extract(salt, shared, out);
		}
		hopseal_wipe(salt, sizeof(salt));
		return err;
	}
#endif
	if (e->method != HOPSEAL_EDHOC_SIGNATURES || shared != NULL) {
		return -ENOTSUP;
	}
	if (out != &e->prk) {
		*out = e->prk;
	}
	return 0;
}

static int aead_prepare(const struct hopseal_edhoc *e, struct aead *aead)
{
	struct hopseal_writer w = hopseal_writer_of(aead->aad, sizeof(aead->aad));
	uint32_t label = e->stage == 3 ? K_3 : K_4;
	int err = kdf_th(e, label, aead->key, sizeof(aead->key));

	hopseal_cbor_put_array(&w, 3);
	hopseal_cbor_put_text(&w, "Encrypt0", 8);
	hopseal_cbor_put_bytes_head(&w, 0);
	hopseal_cbor_put_bytes(&w, e->th, sizeof(e->th));
	return err != 0 ? err : kdf_th(e, label + 1, aead->iv, sizeof(aead->iv));
}

static int write_sealed(const struct hopseal_edhoc *e, struct hopseal_writer *w,
			struct hopseal_span plaintext)
{
	struct aead aead;
	uint8_t *text;
	int err;

	hopseal_cbor_put_bytes_head(w, plaintext.len + TAG_SIZE);
	text = hopseal_reserve(w, plaintext.len + TAG_SIZE);
	if (text == NULL) {
		return -EMSGSIZE;
	}
	if (plaintext.len > 0) {
		memcpy(text, plaintext.data, plaintext.len);
	}
	err = aead_prepare(e, &aead);
	if (err == 0) {
		err = hopseal_ccm_seal(aead.key, aead.iv,
				       hopseal_span_of(aead.aad, sizeof(aead.aad)), text,
				       plaintext.len, TAG_SIZE);
	}
	hopseal_wipe(&aead, sizeof(aead));
	return err;
}

/* Returns the length of the plaintext. */
static int read_sealed(const struct hopseal_edhoc *e, struct hopseal_span message,
		       uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX])
{
	struct hopseal_reader r = hopseal_reader_of(message);
	struct hopseal_span sealed = hopseal_cbor_get_bytes(&r);
	size_t len = sealed.len - TAG_SIZE;
	struct aead aead;
	int err;

	if (!hopseal_reader_done(&r) || sealed.len < TAG_SIZE ||
	    len > HOPSEAL_EDHOC_PLAINTEXT_MAX) {
		return -EBADMSG;
	}
	err = aead_prepare(e, &aead);
	if (err == 0) {
		err = hopseal_ccm_open(aead.key, aead.iv,
				       hopseal_span_of(aead.aad, sizeof(aead.aad)), sealed.data,
				       len, TAG_SIZE, plaintext);
	}
	hopseal_wipe(&aead, sizeof(aead));
	if (err != 0) {
		return err == -EBADMSG ? -EACCES : err;
	}
	return (int)len;
}

/* Section 5.3.2: turns PLAINTEXT_2 into CIPHERTEXT_2, or back. out must not overlap in. */
static int apply_keystream(const struct hopseal_edhoc *e, struct hopseal_span in, uint8_t *out)
{
	int err = kdf_th(e, KEYSTREAM_2, out, in.len);

	for (size_t i = 0; err == 0 && i < in.len; i++) {
		out[i] ^= in.data[i];
	}
	return err;
}

int hopseal_edhoc_write_1(struct hopseal_edhoc *e, struct hopseal_writer *w, const int32_t *suites,
			  size_t count, const uint8_t g_x[HOPSEAL_EDHOC_X_SIZE],
			  struct hopseal_span c_i)
{
	size_t start = w->len;
	struct hopseal_span message;

	hopseal_cbor_put_int(w, e->method);
	if (count > 1) {
		hopseal_cbor_put_array(w, count);
	}
	for (size_t i = 0; i < count; i++) {
		hopseal_cbor_put_int(w, suites[i]);
	}
	hopseal_cbor_put_bytes(w, g_x, HOPSEAL_EDHOC_X_SIZE);
	hopseal_put(w, c_i.data, c_i.len);
	if (w->failed) {
		return -EMSGSIZE;
	}
	message = hopseal_span_of(&w->data[start], w->len - start);
	return hopseal_sha256(&message, 1, e->th);
}

int hopseal_edhoc_read_1(struct hopseal_edhoc *e, struct hopseal_span message,
			 uint8_t g_x[HOPSEAL_EDHOC_X_SIZE])
{
	struct hopseal_reader r = hopseal_reader_of(message);
	int64_t method = hopseal_cbor_get_int(&r, INT32_MIN, INT32_MAX);
	bool suite_agreed = hopseal_edhoc_get_suites(&r);

	if (!r.failed && (method != e->method || !suite_agreed)) {
		return -ENOTSUP;
	}
	hopseal_cbor_get_fixed(&r, g_x, HOPSEAL_EDHOC_X_SIZE);
	(void)hopseal_edhoc_get_identifier(&r);
	(void)hopseal_edhoc_get_ead(&r);
	return r.failed ? -EBADMSG : hopseal_sha256(&message, 1, e->th);
}

#ifdef CONFIG_HOPSEAL_EDHOC_STATIC_DH
void hopseal_edhoc_write_suites_error(struct hopseal_writer *w)
{
	hopseal_cbor_put_int(w, ERROR_WRONG_SUITE);
	hopseal_cbor_put_int(w, HOPSEAL_EDHOC_SUITE);
}
#endif

static int split_message_2(struct hopseal_span message, uint8_t *g_y,
			   struct hopseal_span *ciphertext)
{
	struct hopseal_reader outer = hopseal_reader_of(message);
	struct hopseal_reader r = hopseal_reader_of(hopseal_cbor_get_bytes(&outer));

	hopseal_get(&r, g_y, HOPSEAL_EDHOC_X_SIZE);
	*ciphertext = hopseal_take_rest(&r);
	hopseal_require(&r, hopseal_reader_done(&outer) && ciphertext->len > 0 &&
				    ciphertext->len <= HOPSEAL_EDHOC_PLAINTEXT_MAX);
	return r.failed ? -EBADMSG : 0;
}

int hopseal_edhoc_read_g_y(struct hopseal_span message, uint8_t g_y[HOPSEAL_EDHOC_X_SIZE])
{
	struct hopseal_span ciphertext;

	return split_message_2(message, g_y, &ciphertext);
}

int hopseal_edhoc_agree(struct hopseal_edhoc *e, const uint8_t g_y[HOPSEAL_EDHOC_X_SIZE],
			const uint8_t g_xy[HOPSEAL_EDHOC_X_SIZE])
{
	uint8_t items[2][HASH_ITEM_SIZE];
	const struct hopseal_span transcript[] = {hash_item(g_y, items[0]),
						  hash_item(e->th, items[1])};
	int err = hopseal_sha256(transcript, HOPSEAL_COUNT(transcript), e->th);

	e->stage = 2;
	return err != 0 ? err : extract(e->th, g_xy, &e->prk);
}

int hopseal_edhoc_read_proof(const struct hopseal_edhoc *e, struct hopseal_span message,
			     uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX],
			     struct hopseal_edhoc_proof *proof)
{
	int len;

	if (e->stage == 2) {
		struct hopseal_span ciphertext;
		uint8_t g_y[HOPSEAL_EDHOC_X_SIZE];
		int err = split_message_2(message, g_y, &ciphertext);

		if (err == 0) {
			err = apply_keystream(e, ciphertext, plaintext);
		}
		len = err != 0 ? err : (int)ciphertext.len;
	} else {
		len = read_sealed(e, message, plaintext);
	}
	if (len < 0) {
		return len;
	}
	return hopseal_edhoc_get_plaintext(e, hopseal_span_of(plaintext, (size_t)len), proof);
}

int hopseal_edhoc_digest(const struct hopseal_edhoc *e, const struct hopseal_edhoc_proof *proof,
			 const uint8_t *shared, uint8_t out[HOPSEAL_HASH_SIZE])
{
	uint8_t id_head[HOPSEAL_EDHOC_ID_HEAD_MAX];
	uint8_t th[HASH_ITEM_SIZE];
	/* context_2 or context_3; Sig_structure is made of slices of it. */
	struct hopseal_span context[CONTEXT_PARTS_MAX] = {
		[0] = proof->c_r, [3] = hash_item(e->th, th), [4] = proof->cred, [5] = proof->ead};
	bool signs = e->method == HOPSEAL_EDHOC_SIGNATURES;
	uint8_t mac[HOPSEAL_HASH_SIZE];
	struct hopseal_prk prk;
	int err = next_prk(e, shared, &prk);

	hopseal_edhoc_id_cred(proof, id_head, &context[1]);
	if (err == 0) {
		err = kdf_parts(&prk, e->stage == 2 ? MAC_2 : MAC_3, context,
				HOPSEAL_COUNT(context), signs ? mac : out,
				signs ? sizeof(mac) : HOPSEAL_EDHOC_MAC_SIZE);
	}
	if (err == 0 && signs) {
		err = hopseal_cose_digest_parts(&context[1], 2, &context[3], 3,
						hopseal_span_of(mac, sizeof(mac)), out);
	}
	hopseal_wipe(&prk, sizeof(prk));
	hopseal_wipe(mac, sizeof(mac));
	return err;
}

int hopseal_edhoc_accept(struct hopseal_edhoc *e, const struct hopseal_edhoc_proof *proof,
			 const uint8_t *shared)
{
	uint8_t th[HASH_ITEM_SIZE];
	const struct hopseal_span transcript[] = {hash_item(e->th, th), proof->plaintext,
						  proof->cred};
	int err = next_prk(e, shared, &e->prk);

	e->stage++;
	return err != 0 ? err : hopseal_sha256(transcript, HOPSEAL_COUNT(transcript), e->th);
}

static int write_message_2(const struct hopseal_edhoc *e, struct hopseal_writer *w,
			   const uint8_t *g_y, struct hopseal_span plaintext)
{
	uint8_t *ciphertext;

	hopseal_cbor_put_bytes_head(w, HOPSEAL_EDHOC_X_SIZE + plaintext.len);
	hopseal_put(w, g_y, HOPSEAL_EDHOC_X_SIZE);
	ciphertext = hopseal_reserve(w, plaintext.len);
	return ciphertext == NULL ? -EMSGSIZE : apply_keystream(e, plaintext, ciphertext);
}

int hopseal_edhoc_write_proof(struct hopseal_edhoc *e, struct hopseal_writer *w, const uint8_t *g_y,
			      const struct hopseal_edhoc_proof *proof, const uint8_t *shared)
{
	uint8_t buffer[HOPSEAL_EDHOC_PLAINTEXT_MAX];
	struct hopseal_writer plain = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_edhoc_proof sent = *proof;
	int err = -EMSGSIZE;

	hopseal_edhoc_put_plaintext(&plain, proof);
	sent.plaintext = hopseal_written(&plain);
	if (!plain.failed) {
		err = e->stage == 2 ? write_message_2(e, w, g_y, sent.plaintext)
				    : write_sealed(e, w, sent.plaintext);
	}
	if (err == 0) {
		err = hopseal_edhoc_accept(e, &sent, shared);
	}
	hopseal_wipe(buffer, sizeof(buffer));
	return err;
}

int hopseal_edhoc_write_4(const struct hopseal_edhoc *e, struct hopseal_writer *w)
{
	return write_sealed(e, w, hopseal_span_of(NULL, 0));
}

int hopseal_edhoc_read_4(const struct hopseal_edhoc *e, struct hopseal_span message)
{
	uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX];
	int len = read_sealed(e, message, plaintext);
	struct hopseal_reader r;

	if (len < 0) {
		return len;
	}
	r = hopseal_reader_of(hopseal_span_of(plaintext, (size_t)len));
	(void)hopseal_edhoc_get_ead(&r);
	return r.failed ? -EBADMSG : 0;
}

int hopseal_edhoc_prk_out(const struct hopseal_edhoc *e, uint8_t prk_out[HOPSEAL_HASH_SIZE])
{
	return kdf_th(e, PRK_OUT, prk_out, HOPSEAL_HASH_SIZE);
}

int hopseal_edhoc_exporter(const uint8_t prk_out[HOPSEAL_HASH_SIZE], uint32_t label,
			   struct hopseal_span context, uint8_t *out, size_t len)
{
	struct hopseal_span none = hopseal_span_of(NULL, 0);
	uint8_t prk_exporter[HOPSEAL_HASH_SIZE];
	int err = kdf_once(prk_out, PRK_EXPORTER, none, prk_exporter, sizeof(prk_exporter));

	if (err == 0) {
		err = kdf_once(prk_exporter, label, context, out, len);
	}
	hopseal_wipe(prk_exporter, sizeof(prk_exporter));
	return err;
}

int hopseal_edhoc_key_update(const uint8_t prk_out[HOPSEAL_HASH_SIZE], struct hopseal_span context,
			     uint8_t next[HOPSEAL_HASH_SIZE])
{
	return kdf_once(prk_out, KEY_UPDATE, context, next, HOPSEAL_HASH_SIZE);
}
