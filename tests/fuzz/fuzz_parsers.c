/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The parsers that need no node, one at a time: an input's first byte chooses, and the rest lies in
 * a heap block of its own. Where a format has one encoding, what was accepted must encode to the
 * same bytes.
 */

#include "bare/bare.h"
#include "common/cbor.h"
#include "fuzz.h"
#include "keymgmt/cose.h"
#include "keymgmt/credential.h"
#include "keymgmt/edhoc_codec.h"
#include "keymgmt/internal.h"
#include "linksec/frame.h"
#include "mesh/lowpan.h"
#include "services/readings/format.h"
#include "support/authority.h"

#define OUTPUT_MAX 4096
#define TAG_SIZE   8
#define PAN_ID     0x4853
/* A flag in an input's first byte. */
#define STATIC_DH  0x80

/* Inputs in findings/ depend on these numbers, so a new parser goes at the end. */
enum parser {
	MESSAGE_1,
	MESSAGE_2,
	MESSAGE_3,
	PLAINTEXT_2,
	PLAINTEXT_3,
	PLAINTEXT_4,
	CREDENTIAL,
	FRAME,
	PACKET,
	READING,
	CHARTER_OR_ORDER,
};

static const struct hopseal_addr ours = {{2, 1, 2, 3, 4, 5, 6, 7}};
static const struct hopseal_addr theirs = {{2, 7, 6, 5, 4, 3, 2, 1}};
static const uint8_t zeroes[HOPSEAL_SIGNATURE_SIZE];

static struct hopseal_writer output(void)
{
	static uint8_t buffer[OUTPUT_MAX];

	return hopseal_writer_of(buffer, sizeof(buffer));
}

static void check_credential(struct hopseal_span bytes)
{
	uint8_t again[HOPSEAL_CREDENTIAL_SIZE];
	uint8_t digest[HOPSEAL_HASH_SIZE];
	struct hopseal_credential credential;
	struct hopseal_addr subject;

	if (hopseal_credential_parse(bytes, &credential, &subject)) {
		fuzz_require(
			fuzz_equal(bytes, hopseal_credential_encode(&credential, &subject, again)),
			"a credential has one encoding");
		fuzz_require(hopseal_credential_digest(&credential, &subject, digest) == 0,
			     "a credential has a digest");
	}
}

static void check_sign1(struct hopseal_span bytes)
{
	struct hopseal_writer w = output();
	struct hopseal_cose cose;

	if (hopseal_cose_parse(bytes, &cose)) {
		hopseal_cose_put(&w, &cose);
		fuzz_require(w.failed || fuzz_equal(bytes, hopseal_written(&w)),
			     "a COSE_Sign1 has one encoding");
	}
}

/* Returns the result of reading it. */
static int check_proof(struct hopseal_edhoc *e, struct hopseal_span message)
{
	const uint8_t *shared = e->method == HOPSEAL_EDHOC_STATIC_DH ? zeroes : NULL;
	uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX];
	uint8_t digest[HOPSEAL_HASH_SIZE];
	struct hopseal_writer w = output();
	struct hopseal_edhoc_proof proof;
	int err = hopseal_edhoc_read_proof(e, message, plaintext, &proof);

	if (err == 0) {
		hopseal_edhoc_put_plaintext(&w, &proof);
		fuzz_require(fuzz_equal(proof.plaintext, hopseal_written(&w)),
			     "a plaintext has one encoding");
		check_credential(proof.cred);
		fuzz_require(hopseal_edhoc_digest(e, &proof, shared, digest) == 0 &&
				     hopseal_edhoc_accept(e, &proof, shared) == 0,
			     "a proof that was read can be hashed");
	}
	return err;
}

/* The PRK and TH of every exchange here are zeroes. */
static struct hopseal_prk zero_prk(void)
{
	struct hopseal_prk prk;

	fuzz_require(hopseal_prk_set(&prk, zeroes) == 0, "a PRK is set");
	return prk;
}

/* EDHOC_KDF for that state. */
static void derive(int label, uint8_t *out, size_t len)
{
	uint8_t buffer[48];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_prk prk = zero_prk();
	struct hopseal_span info;

	hopseal_cbor_put_int(&w, label);
	hopseal_cbor_put_bytes(&w, zeroes, HOPSEAL_HASH_SIZE);
	hopseal_cbor_put_int(&w, (int64_t)len);
	info = hopseal_written(&w);
	fuzz_require(hopseal_hkdf_expand(&prk, &info, 1, out, len) == 0, "a key is derived");
}

/* Makes message_2, 3 or 4 around a plaintext. The caller frees it. */
static struct hopseal_span encrypt(uint8_t stage, struct hopseal_span plaintext)
{
	static const uint8_t aad[13 + HOPSEAL_HASH_SIZE] = "\x83hEncrypt0\x40\x58\x20";
	size_t len = HOPSEAL_MIN(plaintext.len, 2 * HOPSEAL_EDHOC_PLAINTEXT_MAX);
	struct hopseal_reader r = hopseal_reader_of(plaintext);
	struct hopseal_writer w = output();
	uint8_t key[HOPSEAL_AES_KEY_SIZE];
	uint8_t iv[HOPSEAL_NONCE_SIZE];
	uint8_t *text;

	if (stage == 2) {
		hopseal_cbor_put_bytes_head(&w, HOPSEAL_EDHOC_X_SIZE + len);
		hopseal_put(&w, zeroes, HOPSEAL_EDHOC_X_SIZE);
		text = hopseal_reserve(&w, len);
		derive(0, text, len);
		for (size_t i = 0; i < len; i++) {
			text[i] ^= plaintext.data[i];
		}
	} else {
		hopseal_cbor_put_bytes_head(&w, len + TAG_SIZE);
		text = hopseal_reserve(&w, len + TAG_SIZE);
		hopseal_get(&r, text, len);
		derive(stage == 3 ? 3 : 8, key, sizeof(key));
		derive(stage == 3 ? 4 : 9, iv, sizeof(iv));
		fuzz_require(hopseal_ccm_seal(key, iv, hopseal_span_of(aad, sizeof(aad)), text, len,
					      TAG_SIZE) == 0,
			     "a plaintext is sealed");
	}
	return fuzz_copy(hopseal_written(&w));
}

static void check_plaintext(struct hopseal_edhoc *e, struct hopseal_span plaintext)
{
	struct hopseal_span message = encrypt(e->stage, plaintext);
	struct hopseal_reader r = hopseal_reader_of(plaintext);
	struct hopseal_edhoc_proof proof;
	bool valid;
	int err;

	if (e->stage == 4) {
		(void)hopseal_edhoc_get_ead(&r);
		valid = !r.failed;
		err = hopseal_edhoc_read_4(e, message);
	} else {
		valid = hopseal_edhoc_get_plaintext(e, plaintext, &proof) == 0;
		err = check_proof(e, message);
	}
	fuzz_require((err == 0) == (valid && plaintext.len <= HOPSEAL_EDHOC_PLAINTEXT_MAX),
		     "a message is as good as its plaintext");
	fuzz_free(message);
}

static void check_frame(struct hopseal_span bytes)
{
	struct hopseal_reader r = hopseal_reader_of(bytes);
	bool passes = filter_accepts(bytes.data, bytes.len);
	struct hopseal_frame frame;

	if (passes && filter_wants_ack(bytes.data)) {
		(void)filter_has_pending(bytes.data, bytes.len);
	}
	hopseal_frame_get_header(&r, &frame);
	if (!r.failed && frame.pan_id == PAN_ID) {
		fuzz_require(passes == (hopseal_frame_is_broadcast(&frame) ||
					hopseal_addr_equal(&frame.destination, &ours)),
			     "the bare port's filter and the core agree on the destination");
	}
}

static void check_packet(struct hopseal_span bytes)
{
	const struct hopseal_datagram datagram = {theirs, ours, bytes.data, bytes.len};
	struct hopseal_headers headers;
	struct hopseal_udp udp;

	if (hopseal_lowpan_parse(&datagram, &headers)) {
		fuzz_require(headers.size + headers.udp.len == bytes.len &&
				     headers.size <= 1 + headers.full_size,
			     "headers take no more than their full size and a dispatch");
	}
	if (hopseal_udp_parse(&datagram, &udp) == 0) {
		fuzz_touch(hopseal_span_of(udp.payload, udp.len));
	}
}

static void check_reading(struct hopseal_span bytes)
{
	uint8_t again[HOPSEAL_READING_MAX_SIZE];
	struct hopseal_reading reading;

	if (hopseal_reading_decode(bytes.data, bytes.len, &reading) == 0) {
		size_t len = hopseal_reading_encode(&reading, again);

		fuzz_require(fuzz_equal(bytes, hopseal_span_of(again, len)),
			     "a reading has one encoding");
	}
}

static void check_charter_or_order(struct hopseal_span bytes)
{
	struct hopseal_charter charter;
	struct hopseal_order order;

	if (hopseal_charter_parse(bytes, &charter)) {
		fuzz_touch(hopseal_span_of(charter.sponsor_signature, HOPSEAL_SIGNATURE_SIZE));
		fuzz_touch(hopseal_span_of(charter.own_signature, HOPSEAL_SIGNATURE_SIZE));
		fuzz_touch(hopseal_span_of(charter.authority.data, HOPSEAL_POINT_SIZE));
		fuzz_touch(charter.former);
		fuzz_touch(charter.recovery);
	}
	if (hopseal_order_parse(bytes, &order)) {
		fuzz_require(order.version != 0 && order.channel >= 11 && order.channel <= 26,
			     "an order has a version and a channel");
	}
}

void fuzz_run(struct hopseal_span input)
{
	struct hopseal_reader r = hopseal_reader_of(input);
	uint8_t first = hopseal_get_u8(&r);
	enum parser parser = (enum parser)(first % 16);
	struct hopseal_span bytes = fuzz_copy(hopseal_take_rest(&r));
	struct hopseal_edhoc e = {.method = (first & STATIC_DH) != 0 ? HOPSEAL_EDHOC_STATIC_DH
								     : HOPSEAL_EDHOC_SIGNATURES,
				  .prk = zero_prk()};
	uint8_t x[HOPSEAL_EDHOC_X_SIZE];

	switch (parser) {
	case MESSAGE_1:
		(void)hopseal_edhoc_read_1(&e, bytes, x);
		break;
	case MESSAGE_2:
	case MESSAGE_3:
		e.stage = (uint8_t)(2 + parser - MESSAGE_2);
		(void)hopseal_edhoc_read_g_y(bytes, x);
		(void)check_proof(&e, bytes);
		break;
	case PLAINTEXT_2:
	case PLAINTEXT_3:
	case PLAINTEXT_4:
		e.stage = (uint8_t)(2 + parser - PLAINTEXT_2);
		check_plaintext(&e, bytes);
		break;
	case CREDENTIAL:
		check_sign1(bytes);
		check_credential(bytes);
		break;
	case FRAME:
		check_frame(bytes);
		break;
	case PACKET:
		check_packet(bytes);
		break;
	case READING:
		check_reading(bytes);
		break;
	case CHARTER_OR_ORDER:
		check_charter_or_order(bytes);
		break;
	default:
		break;
	}
	fuzz_free(bytes);
}

static void seed(unsigned int first, struct hopseal_span bytes)
{
	uint8_t buffer[512];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_put_u8(&w, (uint8_t)first);
	hopseal_put(&w, bytes.data, bytes.len);
	fuzz_require(!w.failed, "a seed fits its buffer");
	fuzz_seed(hopseal_written(&w));
}

static void seed_proofs(struct hopseal_span credential, struct hopseal_span ead)
{
	for (unsigned int variant = 0; variant < 8; variant++) {
		unsigned int third = variant & 1U;
		unsigned int method = (variant & 2U) != 0 ? STATIC_DH : 0;
		const struct hopseal_edhoc_proof proof = {
			.c_r = hopseal_span_of(zeroes, third ? 0 : 1),
			.id = (variant & 4U) != 0 ? HOPSEAL_EDHOC_KCWT : HOPSEAL_EDHOC_KID,
			.kid = hopseal_span_of(zeroes, HOPSEAL_SERIAL_SIZE),
			.cred = credential,
			.signature_or_mac = hopseal_span_of(
				zeroes, method ? HOPSEAL_EDHOC_MAC_SIZE : HOPSEAL_SIGNATURE_SIZE),
			.ead = ead};
		uint8_t buffer[HOPSEAL_EDHOC_PLAINTEXT_MAX];
		struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
		struct hopseal_span message;

		hopseal_edhoc_put_plaintext(&w, &proof);
		seed(method | (PLAINTEXT_2 + third), hopseal_written(&w));
		message = encrypt((uint8_t)(2 + third), hopseal_written(&w));
		seed(method | (MESSAGE_2 + third), message);
		fuzz_free(message);
	}
}

static void seed_frame_and_packet(const struct hopseal_addr *to, uint16_t port)
{
	const struct hopseal_frame frame = {.source = theirs,
					    .destination = *to,
					    .pan_id = PAN_ID,
					    .ack_request = true,
					    .level = 6,
					    .key_index = 1};
	const struct hopseal_udp udp = {.source_port = port, .destination_port = port};
	struct hopseal_writer w = output();

	(void)hopseal_frame_seal(&w, &frame, zeroes, hopseal_span_of(zeroes, 4));
	seed(FRAME, hopseal_written(&w));
	w = output();
	hopseal_lowpan_put_udp(&w, &theirs, to, &udp);
	seed(PACKET, hopseal_written(&w));
}

static void seed_charter_and_order(void)
{
	/* Its key is the byte 2 and 32 zeroes, and it names no other. */
	static const uint8_t terms[42] = {0x87, 1, 1, 0x58, 33, 2, [38] = 0x40, 0, 0x40, 0xf4};
	static const uint8_t order[] = {0x85, 1, 1, 20, 0, 9};
	struct hopseal_cose cose = {hopseal_span_of(terms, sizeof(terms)), zeroes};
	struct hopseal_writer w = output();
	struct hopseal_charter charter;

	hopseal_cose_put(&w, &cose);
	hopseal_cbor_put_bytes(&w, zeroes, sizeof(zeroes));
	fuzz_require(hopseal_charter_parse(hopseal_written(&w), &charter), "the seed is a charter");
	seed(CHARTER_OR_ORDER, hopseal_written(&w));
	w = output();
	cose.payload = hopseal_span_of(order, sizeof(order));
	hopseal_cose_put(&w, &cose);
	seed(CHARTER_OR_ORDER, hopseal_written(&w));
}

void fuzz_make_seeds(void)
{
	static const int32_t suites[] = {6, HOPSEAL_EDHOC_SUITE};
	static const uint8_t ead[] = {0x00, 0x41, 0xee};
	const struct claims claims = {.addr = theirs, .serial = 7, .key = key_pair_of(1)};
	const struct blob credential = authority_credential(&claims.key, &claims);
	const struct hopseal_reading reading = {.boot_id = 70000, .seq = 300, .centi_celsius = -25};
	struct hopseal_writer w = output();
	struct hopseal_edhoc e = {.prk = zero_prk()};

	(void)hopseal_edhoc_write_1(&e, &w, suites, 2, zeroes, hopseal_span_of(zeroes, 1));
	seed(MESSAGE_1, hopseal_written(&w));
	seed(READING, hopseal_span_of(w.data, hopseal_reading_encode(&reading, w.data)));
	seed(CREDENTIAL, hopseal_span_of(credential.data, credential.len));
	seed(PLAINTEXT_4, hopseal_span_of(ead, sizeof(ead)));
	seed_proofs(hopseal_span_of(credential.data, credential.len),
		    hopseal_span_of(ead, sizeof(ead)));
	seed_charter_and_order();
	seed_frame_and_packet(&ours, HOPSEAL_UDP_READINGS);
	seed_frame_and_packet(&hopseal_addr_broadcast, 5683);
}

void fuzz_set_up(void)
{
	filter_configure(&ours, PAN_ID);
	filter_set_pending(NULL, &theirs, true);
}
