/* SPDX-License-Identifier: Apache-2.0 */

/*
 * What a gateway, or a router in between, can send to a leaf that has a session. An input is a row
 * of messages, each with a kind and a length. A sealed kind gives the plaintext, so the fuzzer gets
 * behind OSCORE to the inner CoAP, SenML and the console's commands.
 */

#include "services/values/internal.h"
#include "world.h"

enum kind {
	RAW,
	SEALED_REQUEST,
	SEALED_RESPONSE,
	KINDS,
};

#define STEPS 12

static const uint8_t secret[HOPSEAL_OSCORE_SECRET_SIZE] = {1};
static const uint8_t node_id[] = {0};

static int set_level(void *state, const struct hopseal_value *value, int32_t wanted)
{
	fuzz_require(wanted >= value->min && wanted <= value->max, "a command keeps to the limits");
	return 0;
}

static const struct hopseal_value level = {
	.name = "level", .decimals = 2, .set = set_level, .min = -500, .max = 500};

static void derive(struct hopseal_oscore *context, bool for_node)
{
	const struct hopseal_oscore_inputs inputs = {
		.master_secret = {secret, sizeof(secret)},
		.sender_id = {node_id, for_node ? 0 : 1},
		.recipient_id = {node_id, for_node ? 1 : 0},
	};

	fuzz_require(hopseal_oscore_derive(context, &inputs) == 0, "keys are derived");
}

/* A parser must stay within a datagram, and a node's inbox is longer than most. */
static void check_parsers(struct hopseal_span bytes)
{
	struct hopseal_span copy = fuzz_copy(bytes);
	struct hopseal_reader r = hopseal_reader_of(copy);
	const struct hopseal_senml_record record = hopseal_senml_get(&r);
	struct hopseal_coap message;
	struct hopseal_span option;
	int32_t scaled;

	(void)hopseal_senml_scale(&record, level.decimals, &scaled);
	if (hopseal_coap_parse(copy, &message) || hopseal_coap_parse_inner(copy, &message)) {
		(void)hopseal_coap_find(&message, HOPSEAL_COAP_OSCORE, &option);
		fuzz_touch(option);
		fuzz_touch(message.payload);
	}
	fuzz_free(copy);
}

static void put_message(struct hopseal_values *values, struct hopseal_oscore *gateway,
			enum kind kind, struct hopseal_span bytes)
{
	struct hopseal_writer w = hopseal_writer_of(values->inbox, sizeof(values->inbox));
	uint64_t request = values->session.oscore.sender.sequence - 1;
	const uint8_t token = (uint8_t)request;

	if (kind == RAW || bytes.len == 0) {
		hopseal_put(&w, bytes.data, bytes.len);
	} else if (kind == SEALED_REQUEST) {
		hopseal_coap_put_header(&w, HOPSEAL_COAP_POST, 0, hopseal_span_of(&token, 1));
		(void)hopseal_oscore_seal_request(gateway, &w, 0, bytes);
	} else {
		hopseal_coap_put_header(&w, HOPSEAL_COAP_CHANGED, 0, hopseal_span_of(&token, 1));
		(void)hopseal_oscore_seal_response(gateway, &w, request, bytes);
	}
	values->inbox_len = (uint16_t)w.len;
}

static void poll(struct hopseal_values *values)
{
	hopseal_values_wake(values);
	(void)hopseal_values_component.poll(values, hopseal_values_now(values));
}

void fuzz_run(struct hopseal_span input)
{
	struct hopseal_reader r = hopseal_reader_of(input);
	struct hopseal_oscore gateway;
	struct hopseal_device *device;
	struct hopseal_values *values;

	world_restore();
	device = &world_app(WORLD_LEAF)->device;
	values = &device->services.values;
	fuzz_require(hopseal_values_declare(device, &level, 1, NULL) == 0, "a value is declared");
	derive(&gateway, false);
	derive(&values->session.oscore, true);
	values->session.up = true;
	hopseal_reports_restart(values);
	poll(values);
	/* A command may reboot the node, which ends the session. */
	while (r.left > 2 && world_is_running(WORLD_LEAF) && values->session.up) {
		enum kind kind = (enum kind)(hopseal_get_u8(&r) % KINDS);
		size_t len = hopseal_get_u8(&r);
		struct hopseal_span bytes = hopseal_take(&r, HOPSEAL_MIN(len, r.left));
		uint64_t accepted = values->session.oscore.recipient.sequence;

		check_parsers(bytes);
		put_message(values, &gateway, kind, bytes);
		poll(values);
		fuzz_require(kind == SEALED_REQUEST ||
				     values->session.oscore.recipient.sequence == accepted,
			     "only the gateway's requests are taken");
		fuzz_require(values->samples.next - values->samples.oldest <= HOPSEAL_SAMPLES,
			     "the buffer holds what it says");
		for (int i = 0; i < STEPS; i++) {
			world_step();
		}
	}
}

static void seed(enum kind kind, const char *bytes, size_t len)
{
	/* The answer to the node's greeting comes first. */
	static const uint8_t greeted[] = {SEALED_RESPONSE, 4, 0x44, 0xff, 0x81, 0x00};
	uint8_t input[100];
	struct hopseal_writer w = hopseal_writer_of(input, sizeof(input));

	hopseal_put(&w, greeted, sizeof(greeted));
	hopseal_put_u8(&w, (uint8_t)kind);
	hopseal_put_u8(&w, (uint8_t)len);
	hopseal_put(&w, (const uint8_t *)bytes, len);
	fuzz_seed(hopseal_written(&w));
}

#define TEXT(text) text, sizeof(text) - 1
/* A command's number and its expiry, and the marker. */
#define QUERY      "\x4d\0030000000100ffffff\xff"
#define LINE(text) TEXT("\x02\xb1m" QUERY text)

void fuzz_make_seeds(void)
{
	for (const char *index = "01234"; *index != '\0'; index++) {
		char truth[] = "\x03\xb1v" QUERY "\x81\xa2\x00\x61?\x04\xf5";
		char number[] = "\x03\xb1v" QUERY "\x81\xa2\x00\x61?\x02\xc4\x82\x20\x15";

		truth[sizeof(truth) - 4] = *index;
		number[sizeof(number) - 7] = *index;
		seed(SEALED_REQUEST, TEXT(truth));
		seed(SEALED_REQUEST, TEXT(number));
	}
	seed(SEALED_REQUEST, LINE("values"));
	seed(SEALED_REQUEST, LINE("settings"));
	seed(SEALED_REQUEST, LINE("try poll_interval 5s"));
	seed(SEALED_REQUEST, LINE("keep"));
	seed(SEALED_REQUEST, LINE("reboot"));
	seed(SEALED_REQUEST, TEXT("\x02\xb1w"));
	seed(SEALED_RESPONSE, TEXT("\x44\xff\x85\x18\xfa\x00\x02\x05\x01"));
	seed(RAW, TEXT("\x51\x02\x00\x01\x07\x93\x09\x14\x00\xff"
		       "ciphertext and a tag"));
	seed(RAW, TEXT("\x50\x02\x00\x01\xb1w"));
}

void fuzz_set_up(void)
{
	world_create();
}
