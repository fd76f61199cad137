/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The handshake with a gateway: EDHOC over CoAP (RFC 9528, appendix A), with the node as initiator.
 * It ends in an OSCORE context. Each step returns a reason, and any but HOPSEAL_REASON_NONE ends
 * it.
 */

#include "services/values/internal.h"

#include "common/cbor.h"
#include "energy/gate.h"
#include "keymgmt/edhoc_codec.h"

#define LABEL_MASTER_SECRET 0
#define LABEL_MASTER_SALT   1

#define LIFE HOPSEAL_SECONDS(16 * 3600)

/* Any router can ask for a handshake, or spoil one. So there are only so many. */
#define SPACING HOPSEAL_SECONDS(300)
#define BURST   (6 * SPACING)

#define FIRST_WAIT HOPSEAL_SECONDS(5)
#define DOUBLINGS  9
/* A leaf polls early for the answers to so many tries. */
#define HURRIED    3
#define TRIES_3    4
#define GATE_RETRY HOPSEAL_SECONDS(60)

static const uint8_t c_i[] = {0x00};

static void print(struct hopseal_values *values, const char *state, enum hopseal_reason reason)
{
	struct hopseal_encoder *out = hopseal_print_begin(values->device, "session");

	hopseal_encode_text(out, "state", state);
	if (reason != HOPSEAL_REASON_NONE) {
		hopseal_encode_text(out, "reason", hopseal_reason_name(reason));
	} else {
		hopseal_encode_uint(out, "serial", values->session.serial);
	}
	hopseal_print_end(values->device);
}

static enum hopseal_reason reason_for(int err)
{
	if (err == 0) {
		return HOPSEAL_REASON_NONE;
	}
	if (err == -EBADMSG || err == -EINVAL) {
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	}
	return err == -EACCES ? HOPSEAL_REASON_HANDSHAKE_UNPROVEN : HOPSEAL_REASON_CRYPTO_FAILED;
}

static void conclude(struct hopseal_values *values, enum hopseal_reason reason)
{
	struct hopseal_sealed_session *s = &values->session;

	if (reason != HOPSEAL_REASON_NONE) {
		hopseal_wipe(&s->handshake, sizeof(s->handshake));
		s->wanted_at = hopseal_values_after(values, hopseal_values_now(values),
						    FIRST_WAIT << s->failures);
		s->failures += s->failures < DOUBLINGS + 2;
		hopseal_node_count(values->node, reason);
		print(values, "failed", reason);
	}
	hopseal_values_wake(values);
}

static enum hopseal_reason begin_flight(struct hopseal_values *values,
					const struct hopseal_writer *w, int err,
					enum hopseal_gateway_step next)
{
	struct hopseal_gateway_handshake *h = &values->session.handshake;

	h->step = next;
	h->flight_len = (uint16_t)w->len;
	h->tries = 0;
	h->resend_at = 0;
	return hopseal_entropy(&values->node->env, h->token, sizeof(h->token))
		       ? reason_for(err)
		       : HOPSEAL_REASON_NO_ENTROPY;
}

static enum hopseal_reason write_1(struct hopseal_values *values,
				   const struct hopseal_curve_job *job)
{
	static const int32_t suite = HOPSEAL_EDHOC_SUITE;
	struct hopseal_gateway_handshake *h = &values->session.handshake;
	struct hopseal_writer w = hopseal_writer_of(h->flight, sizeof(h->flight));
	int err;

	memcpy(h->scalar, job->scalar, sizeof(h->scalar));
	hopseal_cbor_put_bool(&w, true);
	err = hopseal_edhoc_write_1(&h->edhoc, &w, &suite, 1, &job->point[1],
				    hopseal_span_of(c_i, sizeof(c_i)));
	return begin_flight(values, &w, err, HOPSEAL_SEAL_WAIT_2);
}

static enum hopseal_reason take_proof(struct hopseal_gateway_handshake *h,
				      const struct hopseal_edhoc_proof *proof)
{
	int err;

	if (proof->id != HOPSEAL_EDHOC_KCWT ||
	    !hopseal_credential_parse_gateway(proof->cred, &h->credential, &h->subject)) {
		return HOPSEAL_REASON_ROLE;
	}
	if (proof->c_r.len > sizeof(h->c_r)) {
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	}
	memcpy(h->c_r, proof->c_r.data, proof->c_r.len);
	h->c_r_len = (uint8_t)proof->c_r.len;
	memcpy(h->signature, proof->signature_or_mac.data, sizeof(h->signature));
	err = hopseal_edhoc_digest(&h->edhoc, proof, NULL, h->digest);
	return reason_for(err != 0 ? err : hopseal_edhoc_accept(&h->edhoc, proof, NULL));
}

static enum hopseal_reason read_2(struct hopseal_gateway_handshake *h,
				  const struct hopseal_curve_job *job)
{
	uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX];
	struct hopseal_edhoc_proof proof;
	enum hopseal_reason reason;
	int err = hopseal_edhoc_agree(&h->edhoc, &job->point[1], job->shared);

	hopseal_wipe(h->scalar, sizeof(h->scalar));
	if (err == 0) {
		err = hopseal_edhoc_read_proof(&h->edhoc, hopseal_span_of(h->flight, h->flight_len),
					       plaintext, &proof);
	}
	reason = err == 0 ? take_proof(h, &proof) : reason_for(err);
	hopseal_wipe(plaintext, sizeof(plaintext));
	h->step = HOPSEAL_SEAL_VERIFY_CREDENTIAL;
	return reason;
}

static struct hopseal_edhoc_proof own_proof(const struct hopseal_node *node,
					    uint8_t cred[HOPSEAL_CREDENTIAL_SIZE])
{
	return (struct hopseal_edhoc_proof){
		.id = HOPSEAL_EDHOC_KCWT,
		.cred = hopseal_credential_encode(
			&hopseal_keymgmt_identity(&node->keymgmt)->credential, &node->env.addr,
			cred),
	};
}

static enum hopseal_reason write_3(struct hopseal_values *values,
				   const struct hopseal_curve_job *job)
{
	struct hopseal_gateway_handshake *h = &values->session.handshake;
	struct hopseal_writer w = hopseal_writer_of(h->flight, sizeof(h->flight));
	uint8_t cred[HOPSEAL_CREDENTIAL_SIZE];
	struct hopseal_edhoc_proof proof = own_proof(values->node, cred);
	int err;

	proof.signature_or_mac = hopseal_span_of(job->signature, sizeof(job->signature));
	hopseal_put(&w, h->c_r, h->c_r_len);
	err = hopseal_edhoc_write_proof(&h->edhoc, &w, NULL, &proof, NULL);
	return begin_flight(values, &w, err, HOPSEAL_SEAL_WAIT_4);
}

/* Appendix A.1. */
static int derive(const struct hopseal_gateway_handshake *h, struct hopseal_oscore *oscore)
{
	const struct hopseal_span none = hopseal_span_of(NULL, 0);
	struct hopseal_reader c_r = hopseal_reader_of(hopseal_span_of(h->c_r, h->c_r_len));
	struct {
		uint8_t prk_out[HOPSEAL_HASH_SIZE];
		uint8_t secret[HOPSEAL_OSCORE_SECRET_SIZE];
		uint8_t salt[HOPSEAL_OSCORE_SALT_SIZE];
	} keys;
	const struct hopseal_oscore_inputs inputs = {
		.master_secret = {keys.secret, sizeof(keys.secret)},
		.master_salt = {keys.salt, sizeof(keys.salt)},
		.sender_id = hopseal_edhoc_get_identifier(&c_r),
		.recipient_id = {c_i, sizeof(c_i)},
	};
	int err = hopseal_edhoc_prk_out(&h->edhoc, keys.prk_out);

	if (err == 0) {
		err = hopseal_edhoc_exporter(keys.prk_out, LABEL_MASTER_SECRET, none, keys.secret,
					     sizeof(keys.secret));
	}
	if (err == 0) {
		err = hopseal_edhoc_exporter(keys.prk_out, LABEL_MASTER_SALT, none, keys.salt,
					     sizeof(keys.salt));
	}
	if (err == 0) {
		err = hopseal_oscore_derive(oscore, &inputs);
	}
	hopseal_wipe(&keys, sizeof(keys));
	return err;
}

static enum hopseal_reason install(struct hopseal_values *values)
{
	struct hopseal_sealed_session *s = &values->session;
	int err;

	/* A newer list may have come while the signatures were being checked. */
	if (hopseal_list_names(&values->node->keymgmt, s->handshake.credential.claims.serial)) {
		return HOPSEAL_REASON_CREDENTIAL_REVOKED;
	}
	err = derive(&s->handshake, &s->oscore);
	s->up = err == 0;
	if (err != 0) {
		return reason_for(err);
	}
	s->serial = s->handshake.credential.claims.serial;
	hopseal_wipe(&s->handshake, sizeof(s->handshake));
	s->has_been_up = true;
	s->up_at = hopseal_values_now(values);
	s->wanted_at = hopseal_values_after(values, s->up_at, LIFE);
	s->failures = 0;
	hopseal_table_count_dropped(values);
	hopseal_reports_restart(values);
	print(values, "up", HOPSEAL_REASON_NONE);
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason advance(struct hopseal_values *values,
				   const struct hopseal_curve_job *job)
{
	struct hopseal_gateway_handshake *h = &values->session.handshake;

	if (job->result == -EBADMSG) {
		return h->step == HOPSEAL_SEAL_VERIFY_CREDENTIAL
			       ? HOPSEAL_REASON_CREDENTIAL_FOREIGN
			       : HOPSEAL_REASON_HANDSHAKE_UNPROVEN;
	}
	if (job->result != 0) {
		return reason_for(job->result);
	}
	switch (h->step) {
	case HOPSEAL_SEAL_EPHEMERAL:
		return write_1(values, job);
	case HOPSEAL_SEAL_ECDH:
		return read_2(h, job);
	case HOPSEAL_SEAL_VERIFY_CREDENTIAL:
		h->step = HOPSEAL_SEAL_VERIFY_SIGNATURE;
		return HOPSEAL_REASON_NONE;
	case HOPSEAL_SEAL_VERIFY_SIGNATURE:
		h->step = HOPSEAL_SEAL_SIGN;
		return HOPSEAL_REASON_NONE;
	default:
		return write_3(values, job);
	}
}

static void take_result(void *ctx, const struct hopseal_curve_job *job, uint32_t cost_us)
{
	conclude(ctx, advance(ctx, job));
}

static enum hopseal_reason make_job(struct hopseal_values *values, struct hopseal_curve_job *job)
{
	struct hopseal_node *node = values->node;
	const struct hopseal_identity *identity = hopseal_keymgmt_identity(&node->keymgmt);
	const struct hopseal_gateway_handshake *h = &values->session.handshake;
	uint8_t cred[HOPSEAL_CREDENTIAL_SIZE];
	struct hopseal_edhoc_proof proof;

	switch (h->step) {
	case HOPSEAL_SEAL_EPHEMERAL:
		job->op = HOPSEAL_CURVE_PUBLIC_KEY;
		return hopseal_entropy(&node->env, job->scalar, sizeof(job->scalar))
			       ? HOPSEAL_REASON_NONE
			       : HOPSEAL_REASON_NO_ENTROPY;
	case HOPSEAL_SEAL_ECDH:
		job->op = HOPSEAL_CURVE_ECDH;
		memcpy(job->scalar, h->scalar, sizeof(job->scalar));
		job->point[0] = HOPSEAL_POINT_EVEN;
		return reason_for(hopseal_edhoc_read_g_y(hopseal_span_of(h->flight, h->flight_len),
							 &job->point[1]));
	case HOPSEAL_SEAL_VERIFY_CREDENTIAL:
		job->op = HOPSEAL_CURVE_VERIFY;
		memcpy(job->point, identity->authority, sizeof(job->point));
		memcpy(job->signature, h->credential.signature, sizeof(job->signature));
		return reason_for(
			hopseal_credential_digest(&h->credential, &h->subject, job->digest));
	case HOPSEAL_SEAL_VERIFY_SIGNATURE:
		job->op = HOPSEAL_CURVE_VERIFY;
		memcpy(job->point, h->credential.claims.public_key, HOPSEAL_POINT_SIZE);
		memcpy(job->signature, h->signature, sizeof(job->signature));
		memcpy(job->digest, h->digest, sizeof(job->digest));
		return hopseal_list_names(&node->keymgmt, h->credential.claims.serial)
			       ? HOPSEAL_REASON_CREDENTIAL_REVOKED
			       : HOPSEAL_REASON_NONE;
	default:
		job->op = HOPSEAL_CURVE_SIGN;
		if (!hopseal_entropy(&node->env, job->random, sizeof(job->random))) {
			return HOPSEAL_REASON_NO_ENTROPY;
		}
		memcpy(job->scalar, identity->private_key, sizeof(job->scalar));
		proof = own_proof(node, cred);
		return reason_for(hopseal_edhoc_digest(&h->edhoc, &proof, NULL, job->digest));
	}
}

static bool is_waiting(const struct hopseal_gateway_handshake *h)
{
	return h->step == HOPSEAL_SEAL_WAIT_2 || h->step == HOPSEAL_SEAL_WAIT_4;
}

void hopseal_sealed_start_job(void *ctx, struct hopseal_jobs *jobs)
{
	static const struct hopseal_job_owner owner = {.done = take_result, .for_keys = true};
	struct hopseal_values *values = ctx;
	enum hopseal_reason reason;

	if (values->session.handshake.step == HOPSEAL_SEAL_IDLE ||
	    is_waiting(&values->session.handshake)) {
		return;
	}
	reason = make_job(values, &jobs->job);
	if (reason == HOPSEAL_REASON_NONE) {
		hopseal_jobs_start(jobs, &owner, values);
	} else {
		hopseal_wipe(&jobs->job, sizeof(jobs->job));
		conclude(values, reason);
	}
}

enum hopseal_reason hopseal_sealed_take(struct hopseal_values *values,
					const struct hopseal_coap *response)
{
	struct hopseal_gateway_handshake *h = &values->session.handshake;
	int err;

	if (!is_waiting(h) || response->code != HOPSEAL_COAP_CHANGED ||
	    response->payload.len == 0 || response->token.len != sizeof(h->token) ||
	    !hopseal_secret_equal(response->token.data, h->token, sizeof(h->token))) {
		return HOPSEAL_REASON_HANDSHAKE_UNEXPECTED;
	}
	if (h->step == HOPSEAL_SEAL_WAIT_2) {
		memcpy(h->flight, response->payload.data, response->payload.len);
		h->flight_len = (uint16_t)response->payload.len;
		h->step = HOPSEAL_SEAL_ECDH;
		hopseal_service_wake(values->node);
		return HOPSEAL_REASON_NONE;
	}
	/* A forged message_4 costs nothing, and the real one may yet come. */
	err = hopseal_edhoc_read_4(&h->edhoc, response->payload);
	if (err == 0) {
		conclude(values, install(values));
	}
	return reason_for(err);
}

static void send_flight(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_gateway_handshake *h = &values->session.handshake;
	uint8_t buffer[HOPSEAL_SEALED_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	bool hurries = h->tries < HURRIED || h->step == HOPSEAL_SEAL_WAIT_4;
	uint16_t last = 0;

	hopseal_coap_put_header(&w, HOPSEAL_COAP_POST, values->message_id++,
				hopseal_span_of(h->token, sizeof(h->token)));
	hopseal_coap_put_option(&w, &last, HOPSEAL_COAP_URI_PATH, HOPSEAL_COAP_TEXT(".well-known"));
	hopseal_coap_put_option(&w, &last, HOPSEAL_COAP_URI_PATH, HOPSEAL_COAP_TEXT("edhoc"));
	hopseal_coap_put_marker(&w);
	hopseal_put(&w, h->flight, h->flight_len);
	h->sent_at = now;
	h->resend_at = hopseal_values_after(values, now,
					    (FIRST_WAIT << h->tries) + hopseal_values_lag(values));
	h->tries += h->tries < DOUBLINGS;
	/* One that finds no room goes again like one that was lost. */
	if (hopseal_values_send(values, &w) == 0 && hurries) {
		hopseal_service_expect(values->node, true);
	}
}

static uint64_t begin(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_sealed_session *s = &values->session;
	uint64_t at =
		HOPSEAL_MAX(s->wanted_at, s->full_at - HOPSEAL_MIN(s->full_at, BURST - SPACING));

	if (now < at) {
		return at;
	}
	if (!hopseal_gate_allows(&values->node->env, HOPSEAL_WORK_HANDSHAKE)) {
		return now + GATE_RETRY;
	}
	s->full_at = HOPSEAL_MAX(s->full_at, now) + SPACING;
	s->handshake.step = HOPSEAL_SEAL_EPHEMERAL;
	s->handshake.edhoc.method = HOPSEAL_EDHOC_SIGNATURES;
	hopseal_service_wake(values->node);
	return HOPSEAL_NEVER;
}

uint64_t hopseal_sealed_poll(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_gateway_handshake *h = &values->session.handshake;

	if (hopseal_prefix(&values->node->env) == NULL || !hopseal_values_has_way(values)) {
		return HOPSEAL_NEVER;
	}
	if (h->step == HOPSEAL_SEAL_WAIT_4 && h->tries == TRIES_3 && now >= h->resend_at) {
		conclude(values, HOPSEAL_REASON_HANDSHAKE_TIMEOUT);
	}
	if (h->step == HOPSEAL_SEAL_IDLE) {
		return begin(values, now);
	}
	if (!is_waiting(h)) {
		return HOPSEAL_NEVER;
	}
	/* While our queue is not empty, the last try may not even have left. */
	if (now >= h->resend_at && h->tries > 0 && hopseal_mesh_queued(&values->node->mesh) > 0) {
		h->resend_at = now + FIRST_WAIT;
	}
	if (now >= h->resend_at) {
		send_flight(values, now);
	}
	return h->resend_at;
}

void hopseal_sealed_hint(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_sealed_session *s = &values->session;
	struct hopseal_gateway_handshake *h = &s->handshake;

	/* A hint may have crossed the handshake that it asks for. */
	if (h->step == HOPSEAL_SEAL_IDLE && !(s->up && now < s->up_at + FIRST_WAIT)) {
		s->wanted_at = now;
	} else if (h->step == HOPSEAL_SEAL_WAIT_2 && now >= h->sent_at + FIRST_WAIT &&
		   now + BURST >= s->full_at + SPACING) {
		s->full_at = HOPSEAL_MAX(s->full_at, now) + SPACING;
		h->tries = 0;
		h->resend_at = now;
	}
}

void hopseal_sealed_check_revocation(struct hopseal_values *values)
{
	struct hopseal_sealed_session *s = &values->session;

	if (s->up && hopseal_list_names(&values->node->keymgmt, s->serial)) {
		hopseal_wipe(&s->oscore, sizeof(s->oscore));
		s->up = false;
		s->wanted_at = hopseal_values_after(values, hopseal_values_now(values), SPACING);
		print(values, "down", HOPSEAL_REASON_CREDENTIAL_REVOKED);
	}
}

void hopseal_sealed_check_charter(struct hopseal_values *values, uint32_t version)
{
	struct hopseal_sealed_session *s = &values->session;
	bool has_been_up = s->has_been_up;
	bool was_up = s->up;

	if (hopseal_same_authority(version, s->charter)) {
		return;
	}
	hopseal_wipe(s, sizeof(*s));
	s->has_been_up = has_been_up;
	s->charter = version;
	s->wanted_at = hopseal_values_after(values, hopseal_values_now(values), FIRST_WAIT);
	if (was_up) {
		print(values, "down", HOPSEAL_REASON_CREDENTIAL_FOREIGN);
	}
}
