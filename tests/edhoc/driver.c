/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The EDHOC code and its neighbours behind a pipe. A request is a line: a command, then byte
 * strings in hex, "-" for an empty one. The answer is the call's result, then more byte strings.
 * Each argument gets a heap block of its exact size, so that ASan sees any read past its end.
 */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "keymgmt/cose.h"
#include "keymgmt/edhoc.h"
#include "keymgmt/keymgmt.h"

#define ARGUMENTS_MAX 8
#define RESULTS_MAX   8
#define MESSAGE_MAX   512
#define SUITES_MAX    8

static struct hopseal_edhoc edhoc;
static struct hopseal_span arguments[ARGUMENTS_MAX];

/* The proof that was last read or set, and what it points to. */
static struct hopseal_edhoc_proof proof;
static uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX];
static uint8_t proof_bytes[5][MESSAGE_MAX];

/* What a command writes here is its first result. */
static struct hopseal_writer out;
static struct hopseal_span results[RESULTS_MAX];
static size_t result_count;

static void require(bool condition, const char *what)
{
	if (!condition) {
		(void)fprintf(stderr, "driver: %s\n", what);
		abort();
	}
}

static const uint8_t *sized(size_t index, size_t len)
{
	require(arguments[index].len == len, "an argument has the wrong length");
	return arguments[index].data;
}

static uint32_t number(size_t index)
{
	struct hopseal_reader r = hopseal_reader_of(arguments[index]);

	return hopseal_get_be(&r, arguments[index].len);
}

static const uint8_t *optional_x(size_t index)
{
	return arguments[index].len == 0 ? NULL : sized(index, HOPSEAL_EDHOC_X_SIZE);
}

static uint8_t *room(size_t len)
{
	uint8_t *bytes = hopseal_reserve(&out, len);

	require(bytes != NULL, "a result is too long");
	return bytes;
}

static void also(struct hopseal_span result)
{
	results[result_count++] = result;
}

static struct hopseal_span keep(size_t index, uint8_t place[MESSAGE_MAX])
{
	struct hopseal_writer w = hopseal_writer_of(place, MESSAGE_MAX);

	hopseal_put(&w, arguments[index].data, arguments[index].len);
	require(!w.failed, "a field is too long");
	return hopseal_written(&w);
}

static int asserts(void)
{
#ifdef NDEBUG
	return 0;
#else
	return 1;
#endif
}

static int begin(void)
{
	edhoc = (struct hopseal_edhoc){.method = (enum hopseal_edhoc_method)number(0)};
	return 0;
}

/* The PRK is kept only as hash states, so the first block of its expansion stands for it. */
static int state(void)
{
	static uint8_t block[HOPSEAL_HASH_SIZE];

	hopseal_put(&out, edhoc.th, sizeof(edhoc.th));
	also(hopseal_span_of(block, sizeof(block)));
	return hopseal_hkdf_expand(&edhoc.prk, NULL, 0, block, sizeof(block));
}

static int write_1(void)
{
	int32_t suites[SUITES_MAX];

	require(arguments[0].len <= SUITES_MAX, "too many suites");
	for (size_t i = 0; i < arguments[0].len; i++) {
		suites[i] = arguments[0].data[i];
	}
	return hopseal_edhoc_write_1(&edhoc, &out, suites, arguments[0].len,
				     sized(1, HOPSEAL_EDHOC_X_SIZE), arguments[2]);
}

static int read_1(void)
{
	return hopseal_edhoc_read_1(&edhoc, arguments[0], room(HOPSEAL_EDHOC_X_SIZE));
}

static int suites_error(void)
{
	hopseal_edhoc_write_suites_error(&out);
	return 0;
}

static int read_g_y(void)
{
	return hopseal_edhoc_read_g_y(arguments[0], room(HOPSEAL_EDHOC_X_SIZE));
}

static int agree(void)
{
	return hopseal_edhoc_agree(&edhoc, sized(0, HOPSEAL_EDHOC_X_SIZE),
				   sized(1, HOPSEAL_EDHOC_X_SIZE));
}

static int read_proof(void)
{
	int err = hopseal_edhoc_read_proof(&edhoc, arguments[0], plaintext, &proof);

	if (err == 0) {
		hopseal_put_u8(&out, (uint8_t)proof.id);
		also(proof.c_r);
		also(proof.kid);
		also(proof.cred);
		also(proof.signature_or_mac);
		also(proof.ead);
	}
	return err;
}

static int new_proof(void)
{
	proof = (struct hopseal_edhoc_proof){.id = (enum hopseal_edhoc_id)number(0),
					     .c_r = keep(1, proof_bytes[0]),
					     .kid = keep(2, proof_bytes[1]),
					     .ead = keep(3, proof_bytes[2])};
	return 0;
}

static int set_cred(void)
{
	proof.cred = keep(0, proof_bytes[3]);
	return 0;
}

static int digest(void)
{
	return hopseal_edhoc_digest(&edhoc, &proof, optional_x(0), room(HOPSEAL_HASH_SIZE));
}

static int accept_proof(void)
{
	return hopseal_edhoc_accept(&edhoc, &proof, optional_x(0));
}

static int write_proof(void)
{
	proof.signature_or_mac = keep(0, proof_bytes[4]);
	return hopseal_edhoc_write_proof(&edhoc, &out, optional_x(1), &proof, optional_x(2));
}

static int write_4(void)
{
	return hopseal_edhoc_write_4(&edhoc, &out);
}

static int read_4(void)
{
	return hopseal_edhoc_read_4(&edhoc, arguments[0]);
}

static int prk_out(void)
{
	return hopseal_edhoc_prk_out(&edhoc, room(HOPSEAL_HASH_SIZE));
}

static int exporter(void)
{
	return hopseal_edhoc_exporter(sized(0, HOPSEAL_HASH_SIZE), number(1), arguments[2],
				      room(number(3)), number(3));
}

static int key_update(void)
{
	return hopseal_edhoc_key_update(sized(0, HOPSEAL_HASH_SIZE), arguments[1],
					room(HOPSEAL_HASH_SIZE));
}

static void fill(uint8_t *field, size_t size, size_t index)
{
	if (arguments[index].len > 0) {
		memcpy(field, sized(index, size), size);
	}
}

static int curve(void)
{
	static struct hopseal_curve_job job;

	job = (struct hopseal_curve_job){.op = (enum hopseal_curve_op)number(0)};
	fill(job.scalar, sizeof(job.scalar), 1);
	fill(job.point, arguments[2].len > 0 ? hopseal_point_size(arguments[2].data) : 0, 2);
	fill(job.digest, sizeof(job.digest), 3);
	fill(job.signature, sizeof(job.signature), 4);
	hopseal_curve_run(&job);
	hopseal_put(&out, job.point, sizeof(job.point));
	also(hopseal_span_of(job.shared, sizeof(job.shared)));
	also(hopseal_span_of(job.signature, sizeof(job.signature)));
	return job.result;
}

static int sign1(void)
{
	struct hopseal_cose cose;

	return hopseal_cose_parse(arguments[0], &cose) ? 0 : -EBADMSG;
}

/* Gives the credential encoded again, and the digest that its authority signed. */
static int credential(void)
{
	static uint8_t hash[HOPSEAL_HASH_SIZE];
	struct hopseal_credential fields;
	struct hopseal_addr subject;

	if (!hopseal_credential_parse(arguments[0], &fields, &subject)) {
		return -EBADMSG;
	}
	(void)hopseal_credential_encode(&fields, &subject, room(HOPSEAL_CREDENTIAL_SIZE));
	also(hopseal_span_of(hash, sizeof(hash)));
	return hopseal_credential_digest(&fields, &subject, hash);
}

/* Offers a list to a node that has none, which checks its form at once. */
static int revocations(void)
{
	static struct hopseal_keymgmt km;
	static struct hopseal_env env;

	km = (struct hopseal_keymgmt){.env = &env};
	return hopseal_keymgmt_offer(&km, HOPSEAL_OBJECT_LIST, arguments[0], 0);
}

static const struct command {
	const char *name;
	int (*run)(void);
} commands[] = {
	{"asserts", asserts},
	{"begin", begin},
	{"state", state},
	{"write_1", write_1},
	{"read_1", read_1},
	{"suites_error", suites_error},
	{"read_g_y", read_g_y},
	{"agree", agree},
	{"read_proof", read_proof},
	{"new_proof", new_proof},
	{"set_cred", set_cred},
	{"digest", digest},
	{"accept", accept_proof},
	{"write_proof", write_proof},
	{"write_4", write_4},
	{"read_4", read_4},
	{"prk_out", prk_out},
	{"exporter", exporter},
	{"key_update", key_update},
	{"curve", curve},
	{"sign1", sign1},
	{"credential", credential},
	{"revocations", revocations},
};

static struct hopseal_span from_hex(const char *hex)
{
	size_t len = hex == NULL ? 0 : strlen(hex) / 2;
	uint8_t *bytes = len == 0 ? NULL : malloc(len);

	require(len == 0 || bytes != NULL, "out of memory");
	for (size_t i = 0; i < len; i++) {
		const char pair[] = {hex[2 * i], hex[2 * i + 1], '\0'};

		bytes[i] = (uint8_t)strtoul(pair, NULL, 16);
	}
	return hopseal_span_of(bytes, len);
}

static void print_hex(struct hopseal_span bytes)
{
	printf(bytes.len == 0 ? " -" : " ");
	for (size_t i = 0; i < bytes.len; i++) {
		printf("%02x", bytes.data[i]);
	}
}

static void answer(char *line)
{
	const char *name = strtok(line, " \n");
	const struct command *command = NULL;
	static uint8_t buffer[MESSAGE_MAX];

	for (size_t i = 0; name != NULL && i < HOPSEAL_COUNT(commands); i++) {
		command = strcmp(name, commands[i].name) == 0 ? &commands[i] : command;
	}
	require(command != NULL, "unknown command");
	for (size_t i = 0; i < ARGUMENTS_MAX; i++) {
		arguments[i] = from_hex(strtok(NULL, " \n"));
	}
	memset(buffer, 0, sizeof(buffer));
	out = hopseal_writer_of(buffer, sizeof(buffer));
	result_count = 0;

	printf("%d", command->run());
	print_hex(hopseal_written(&out));
	for (size_t i = 0; i < result_count; i++) {
		print_hex(results[i]);
	}
	printf("\n");
	(void)fflush(stdout);
	for (size_t i = 0; i < ARGUMENTS_MAX; i++) {
		free((void *)arguments[i].data);
	}
}

int main(void)
{
	static char line[8192];

	while (fgets(line, sizeof(line), stdin) != NULL) {
		require(strchr(line, '\n') != NULL, "a request is too long");
		answer(line);
	}
	return 0;
}
