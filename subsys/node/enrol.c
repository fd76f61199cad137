/* SPDX-License-Identifier: Apache-2.0 */

/* A node that is not running has no use for its key and its curve job, so enrolment borrows them.
 */

#include <hopseal/enrol.h>

#include <errno.h>

#include "common/cbor.h"
#include "keymgmt/cose.h"
#include "node/internal.h"

#define FORMAT      1
#define GRANT_ITEMS 6
#define LIST_FORMAT 1
#define LIST_ITEMS  3

/* The private key and its head. */
#define RECORD_EXTRA (2 + HOPSEAL_SCALAR_SIZE)

static int check_blank(struct hopseal_node *node)
{
	uint8_t byte;
	int len;

	if (node->env.port == NULL) {
		return -EIO;
	}
	/* A node that has run may still have a curve job in progress. */
	if (node->keymgmt.env != NULL) {
		return -EEXIST;
	}
	len = node->env.port->load(node->env.ctx, HOPSEAL_RECORD_IDENTITY, &byte, sizeof(byte));
	if (len == 0 || len == -ENOENT) {
		return 0;
	}
	return len > 0 || len == -EMSGSIZE ? -EEXIST : -EIO;
}

static int erase(struct hopseal_node *node, enum hopseal_record record)
{
	static const uint8_t nothing[1];

	return node->env.port->save(node->env.ctx, record, nothing, 0);
}

static int erase_all_but_identity(struct hopseal_node *node)
{
	int err = erase(node, HOPSEAL_RECORD_SETTINGS);

	if (err == 0 && HOPSEAL_HAS_ORDERS) {
		err = erase(node, HOPSEAL_RECORD_TRUST);
	}
	return err == 0 ? erase(node, HOPSEAL_RECORD_REVOCATIONS) : err;
}

int hopseal_node_enrol_begin(struct hopseal_node *node, uint8_t public_key[HOPSEAL_POINT_SIZE])
{
	struct hopseal_identity *made = &node->keymgmt.identity;
	struct hopseal_curve_job *job = &node->jobs.job;
	int err = check_blank(node);

	if (err != 0) {
		return err;
	}
	hopseal_wipe(made, sizeof(*made));
	job->op = HOPSEAL_CURVE_PUBLIC_KEY;
	job->result = -EIO;
	if (hopseal_entropy(&node->env, job->scalar, sizeof(job->scalar))) {
		hopseal_curve_run(job);
	}
	/* One draw in 2^32 is out of range; a broken source is far likelier. */
	err = job->result == 0 ? 0 : -EIO;
	if (err == 0) {
		memcpy(made->private_key, job->scalar, sizeof(made->private_key));
		hopseal_point_compress(job->point, made->credential.claims.public_key);
		hopseal_point_compress(job->point, public_key);
	}
	hopseal_wipe(job, sizeof(*job));
	return err;
}

/* An identity record is a grant with the private key after its format number. */
static int make_record(struct hopseal_node *node, struct hopseal_span grant,
		       struct hopseal_writer *w)
{
	struct hopseal_reader r = hopseal_reader_of(grant);
	struct hopseal_span rest;

	hopseal_require(&r, hopseal_cbor_get_array(&r) == GRANT_ITEMS);
	hopseal_cbor_expect_int(&r, FORMAT);
	if (r.failed) {
		return -EBADMSG;
	}
	rest = hopseal_take(&r, r.left);
	hopseal_cbor_put_array(w, GRANT_ITEMS + 1);
	hopseal_cbor_put_int(w, FORMAT);
	hopseal_cbor_put_bytes(w, node->keymgmt.identity.private_key, HOPSEAL_SCALAR_SIZE);
	hopseal_put(w, rest.data, rest.len);
	return w->failed ? -EMSGSIZE : 0;
}

/* Verifies the authority's signature on the digest that the job holds. */
static int check_signature(struct hopseal_curve_job *job, const struct hopseal_identity *granted,
			   const uint8_t signature[HOPSEAL_SIGNATURE_SIZE])
{
	int err;

	job->op = HOPSEAL_CURVE_VERIFY;
	memcpy(job->point, granted->authority, sizeof(job->point));
	memcpy(job->signature, signature, sizeof(job->signature));
	hopseal_curve_run(job);
	err = job->result == 0 || job->result == -EIO ? job->result : -EACCES;
	hopseal_wipe(job, sizeof(*job));
	return err;
}

static int check_credential(struct hopseal_node *node, const struct hopseal_identity *granted)
{
	const struct hopseal_credential *credential = &granted->credential;
	struct hopseal_curve_job *job = &node->jobs.job;
	int err;

	if (memcmp(credential->claims.public_key,
		   node->keymgmt.identity.credential.claims.public_key, HOPSEAL_POINT_SIZE) != 0) {
		return -EACCES;
	}
	err = hopseal_credential_digest(credential, &node->env.addr, job->digest);
	return err == 0 ? check_signature(job, granted, credential->signature) : err;
}

/* The version that a list claims, or 0 if it is no list. */
static uint32_t open_list(struct hopseal_span list, struct hopseal_cose *cose)
{
	struct hopseal_reader r;
	uint32_t version;

	if (list.len > HOPSEAL_REVOCATION_MAX_SIZE || !hopseal_cose_parse(list, cose)) {
		return 0;
	}
	r = hopseal_reader_of(cose->payload);
	hopseal_require(&r, hopseal_cbor_get_array(&r) == LIST_ITEMS);
	hopseal_cbor_expect_int(&r, LIST_FORMAT);
	version = hopseal_cbor_get_uint(&r, UINT32_MAX);
	return r.failed ? 0 : version;
}

static int check_list(struct hopseal_node *node, const struct hopseal_identity *granted,
		      struct hopseal_span list)
{
	struct hopseal_curve_job *job = &node->jobs.job;
	struct hopseal_cose cose;
	int err;

	if (open_list(list, &cose) == 0) {
		return -EBADMSG;
	}
	err = hopseal_cose_digest("hopseal revocations", cose.payload, job->digest);
	return err == 0 ? check_signature(job, granted, cose.signature) : err;
}

static uint32_t version_loaded(const uint8_t *list, int len)
{
	struct hopseal_cose cose;

	return len > 0 ? open_list(hopseal_span_of(list, (size_t)len), &cose) : 0;
}

/* The factory's list is read twice, which saves the stack a second buffer. */
int hopseal_enrol_load_list(const struct hopseal_flash *flash, uint32_t identity,
			    int (*load)(void *ctx, enum hopseal_record record, uint8_t *out,
					size_t size),
			    void *ctx, uint8_t *out, size_t size)
{
	int len = hopseal_store_load(flash, identity, HOPSEAL_RECORD_REVOCATIONS, out, size);
	uint32_t factory = version_loaded(out, len);

	if (len < 0 && len != -ENOENT) {
		return len;
	}
	len = load(ctx, HOPSEAL_RECORD_REVOCATIONS, out, size);
	if ((len < 0 && len != -ENOENT) || version_loaded(out, len) >= factory) {
		return len;
	}
	return hopseal_store_load(flash, identity, HOPSEAL_RECORD_REVOCATIONS, out, size);
}

int hopseal_node_enrol_finish(struct hopseal_node *node, const uint8_t *grant, size_t len)
{
	return hopseal_node_enrol_finish_with_list(node, grant, len, NULL, 0);
}

int hopseal_node_enrol_finish_with_list(struct hopseal_node *node, const uint8_t *grant, size_t len,
					const uint8_t *list, size_t list_len)
{
	uint8_t record[HOPSEAL_GRANT_MAX_SIZE + RECORD_EXTRA];
	struct hopseal_writer w = hopseal_writer_of(record, sizeof(record));
	struct hopseal_identity *made = &node->keymgmt.identity;
	struct hopseal_identity granted;
	int err = check_blank(node);

	/* A compressed point never starts with 0. */
	if (err == 0 && made->credential.claims.public_key[0] == 0) {
		err = -ENODATA;
	}
	if (err == 0) {
		err = make_record(node, hopseal_span_of(grant, len), &w);
	}
	if (err == 0) {
		err = hopseal_settings_parse_identity(node, hopseal_written(&w), &granted);
	}
	if (err == 0) {
		err = check_credential(node, &granted);
	}
	if (err == 0 && list_len > 0) {
		err = check_list(node, &granted, hopseal_span_of(list, list_len));
	}
	/* A factory reset that lost its power may have left another network's records. */
	if (err == 0) {
		err = erase_all_but_identity(node);
	}
	if (err == 0 && list_len > 0) {
		err = node->env.port->save(node->env.ctx, HOPSEAL_RECORD_REVOCATIONS, list,
					   list_len);
	}
	if (err == 0) {
		err = node->env.port->save(node->env.ctx, HOPSEAL_RECORD_IDENTITY, record, w.len);
		hopseal_wipe(made, sizeof(*made));
	}
	hopseal_wipe(record, sizeof(record));
	hopseal_wipe(&granted, sizeof(granted));
	return err;
}

int hopseal_node_factory_reset(struct hopseal_node *node)
{
	int err;

	if (node->env.port == NULL) {
		return -EIO;
	}
	if (node->depth > 0) {
		return -EBUSY;
	}
	if (node->running) {
		node->running = false;
		hopseal_mac_stop(&node->mac);
	}
	hopseal_keymgmt_forget(&node->keymgmt);
	hopseal_wipe(&node->linksec, sizeof(node->linksec));
	/* The identity goes first: a node must never start again without its revocation list. */
	err = erase(node, HOPSEAL_RECORD_IDENTITY);
	return err == 0 ? erase_all_but_identity(node) : err;
}
