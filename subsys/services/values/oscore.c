/* SPDX-License-Identifier: Apache-2.0 */

#include "services/values/oscore.h"

#include <errno.h>
#include <string.h>

#include "common/cbor.h"

#define VERSION           1
#define AES_CCM_16_64_128 10
#define CBOR_NULL         0xf6

#define PIV_MAX      5
#define SEQUENCE_END (UINT64_C(1) << 8 * PIV_MAX)

/* The option's first byte, section 6.1. */
#define FLAG_PIV_LEN  0x07
#define FLAG_KID      0x08
#define FLAG_CONTEXT  0x10
#define FLAG_RESERVED 0xe0

#define OPTION_MAX       (2 + PIV_MAX + HOPSEAL_OSCORE_CONTEXT_MAX + HOPSEAL_OSCORE_ID_MAX)
#define EXTERNAL_AAD_MAX (7 + HOPSEAL_OSCORE_ID_MAX + PIV_MAX)

/* A message's number, and who chose it. */
struct origin {
	const struct hopseal_oscore_party *party;
	uint64_t sequence;
};

struct aead {
	uint8_t nonce[HOPSEAL_NONCE_SIZE];
	uint8_t buffer[12 + EXTERNAL_AAD_MAX];
	struct hopseal_span aad;
};

static bool holds(struct hopseal_span span, const uint8_t *bytes, size_t len)
{
	return span.len == len && (len == 0 || memcmp(span.data, bytes, len) == 0);
}

/* Section 3.2.1. */
static int expand(const struct hopseal_prk *prk, struct hopseal_span id,
		  struct hopseal_span id_context, const char *type, uint8_t *out, size_t len)
{
	uint8_t buffer[9 + HOPSEAL_OSCORE_ID_MAX + HOPSEAL_OSCORE_CONTEXT_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_span info;

	hopseal_cbor_put_array(&w, 5);
	hopseal_cbor_put_bytes(&w, id.data, id.len);
	if (id_context.len > 0) {
		hopseal_cbor_put_bytes(&w, id_context.data, id_context.len);
	} else {
		hopseal_put_u8(&w, CBOR_NULL);
	}
	hopseal_cbor_put_int(&w, AES_CCM_16_64_128);
	hopseal_cbor_put_text(&w, type, strlen(type));
	hopseal_cbor_put_int(&w, (int64_t)len);
	info = hopseal_written(&w);
	return hopseal_hkdf_expand(prk, &info, 1, out, len);
}

/* Returns false if it does not fit. */
static bool keep(uint8_t *out, size_t size, uint8_t *len, struct hopseal_span span)
{
	struct hopseal_writer w = hopseal_writer_of(out, size);

	hopseal_put(&w, span.data, span.len);
	*len = (uint8_t)w.len;
	return !w.failed;
}

int hopseal_oscore_derive(struct hopseal_oscore *context,
			  const struct hopseal_oscore_inputs *inputs)
{
	struct hopseal_oscore_party *sender = &context->sender;
	struct hopseal_oscore_party *recipient = &context->recipient;
	/* HMAC pads a short key with zeros too. */
	uint8_t key[HOPSEAL_HASH_SIZE] = {0};
	struct hopseal_prk prk;
	uint8_t salt_len;
	int err = -EINVAL;

	*context = (struct hopseal_oscore){0};
	if (keep(key, sizeof(key), &salt_len, inputs->master_salt) &&
	    keep(sender->id, sizeof(sender->id), &sender->id_len, inputs->sender_id) &&
	    keep(recipient->id, sizeof(recipient->id), &recipient->id_len, inputs->recipient_id) &&
	    keep(context->id_context, sizeof(context->id_context), &context->id_context_len,
		 inputs->id_context) &&
	    !holds(inputs->sender_id, recipient->id, recipient->id_len)) {
		err = hopseal_hmac(key, &inputs->master_secret, 1, key);
	}
	if (err == 0) {
		err = hopseal_prk_set(&prk, key);
	}
	if (err == 0) {
		err = expand(&prk, inputs->sender_id, inputs->id_context, "Key", sender->key,
			     sizeof(sender->key));
	}
	if (err == 0) {
		err = expand(&prk, inputs->recipient_id, inputs->id_context, "Key", recipient->key,
			     sizeof(recipient->key));
	}
	if (err == 0) {
		err = expand(&prk, hopseal_span_of(NULL, 0), inputs->id_context, "IV",
			     context->common_iv, sizeof(context->common_iv));
	}
	hopseal_wipe(key, sizeof(key));
	hopseal_wipe(&prk, sizeof(prk));
	return err;
}

static size_t piv_len(uint64_t sequence)
{
	size_t len = 1;

	while (sequence >> 8 * len != 0) {
		len++;
	}
	return len;
}

static void put_piv(struct hopseal_writer *w, uint64_t sequence, size_t len)
{
	while (len-- > 0) {
		hopseal_put_u8(w, (uint8_t)(sequence >> 8 * len));
	}
}

/* Section 5.2. */
static void make_nonce(struct aead *aead, const struct hopseal_oscore *context,
		       struct origin origin)
{
	struct hopseal_writer w = hopseal_writer_of(aead->nonce, sizeof(aead->nonce));

	hopseal_put_u8(&w, origin.party->id_len);
	put_piv(&w, 0, HOPSEAL_OSCORE_ID_MAX - origin.party->id_len);
	hopseal_put(&w, origin.party->id, origin.party->id_len);
	put_piv(&w, origin.sequence, PIV_MAX);
	for (size_t i = 0; i < sizeof(aead->nonce); i++) {
		aead->nonce[i] ^= context->common_iv[i];
	}
}

/* Section 5.4. It names the request, which binds a response to it. */
static void make_aad(struct aead *aead, struct origin request)
{
	uint8_t external_aad[EXTERNAL_AAD_MAX];
	struct hopseal_writer inner = hopseal_writer_of(external_aad, sizeof(external_aad));
	struct hopseal_writer w = hopseal_writer_of(aead->buffer, sizeof(aead->buffer));

	hopseal_cbor_put_array(&inner, 5);
	hopseal_cbor_put_int(&inner, VERSION);
	hopseal_cbor_put_array(&inner, 1);
	hopseal_cbor_put_int(&inner, AES_CCM_16_64_128);
	hopseal_cbor_put_bytes(&inner, request.party->id, request.party->id_len);
	hopseal_cbor_put_bytes_head(&inner, piv_len(request.sequence));
	put_piv(&inner, request.sequence, piv_len(request.sequence));
	hopseal_cbor_put_bytes_head(&inner, 0);

	hopseal_cbor_put_array(&w, 3);
	hopseal_cbor_put_text(&w, "Encrypt0", 8);
	hopseal_cbor_put_bytes_head(&w, 0);
	hopseal_cbor_put_bytes(&w, inner.data, inner.len);
	aead->aad = hopseal_written(&w);
}

static int encrypt(const struct hopseal_oscore *context, struct hopseal_writer *w,
		   struct origin request, struct hopseal_span plaintext)
{
	struct aead aead;
	uint8_t *text;

	hopseal_coap_put_marker(w);
	text = hopseal_reserve(w, plaintext.len + HOPSEAL_OSCORE_TAG_SIZE);
	if (text == NULL) {
		return -EMSGSIZE;
	}
	memcpy(text, plaintext.data, plaintext.len);
	make_nonce(&aead, context, request);
	make_aad(&aead, request);
	return hopseal_ccm_seal(context->sender.key, aead.nonce, aead.aad, text, plaintext.len,
				HOPSEAL_OSCORE_TAG_SIZE);
}

int hopseal_oscore_seal_request(struct hopseal_oscore *context, struct hopseal_writer *w,
				uint16_t last, struct hopseal_span plaintext)
{
	const struct origin request = {&context->sender, context->sender.sequence};
	uint8_t option[OPTION_MAX];
	struct hopseal_writer o = hopseal_writer_of(option, sizeof(option));
	size_t len = piv_len(request.sequence);

	if (request.sequence >= SEQUENCE_END) {
		return -EIO;
	}
	context->sender.sequence++;
	hopseal_put_u8(
		&o, (uint8_t)(len | FLAG_KID | (context->id_context_len > 0 ? FLAG_CONTEXT : 0)));
	put_piv(&o, request.sequence, len);
	if (context->id_context_len > 0) {
		hopseal_put_u8(&o, context->id_context_len);
		hopseal_put(&o, context->id_context, context->id_context_len);
	}
	hopseal_put(&o, context->sender.id, context->sender.id_len);
	hopseal_coap_put_option(w, &last, HOPSEAL_COAP_OSCORE, hopseal_written(&o));
	return encrypt(context, w, request, plaintext);
}

int hopseal_oscore_seal_response(const struct hopseal_oscore *context, struct hopseal_writer *w,
				 uint64_t request, struct hopseal_span plaintext)
{
	uint16_t last = 0;

	hopseal_coap_put_option(w, &last, HOPSEAL_COAP_OSCORE, hopseal_span_of(NULL, 0));
	return encrypt(context, w, (struct origin){&context->recipient, request}, plaintext);
}

/* Returns the option's flags or a negative errno, and gives the Partial IV if there is one. */
static int read_option(const struct hopseal_oscore *context, const struct hopseal_coap *message,
		       uint64_t *sequence)
{
	struct hopseal_span option;
	size_t count = hopseal_coap_find(message, HOPSEAL_COAP_OSCORE, &option);
	struct hopseal_reader r = hopseal_reader_of(option);
	uint8_t flags = option.len > 0 ? hopseal_get_u8(&r) : 0;
	size_t len = flags & FLAG_PIV_LEN;
	bool ours = true;

	hopseal_require(&r, count == 1 && (flags & FLAG_RESERVED) == 0 && len <= PIV_MAX &&
				    (flags != 0 || option.len == 0));
	*sequence = 0;
	for (size_t i = 0; i < len; i++) {
		*sequence = *sequence << 8 | hopseal_get_u8(&r);
	}
	hopseal_require(&r, len == 0 || len == piv_len(*sequence));
	if ((flags & FLAG_CONTEXT) != 0) {
		ours = holds(hopseal_take(&r, hopseal_get_u8(&r)), context->id_context,
			     context->id_context_len);
	}
	if ((flags & FLAG_KID) != 0) {
		ours &= holds(hopseal_take_rest(&r), context->recipient.id,
			      context->recipient.id_len);
	}
	if (!hopseal_reader_done(&r)) {
		return -EBADMSG;
	}
	return ours ? flags : -EACCES;
}

static int decrypt(const struct hopseal_oscore *context, const struct aead *aead,
		   struct hopseal_coap *message, struct hopseal_writer *plaintext)
{
	const bool is_request = hopseal_coap_is_request(message);
	const struct hopseal_span sealed = message->payload;
	size_t len = sealed.len - HOPSEAL_OSCORE_TAG_SIZE;
	uint8_t *text =
		sealed.len > HOPSEAL_OSCORE_TAG_SIZE ? hopseal_reserve(plaintext, len) : NULL;
	int err;

	if (text == NULL) {
		return -EBADMSG;
	}
	err = hopseal_ccm_open(context->recipient.key, aead->nonce, aead->aad, sealed.data, len,
			       HOPSEAL_OSCORE_TAG_SIZE, text);
	if (err != 0) {
		return err == -EBADMSG ? -EACCES : err;
	}
	return hopseal_coap_parse_inner(hopseal_span_of(text, len), message) &&
			       hopseal_coap_is_request(message) == is_request
		       ? 0
		       : -EBADMSG;
}

int hopseal_oscore_open_request(struct hopseal_oscore *context, struct hopseal_coap *message,
				struct hopseal_writer *plaintext, uint64_t *request)
{
	struct origin origin = {.party = &context->recipient};
	int flags = read_option(context, message, &origin.sequence);
	struct aead aead;
	int err;

	if (flags < 0) {
		return flags;
	}
	if ((flags & FLAG_PIV_LEN) == 0 || (flags & FLAG_KID) == 0) {
		return -EBADMSG;
	}
	if (origin.sequence < context->recipient.sequence) {
		return -EACCES;
	}
	make_nonce(&aead, context, origin);
	make_aad(&aead, origin);
	err = decrypt(context, &aead, message, plaintext);
	if (err == 0) {
		context->recipient.sequence = origin.sequence + 1;
		*request = origin.sequence;
	}
	return err;
}

int hopseal_oscore_open_response(const struct hopseal_oscore *context, struct hopseal_coap *message,
				 struct hopseal_writer *plaintext, uint64_t request)
{
	const struct origin ours = {&context->sender, request};
	struct origin theirs = {.party = &context->recipient};
	int flags = read_option(context, message, &theirs.sequence);
	struct aead aead;

	if (flags < 0) {
		return flags;
	}
	make_nonce(&aead, context, (flags & FLAG_PIV_LEN) != 0 ? theirs : ours);
	make_aad(&aead, ours);
	return decrypt(context, &aead, message, plaintext);
}
