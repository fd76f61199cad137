/* SPDX-License-Identifier: Apache-2.0 */

/*
 * An application's values, and the session that carries them to a gateway. docs/sealed.md describes
 * the messages.
 */

#ifndef HOPSEAL_SERVICES_VALUES_VALUES_H_
#define HOPSEAL_SERVICES_VALUES_VALUES_H_

#include <hopseal/readings.h>
#include <hopseal/values.h>

#include "keymgmt/credential.h"
#include "keymgmt/edhoc.h"
#include "mgmt/commands.h"
#include "mgmt/json.h"
#include "mgmt/line_reader.h"
#include "services/values/oscore.h"
#include "services/values/samples.h"

/* The longest datagram from the gateway, which is EDHOC's message_2. */
#define HOPSEAL_SEALED_MAX      288
/* The most of an answer that one response holds. */
#define HOPSEAL_SEALED_PAGE     288
#define HOPSEAL_TABLE_NAME_SIZE 8

struct hopseal_value_entry {
	const struct hopseal_value *value;
	void *state;
	struct hopseal_schedule schedule;
	bool scheduled;
	bool sampled;
	/* The latest sample, and the latest that was kept. */
	int32_t latest;
	int32_t kept;
};

struct hopseal_value_table {
	struct hopseal_value_entry entries[CONFIG_HOPSEAL_VALUES_MAX];
	uint8_t count;
	/* A hash of all that is declared, by which a gateway knows that it has the description. */
	uint8_t name[HOPSEAL_TABLE_NAME_SIZE];
	bool has_reads;
	/* Samples that were dropped before any gateway was known, and are not counted yet. */
	uint32_t dropped;
};

/* In the order of the protocol. */
enum hopseal_gateway_step {
	HOPSEAL_SEAL_IDLE,
	HOPSEAL_SEAL_EPHEMERAL,
	HOPSEAL_SEAL_WAIT_2,
	HOPSEAL_SEAL_ECDH,
	HOPSEAL_SEAL_VERIFY_CREDENTIAL,
	HOPSEAL_SEAL_VERIFY_SIGNATURE,
	HOPSEAL_SEAL_SIGN,
	HOPSEAL_SEAL_WAIT_4,
};

/* All that is wiped when a handshake ends. */
struct hopseal_gateway_handshake {
	enum hopseal_gateway_step step;
	struct hopseal_edhoc edhoc;
	uint8_t scalar[HOPSEAL_SCALAR_SIZE];
	struct hopseal_credential credential;
	struct hopseal_addr subject;
	uint8_t signature[HOPSEAL_SIGNATURE_SIZE];
	uint8_t digest[HOPSEAL_HASH_SIZE];
	/* C_R as encoded. */
	uint8_t c_r[1 + HOPSEAL_OSCORE_ID_MAX];
	uint8_t c_r_len;
	/* The payload of our request, or message_2. */
	uint8_t flight[HOPSEAL_SEALED_MAX];
	uint16_t flight_len;
	uint8_t token[4];
	uint8_t tries;
	uint64_t sent_at;
	uint64_t resend_at;
};

/* A new handshake leaves the live keys alone until the gateway has proved itself. */
struct hopseal_sealed_session {
	bool up;
	bool has_been_up;
	struct hopseal_oscore oscore;
	uint32_t serial;
	/* The charter's version, when we last looked at who the authority is. */
	uint32_t charter;
	uint64_t up_at;
	/* When the next handshake is wanted, and the bucket that limits them. */
	uint64_t wanted_at;
	uint64_t full_at;
	uint8_t failures;
	struct hopseal_gateway_handshake handshake;
};

/* All that starts afresh with each session. A question is a request that wants an answer. */
struct hopseal_reporting {
	/* The gateway has answered a greeting that said this. */
	bool greeted;
	uint8_t told_count;
	uint32_t told_poll_ms;
	/* Of the open question: how often it has been put, and the number of its first request. */
	uint8_t tries;
	uint64_t question;
	uint64_t retry_at;
	/* One more than the number of the newest request that was answered. */
	uint64_t answered;
	/* From when a report carries a question, and when one goes by itself. */
	uint64_t ask_from;
	uint64_t ask_by;
	uint8_t since_question;
	/* Samples from this number on are new. Any unsent one before it is backlog. */
	uint32_t fresh;
	bool has_backlog;
	uint32_t pace_ms;
	uint64_t backlog_at;
};

/* The last command, whose response goes again if the command does. */
struct hopseal_orders {
	bool any;
	uint32_t id;
	uint64_t expires_at;
	uint8_t response[2 + HOPSEAL_SEALED_PAGE];
	uint16_t response_len;
};

/* A console command that the gateway runs, and a setting that it has yet to confirm. */
struct hopseal_remote {
	struct hopseal_line_reader command;
	struct hopseal_call call;
	struct hopseal_json answers;
	char answer_text[HOPSEAL_JSON_MIN_SIZE];
	bool answer_cut;
	/* How much of the oldest line has gone. */
	size_t offset;
	uint64_t reboot_at;
	enum hopseal_setting setting;
	int32_t before;
	int32_t tried;
	uint64_t undo_at;
};

/* A path at which another service answers the gateway's POST. */
struct hopseal_resource {
	char path;
	/* Returns 0 or a negative errno, which replaces what it wrote. */
	int (*answer)(void *ctx, struct hopseal_reader *request, struct hopseal_writer *w);
	void *ctx;
	const struct hopseal_resource *next;
};

struct hopseal_values {
	struct hopseal_device *device;
	struct hopseal_node *node;
	struct hopseal_value_table table;
	struct hopseal_samples samples;
	/* New samples wait until then for others that are taken with them. */
	uint64_t gather_until;
	struct hopseal_sealed_session session;
	struct hopseal_reporting reporting;
	struct hopseal_orders orders;
	struct hopseal_remote remote;
	const struct hopseal_resource *resources;
	struct hopseal_resource census;
	/* When the next poll has work, or 0 after any news. */
	uint64_t due;
	uint16_t message_id;
	/* A datagram waits here for the poll, so the receiving thread needs no stack for it. */
	uint16_t inbox_len;
	uint8_t inbox[HOPSEAL_SEALED_MAX];
};

extern const struct hopseal_component hopseal_values_component;

/* Takes the samples that are due, with the node unlocked. Returns when to call it again. */
uint64_t hopseal_values_sample(struct hopseal_values *values, uint64_t now);

/* The rest is for other services, which call it with the node locked. */

static inline void hopseal_values_serve(struct hopseal_values *values,
					struct hopseal_resource *resource)
{
	resource->next = values->resources;
	values->resources = resource;
}

/* Whether a gateway has answered in this session. */
static inline bool hopseal_values_have_reached(const struct hopseal_values *values)
{
	return values->session.up && values->reporting.greeted;
}

/* Whether a restart would lose no sample. */
static inline bool hopseal_values_are_stored(const struct hopseal_values *values)
{
	return values->samples.oldest == values->samples.next;
}

/* Whether the gateway answers, and no backlog waits for it. */
bool hopseal_values_keep_up(const struct hopseal_values *values);

/* Asks the gateway soon which samples it has stored, if any is in doubt. */
void hopseal_values_flush(struct hopseal_values *values);

#endif /* HOPSEAL_SERVICES_VALUES_VALUES_H_ */
