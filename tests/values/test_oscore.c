/* SPDX-License-Identifier: Apache-2.0 */

/* The test vectors of RFC 8613, appendix C, and what a recipient must refuse. */

#include "support/test.h"

#include "crypto/bytes.h"
#include "services/values/oscore.h"

#define SECRET   "0102030405060708090a0b0c0d0e0f10"
#define SALT     "9e7ca92223786340"
#define SEQUENCE 20
#define URI_HOST 3
/* GET /tv1, and 2.05 with "Hello World!". */
#define GET      "01b3747631"
#define CONTENT  "45ff48656c6c6f20576f726c6421"

struct bytes {
	uint8_t data[64];
	size_t len;
};

static const struct vector {
	const char *salt;
	const char *client_id;
	const char *id_context;
	const char *client_key;
	const char *server_key;
	const char *common_iv;
	const char *request;
} vectors[] = {
	/* C.1 and C.4 */
	{SALT, "", "", "f0910ed7295e6ad4b54fc793154302ff", "ffb14e093c94c9cac9471648b4f98710",
	 "4622d4dd6d944168eefb54987c",
	 "44025d1f00003974396c6f63616c686f7374620914ff612f1092f1776f1c1668b3825e"},
	/* C.2 and C.5 */
	{"", "00", "", "321b26943253c7ffb6003b0b64d74041", "e57b5635815177cd679ab4bcec9d7dda",
	 "be35ae297d2dace910c52e99f9",
	 "440271c30000b932396c6f63616c686f737463091400ff4ed339a5a379b0b8bc731fffb0"},
	/* C.3 and C.6 */
	{SALT, "", "37cbf3210017a2d3", "af2a1300a5e95788b356336eeecd2b92",
	 "e39a0c7c77b43f03b4b39ab9a268699f", "2ca58fb85ff1b81c0b7181b85e",
	 "44022f8eef9bbf7a396c6f63616c686f73746b19140837cbf3210017a2d3ff72cd7273fd331ac45cffbe55c"
	 "3"},
};

/* C.7, and C.8, which has a Partial IV of its own. */
static const char *const responses[] = {
	"64445d1f0000397490ffdbaad1e9a7e7b2a813d3c31524378303cdafae119106",
	"64445d1f00003974920100ff4d4c13669384b67354b2b6175ff4b8658c666a6cf88e",
};

#define HEADER_AND_TOKEN 8
#define WITH_URI_HOST    18

static struct hopseal_span hex(struct bytes *out, const char *text)
{
	out->len = from_hex(text, out->data, sizeof(out->data));
	return hopseal_span_of(out->data, out->len);
}

static struct hopseal_oscore context_of(const struct vector *v, bool client)
{
	struct bytes b[5];
	const struct hopseal_oscore_inputs inputs = {
		.master_secret = hex(&b[0], SECRET),
		.master_salt = hex(&b[1], v->salt),
		.sender_id = hex(&b[2], client ? v->client_id : "01"),
		.recipient_id = hex(&b[3], client ? "01" : v->client_id),
		.id_context = hex(&b[4], v->id_context),
	};
	struct hopseal_oscore context;

	assert_int_equal(hopseal_oscore_derive(&context, &inputs), 0);
	return context;
}

static int open_request(struct hopseal_oscore *server, struct hopseal_span datagram,
			struct bytes *plaintext)
{
	struct hopseal_writer w = hopseal_writer_of(plaintext->data, sizeof(plaintext->data));
	struct hopseal_coap message;
	uint64_t number;
	int err = hopseal_coap_parse(datagram, &message)
			  ? hopseal_oscore_open_request(server, &message, &w, &number)
			  : -EBADMSG;

	plaintext->len = w.len;
	return err;
}

static struct hopseal_span seal(struct hopseal_oscore *client, struct bytes *out)
{
	struct hopseal_writer w = hopseal_writer_of(out->data, sizeof(out->data));
	struct bytes get;

	hopseal_coap_put_header(&w, HOPSEAL_COAP_POST, 1, hopseal_span_of(NULL, 0));
	assert_int_equal(hopseal_oscore_seal_request(client, &w, 0, hex(&get, GET)), 0);
	return hopseal_written(&w);
}

static void both_ends_derive_the_keys_of_the_rfc(void **state)
{
	for (const struct vector *v = vectors; v < &vectors[COUNT_OF(vectors)]; v++) {
		struct hopseal_oscore client = context_of(v, true);
		struct hopseal_oscore server = context_of(v, false);

		assert_hex(client.sender.key, HOPSEAL_AES_KEY_SIZE, v->client_key);
		assert_hex(client.recipient.key, HOPSEAL_AES_KEY_SIZE, v->server_key);
		assert_hex(server.sender.key, HOPSEAL_AES_KEY_SIZE, v->server_key);
		assert_hex(server.recipient.key, HOPSEAL_AES_KEY_SIZE, v->client_key);
		assert_hex(client.common_iv, HOPSEAL_NONCE_SIZE, v->common_iv);
		assert_hex(server.common_iv, HOPSEAL_NONCE_SIZE, v->common_iv);
	}
}

static void requests_are_sealed_and_opened_as_in_the_rfc(void **state)
{
	for (const struct vector *v = vectors; v < &vectors[COUNT_OF(vectors)]; v++) {
		struct hopseal_oscore client = context_of(v, true);
		struct hopseal_oscore server = context_of(v, false);
		struct bytes b[3];
		struct hopseal_span expected = hex(&b[0], v->request);
		struct hopseal_writer w = hopseal_writer_of(b[1].data, sizeof(b[1].data));

		client.sender.sequence = SEQUENCE;
		hopseal_put(&w, expected.data, WITH_URI_HOST);
		assert_int_equal(
			hopseal_oscore_seal_request(&client, &w, URI_HOST, hex(&b[2], GET)), 0);
		assert_hex(w.data, w.len, v->request);
		assert_int_equal(open_request(&server, expected, &b[2]), 0);
		assert_hex(b[2].data, b[2].len, GET);
	}
}

static void responses_are_sealed_and_opened_as_in_the_rfc(void **state)
{
	struct hopseal_oscore client = context_of(vectors, true);
	struct hopseal_oscore server = context_of(vectors, false);
	struct bytes b[3];
	struct hopseal_writer w = hopseal_writer_of(b[0].data, sizeof(b[0].data));

	hopseal_put(&w, hex(&b[1], responses[0]).data, HEADER_AND_TOKEN);
	assert_int_equal(hopseal_oscore_seal_response(&server, &w, SEQUENCE, hex(&b[2], CONTENT)),
			 0);
	assert_hex(w.data, w.len, responses[0]);
	for (size_t i = 0; i < COUNT_OF(responses); i++) {
		struct hopseal_coap message;

		assert_true(hopseal_coap_parse(hex(&b[1], responses[i]), &message));
		w = hopseal_writer_of(b[0].data, sizeof(b[0].data));
		assert_int_equal(hopseal_oscore_open_response(&client, &message, &w, SEQUENCE + 1),
				 -EACCES);
		w = hopseal_writer_of(b[0].data, sizeof(b[0].data));
		assert_int_equal(hopseal_oscore_open_response(&client, &message, &w, SEQUENCE), 0);
		assert_hex(w.data, w.len, CONTENT);
	}
}

static void no_bit_of_the_option_or_the_ciphertext_can_change(void **state)
{
	struct hopseal_oscore server = context_of(&vectors[2], false);
	struct bytes plaintext;
	struct bytes b;
	struct hopseal_span request = hex(&b, vectors[2].request);

	for (size_t bit = 8 * (size_t)WITH_URI_HOST; bit < 8 * b.len; bit++) {
		b.data[bit / 8] ^= 1U << bit % 8;
		assert_true(open_request(&server, request, &plaintext) < 0);
		b.data[bit / 8] ^= 1U << bit % 8;
	}
	assert_int_equal(open_request(&server, request, &plaintext), 0);
}

static void a_request_that_is_repeated_held_back_or_reflected_is_refused(void **state)
{
	struct hopseal_oscore client = context_of(vectors, true);
	struct hopseal_oscore server = context_of(vectors, false);
	struct bytes b[3];
	struct hopseal_span held = seal(&client, &b[0]);
	struct hopseal_span later = seal(&client, &b[1]);

	assert_int_equal(open_request(&client, later, &b[2]), -EACCES);
	assert_int_equal(open_request(&server, later, &b[2]), 0);
	assert_int_equal(open_request(&server, later, &b[2]), -EACCES);
	assert_int_equal(open_request(&server, held, &b[2]), -EACCES);
}

static void sealing_stops_when_the_numbers_run_out(void **state)
{
	struct hopseal_oscore client = context_of(vectors, true);
	struct hopseal_oscore server = context_of(vectors, false);
	struct bytes b[2];
	struct hopseal_writer w = hopseal_writer_of(b[0].data, sizeof(b[0].data));

	client.sender.sequence = (UINT64_C(1) << 40) - 1;
	assert_int_equal(open_request(&server, seal(&client, &b[0]), &b[1]), 0);
	assert_int_equal(hopseal_oscore_seal_request(&client, &w, 0, hex(&b[1], GET)), -EIO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_ends_derive_the_keys_of_the_rfc),
		cmocka_unit_test(requests_are_sealed_and_opened_as_in_the_rfc),
		cmocka_unit_test(responses_are_sealed_and_opened_as_in_the_rfc),
		cmocka_unit_test(no_bit_of_the_option_or_the_ciphertext_can_change),
		cmocka_unit_test(a_request_that_is_repeated_held_back_or_reflected_is_refused),
		cmocka_unit_test(sealing_stops_when_the_numbers_run_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
