/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The steps of one handshake, in the order of the protocol. Each returns a reason, and any but
 * HOPSEAL_REASON_NONE ends the session.
 *
 *   initiator: EPHEMERAL, WAIT_2, ECDH, VERIFY_CREDENTIAL, VERIFY_SIGNATURE, SIGN, WAIT_4
 *   responder: EPHEMERAL, ECDH, SIGN, WAIT_3, VERIFY_CREDENTIAL, VERIFY_SIGNATURE, DONE
 */

#include "keymgmt/internal.h"

#include <errno.h>

/* The datagram's header names the exchange, so EDHOC's own identifiers are constants. */
static const uint8_t c_i[] = {0x00};
static const uint8_t c_r[] = {0x01};

/* Our side's proof, with the bytes that it points to. */
struct own_proof {
	struct hopseal_edhoc_proof fields;
	uint8_t kid[HOPSEAL_SERIAL_SIZE];
	uint8_t cred[HOPSEAL_CREDENTIAL_SIZE];
};

static enum hopseal_reason reason_for(int err)
{
	switch (err) {
	case 0:
		return HOPSEAL_REASON_NONE;
	case -EBADMSG:
	case -EINVAL:
		return HOPSEAL_REASON_HANDSHAKE_MALFORMED;
	case -EACCES:
		return HOPSEAL_REASON_HANDSHAKE_UNPROVEN;
	default:
		return HOPSEAL_REASON_CRYPTO_FAILED;
	}
}

static void conclude(struct hopseal_keymgmt *km, struct hopseal_session *s,
		     enum hopseal_reason reason)
{
	if (reason != HOPSEAL_REASON_NONE && s->step != HOPSEAL_STEP_FREE) {
		hopseal_session_fail(km, s, reason);
	}
}

/* The verified claims that we hold for the peer, or NULL. */
static const struct hopseal_claims *held_claims(const struct hopseal_keymgmt *km,
						const struct hopseal_session *s)
{
	int link = hopseal_linksec_find(km->linksec, &s->exchange.peer);

	return link == HOPSEAL_NO_LINK ? NULL : &km->links[link].claims;
}

/* The peer must have a link. */
static bool is_held_by_former(const struct hopseal_keymgmt *km, const struct hopseal_session *s)
{
	return km->links[hopseal_linksec_find(km->linksec, &s->exchange.peer)].by_former;
}

static struct hopseal_writer begin_flight(struct hopseal_keymgmt *km, struct hopseal_session *s,
					  enum hopseal_handshake_type type)
{
	struct hopseal_writer w = hopseal_writer_of(s->out.bytes, sizeof(s->out.bytes));
	const struct hopseal_claims *held = held_claims(km, s);

	s->out.type = (uint8_t)type;
	if (type == HOPSEAL_MESSAGE_1 || type == HOPSEAL_MESSAGE_2) {
		/* A peer that may have a new credential is to show it. */
		hopseal_put_be(&w, held == NULL || is_held_by_former(km, s) ? 0 : held->serial,
			       HOPSEAL_SERIAL_SIZE);
	}
	return w;
}

static enum hopseal_reason send_flight(struct hopseal_keymgmt *km, struct hopseal_session *s,
				       const struct hopseal_writer *w, int err,
				       enum hopseal_step next)
{
	s->out.len = (uint16_t)w->len;
	s->step = next;
	s->resends = 0;
	s->flight_at = km->env->now;
	hopseal_session_send(km, s);
	return reason_for(err);
}

/* The message in s->in, without what comes before EDHOC's bytes. */
static struct hopseal_span received(struct hopseal_session *s)
{
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(s->in.bytes, s->in.len));

	if (s->in.type == HOPSEAL_MESSAGE_2) {
		s->peer_holds = hopseal_get_be(&r, HOPSEAL_SERIAL_SIZE);
	}
	return hopseal_take_rest(&r);
}

/*
 * If two handshakes with one peer got this far, each side could end on a different key. Both pass
 * this point on the node with the lower address, which lets only the first go on.
 */
static void commit(struct hopseal_keymgmt *km, const struct hopseal_session *s)
{
	if (memcmp(km->env->addr.bytes, s->exchange.peer.bytes, sizeof(km->env->addr.bytes)) < 0) {
		hopseal_session_end_all(km, &s->exchange.peer, s, false);
	}
}

static enum hopseal_reason install(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	/* The initiator's session ends when its key comes into use. */
	const struct hopseal_addr peer = s->exchange.peer;
	uint32_t cost_us = s->cost_us;
	bool initiator = s->initiator;
	enum hopseal_reason reason;
	int link;

	/* A newer list may have come while the signatures were being checked. */
	if (hopseal_list_names(km, s->credential.claims.serial)) {
		return HOPSEAL_REASON_CREDENTIAL_REVOKED;
	}
	if (s->issuer != 0 && !hopseal_keymgmt_is_open(km)) {
		return HOPSEAL_REASON_CREDENTIAL_FOREIGN;
	}
	reason = hopseal_links_install(km, s);
	link = hopseal_linksec_find(km->linksec, &peer);
	if (link != HOPSEAL_NO_LINK) {
		hopseal_guard_refund(km, link, initiator, cost_us);
	}
	return reason;
}

void hopseal_handshake_take_ephemeral(struct hopseal_keymgmt *km, struct hopseal_session *s,
				      const struct hopseal_ephemeral *ephemeral)
{
	static const uint8_t no_cookie[HOPSEAL_COOKIE_SIZE];
	static const int32_t suite = HOPSEAL_EDHOC_SUITE;
	struct hopseal_writer w;
	int err;

	s->ephemeral = *ephemeral;
	if (!s->initiator) {
		s->step = HOPSEAL_STEP_ECDH;
		return;
	}
	w = begin_flight(km, s, HOPSEAL_MESSAGE_1);
	hopseal_put(&w, no_cookie, sizeof(no_cookie));
	err = hopseal_edhoc_write_1(&s->edhoc, &w, &suite, 1, s->ephemeral.x,
				    hopseal_span_of(c_i, sizeof(c_i)));
	conclude(km, s, send_flight(km, s, &w, err, HOPSEAL_STEP_WAIT_2));
}

/* Sets the session's credential from a proof, and its step to what must be verified first. */
static enum hopseal_reason look_up(struct hopseal_keymgmt *km, struct hopseal_session *s,
				   const struct hopseal_edhoc_proof *proof)
{
	const struct hopseal_claims *held = held_claims(km, s);
	struct hopseal_reader kid = hopseal_reader_of(proof->kid);
	struct hopseal_addr subject;

	if (proof->id == HOPSEAL_EDHOC_KID) {
		uint32_t serial = hopseal_get_be(&kid, HOPSEAL_SERIAL_SIZE);

		if (held == NULL || !hopseal_reader_done(&kid) || serial != held->serial) {
			return HOPSEAL_REASON_CREDENTIAL_UNKNOWN;
		}
		s->credential.claims = *held;
		s->issuer = is_held_by_former(km, s);
		s->step = HOPSEAL_STEP_VERIFY_SIGNATURE;
	} else {
		if (proof->id != HOPSEAL_EDHOC_KCWT ||
		    !hopseal_credential_parse(proof->cred, &s->credential, &subject)) {
			return HOPSEAL_REASON_CREDENTIAL_DAMAGED;
		}
		if (!hopseal_addr_equal(&subject, &s->exchange.peer)) {
			return HOPSEAL_REASON_CREDENTIAL_ADDRESS;
		}
		s->issuer = 0;
		s->step = HOPSEAL_STEP_VERIFY_CREDENTIAL;
	}
	/* Inside a link the peer cannot change who it is. */
	if (s->exchange.secured && (held == NULL || held->serial != s->credential.claims.serial)) {
		return HOPSEAL_REASON_CREDENTIAL_UNKNOWN;
	}
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason read_proof(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	uint8_t plaintext[HOPSEAL_EDHOC_PLAINTEXT_MAX];
	uint8_t claims[HOPSEAL_CLAIMS_SIZE];
	struct hopseal_edhoc_proof proof;
	enum hopseal_reason reason =
		reason_for(hopseal_edhoc_read_proof(&s->edhoc, received(s), plaintext, &proof));

	if (reason == HOPSEAL_REASON_NONE) {
		reason = look_up(km, s, &proof);
	}
	if (reason == HOPSEAL_REASON_NONE) {
		if (proof.id == HOPSEAL_EDHOC_KID) {
			proof.cred = hopseal_claims_encode(&s->credential.claims, &s->exchange.peer,
							   claims);
		}
		memcpy(s->signature, proof.signature_or_mac.data, sizeof(s->signature));
		reason = reason_for(hopseal_edhoc_digest(&s->edhoc, &proof, NULL, s->digest));
	}
	if (reason == HOPSEAL_REASON_NONE) {
		reason = reason_for(hopseal_edhoc_accept(&s->edhoc, &proof, NULL));
	}
	hopseal_wipe(plaintext, sizeof(plaintext));
	return reason;
}

void hopseal_handshake_take_message(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	enum hopseal_reason reason;

	if (s->step == HOPSEAL_STEP_WAIT_2) {
		s->step = HOPSEAL_STEP_ECDH;
		reason = reason_for(hopseal_edhoc_read_g_y(received(s), s->peer_x));
	} else if (s->step == HOPSEAL_STEP_WAIT_3) {
		reason = read_proof(km, s);
	} else {
		reason = reason_for(hopseal_edhoc_read_4(&s->edhoc, received(s)));
		if (reason == HOPSEAL_REASON_NONE) {
			reason = install(km, s);
		}
	}
	conclude(km, s, reason);
}

/* A reference stands for the claims alone, so that nobody has to keep a peer's signature. */
static void make_own_proof(const struct hopseal_keymgmt *km, const struct hopseal_session *s,
			   struct own_proof *proof)
{
	const struct hopseal_credential *ours = &km->identity.credential;
	struct hopseal_writer kid = hopseal_writer_of(proof->kid, sizeof(proof->kid));
	bool by_reference = s->peer_holds == ours->claims.serial;

	hopseal_put_be(&kid, ours->claims.serial, HOPSEAL_SERIAL_SIZE);
	proof->fields = (struct hopseal_edhoc_proof){
		.c_r = hopseal_span_of(c_r, s->initiator ? 0 : sizeof(c_r)),
		.id = by_reference ? HOPSEAL_EDHOC_KID : HOPSEAL_EDHOC_KCWT,
		.kid = hopseal_written(&kid),
		.cred = by_reference
				? hopseal_claims_encode(&ours->claims, &km->env->addr, proof->cred)
				: hopseal_credential_encode(ours, &km->env->addr, proof->cred),
	};
}

enum hopseal_reason hopseal_handshake_make_job(struct hopseal_keymgmt *km,
					       const struct hopseal_session *s,
					       struct hopseal_curve_job *job)
{
	const uint8_t *issuer = hopseal_keymgmt_issuer(km, s->issuer);
	struct own_proof proof;

	switch (s->step) {
	case HOPSEAL_STEP_ECDH:
		job->op = HOPSEAL_CURVE_ECDH;
		memcpy(job->scalar, s->ephemeral.scalar, sizeof(job->scalar));
		/* Either y will do: only x enters the shared secret. */
		job->point[0] = HOPSEAL_POINT_EVEN;
		memcpy(&job->point[1], s->peer_x, sizeof(s->peer_x));
		return HOPSEAL_REASON_NONE;
	case HOPSEAL_STEP_VERIFY_CREDENTIAL:
		if (issuer == NULL) {
			return HOPSEAL_REASON_CREDENTIAL_FOREIGN;
		}
		job->op = HOPSEAL_CURVE_VERIFY;
		memcpy(job->point, issuer, hopseal_point_size(issuer));
		memcpy(job->signature, s->credential.signature, sizeof(job->signature));
		return reason_for(
			hopseal_credential_digest(&s->credential, &s->exchange.peer, job->digest));
	case HOPSEAL_STEP_VERIFY_SIGNATURE:
		job->op = HOPSEAL_CURVE_VERIFY;
		memcpy(job->point, s->credential.claims.public_key, HOPSEAL_POINT_SIZE);
		memcpy(job->signature, s->signature, sizeof(job->signature));
		memcpy(job->digest, s->digest, sizeof(job->digest));
		return hopseal_list_names(km, s->credential.claims.serial)
			       ? HOPSEAL_REASON_CREDENTIAL_REVOKED
			       : HOPSEAL_REASON_NONE;
	default:
		job->op = HOPSEAL_CURVE_SIGN;
		if (!hopseal_entropy(km->env, job->random, sizeof(job->random))) {
			return HOPSEAL_REASON_NO_ENTROPY;
		}
		memcpy(job->scalar, km->identity.private_key, sizeof(job->scalar));
		make_own_proof(km, s, &proof);
		return reason_for(
			hopseal_edhoc_digest(&s->edhoc, &proof.fields, NULL, job->digest));
	}
}

static enum hopseal_reason take_secret(struct hopseal_keymgmt *km, struct hopseal_session *s,
				       const uint8_t *g_xy)
{
	int err = hopseal_edhoc_agree(&s->edhoc, s->initiator ? s->peer_x : s->ephemeral.x, g_xy);

	hopseal_wipe(s->ephemeral.scalar, sizeof(s->ephemeral.scalar));
	s->step = HOPSEAL_STEP_SIGN;
	return err == 0 && s->initiator ? read_proof(km, s) : reason_for(err);
}

static enum hopseal_reason send_proof(struct hopseal_keymgmt *km, struct hopseal_session *s,
				      const uint8_t *signature)
{
	struct hopseal_writer w =
		begin_flight(km, s, s->initiator ? HOPSEAL_MESSAGE_3 : HOPSEAL_MESSAGE_2);
	struct own_proof proof;
	int err;

	make_own_proof(km, s, &proof);
	proof.fields.signature_or_mac = hopseal_span_of(signature, HOPSEAL_SIGNATURE_SIZE);
	err = hopseal_edhoc_write_proof(&s->edhoc, &w, s->ephemeral.x, &proof.fields, NULL);
	if (s->initiator) {
		commit(km, s);
	}
	return send_flight(km, s, &w, err,
			   s->initiator ? HOPSEAL_STEP_WAIT_4 : HOPSEAL_STEP_WAIT_3);
}

static enum hopseal_reason peer_is_proven(struct hopseal_keymgmt *km, struct hopseal_session *s)
{
	enum hopseal_reason reason;
	struct hopseal_writer w;
	int err;

	if (s->initiator) {
		s->step = HOPSEAL_STEP_SIGN;
		return HOPSEAL_REASON_NONE;
	}
	reason = install(km, s);
	if (reason != HOPSEAL_REASON_NONE) {
		return reason;
	}
	commit(km, s);
	w = begin_flight(km, s, HOPSEAL_MESSAGE_4);
	err = hopseal_edhoc_write_4(&s->edhoc, &w);
	hopseal_wipe(&s->edhoc, sizeof(s->edhoc));
	return send_flight(km, s, &w, err, HOPSEAL_STEP_DONE);
}

static enum hopseal_reason advance(struct hopseal_keymgmt *km, struct hopseal_session *s,
				   const struct hopseal_curve_job *job)
{
	if (job->result == -EBADMSG && s->step == HOPSEAL_STEP_VERIFY_CREDENTIAL &&
	    hopseal_keymgmt_issuer(km, s->issuer + 1U) != NULL) {
		s->issuer++;
		return HOPSEAL_REASON_NONE;
	}
	if (job->result == -EBADMSG) {
		return s->step == HOPSEAL_STEP_VERIFY_CREDENTIAL
			       ? HOPSEAL_REASON_CREDENTIAL_FOREIGN
			       : HOPSEAL_REASON_HANDSHAKE_UNPROVEN;
	}
	if (job->result != 0) {
		return reason_for(job->result);
	}
	switch (s->step) {
	case HOPSEAL_STEP_ECDH:
		return take_secret(km, s, job->shared);
	case HOPSEAL_STEP_VERIFY_CREDENTIAL:
		s->step = HOPSEAL_STEP_VERIFY_SIGNATURE;
		return HOPSEAL_REASON_NONE;
	case HOPSEAL_STEP_VERIFY_SIGNATURE:
		return peer_is_proven(km, s);
	default:
		return send_proof(km, s, job->signature);
	}
}

void hopseal_handshake_take_result(struct hopseal_keymgmt *km, struct hopseal_session *s,
				   const struct hopseal_curve_job *job)
{
	conclude(km, s, advance(km, s, job));
}
