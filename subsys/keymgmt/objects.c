/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The three kinds of signed object: which we hold, which we want, and how each is checked. Every
 * one is verified before it counts, the revocation list in flash too: it may be another network's.
 */

#include "keymgmt/internal.h"

#include <errno.h>

#include "common/cbor.h"
#include "keymgmt/cose.h"

static struct hopseal_span incoming_of(const struct hopseal_keymgmt *km)
{
	return hopseal_span_of(km->fetch.incoming.bytes, km->fetch.incoming.len);
}

/* If a step fails the signature stays zero, which never verifies. */
static void make_plain_job(struct hopseal_keymgmt *km, const char *purpose,
			   struct hopseal_curve_job *job)
{
	const uint8_t *key = hopseal_keymgmt_issuer(km, km->fetch.issuer);
	struct hopseal_cose cose;

	job->op = HOPSEAL_CURVE_VERIFY;
	memcpy(job->point, key, hopseal_point_size(key));
	if (hopseal_cose_parse(incoming_of(km), &cose) &&
	    hopseal_cose_digest(purpose, cose.payload, job->digest) == 0) {
		memcpy(job->signature, cose.signature, sizeof(job->signature));
	}
}

#ifdef CONFIG_HOPSEAL_ORDERS

struct hopseal_versions hopseal_keymgmt_versions(const struct hopseal_keymgmt *km)
{
	return (struct hopseal_versions){
		{km->list.version, km->identity.charter_version, km->trust.order_version}};
}

/* The others' versions mean something only between nodes that have the same authority. */
static bool is_ahead(const struct hopseal_versions *a, const struct hopseal_versions *b,
		     enum hopseal_object_kind kind)
{
	uint32_t charter = a->of[HOPSEAL_OBJECT_CHARTER];

	/* A node that was enrolled under a later authority states step 0 until it has a charter. */
	return a->of[kind] > b->of[kind] &&
	       (kind == HOPSEAL_OBJECT_CHARTER
			? (uint8_t)charter != 0
			: hopseal_same_authority(charter, b->of[HOPSEAL_OBJECT_CHARTER]));
}

static bool is_in_range(const struct hopseal_keymgmt *km, enum hopseal_object_kind kind,
			uint32_t version)
{
	if (kind == HOPSEAL_OBJECT_ORDER) {
		return version >= km->identity.order_version;
	}
	return kind != HOPSEAL_OBJECT_LIST || !hopseal_keymgmt_is_open(km) || km->fetch.stored ||
	       version <= km->trust.last_list;
}

static struct hopseal_span other_held(const struct hopseal_keymgmt *km,
				      enum hopseal_object_kind kind)
{
	return kind == HOPSEAL_OBJECT_CHARTER
		       ? hopseal_span_of(km->trust.charter, km->trust.charter_len)
		       : hopseal_span_of(km->trust.order, km->trust.order_len);
}

static bool parse_other(struct hopseal_keymgmt *km)
{
	struct hopseal_charter charter = {0};
	struct hopseal_order order = {0};
	bool good;

	if (km->fetch.kind == HOPSEAL_OBJECT_ORDER) {
		good = hopseal_order_parse(incoming_of(km), &order);
		km->fetch.incoming.version = order.version;
		return good;
	}
	good = hopseal_charter_parse(incoming_of(km), &charter);
	km->fetch.incoming.version = charter.version;
	return good && (charter.version <= km->identity.charter_version ||
			hopseal_charter_fits(km, &charter));
}

static void make_other_job(struct hopseal_keymgmt *km, struct hopseal_curve_job *job)
{
	struct hopseal_charter charter;

	job->op = HOPSEAL_CURVE_VERIFY;
	if (km->fetch.kind == HOPSEAL_OBJECT_ORDER) {
		make_plain_job(km, "hopseal channel", job);
	} else if (hopseal_charter_parse(incoming_of(km), &charter)) {
		hopseal_charter_make_job(km, &charter, job);
	}
}

#else

struct hopseal_versions hopseal_keymgmt_versions(const struct hopseal_keymgmt *km)
{
	return (struct hopseal_versions){{km->list.version}};
}

#define is_ahead(a, b, kind)           ((a)->of[0] > (b)->of[0])
#define is_in_range(km, kind, version) true
#define other_held(km, kind)           hopseal_span_of(NULL, 0)
#define parse_other(km)                false
#define make_other_job(km, job)        ((void)(job))

#endif /* CONFIG_HOPSEAL_ORDERS */

bool hopseal_objects_wanted(const struct hopseal_keymgmt *km, const struct hopseal_versions *theirs,
			    enum hopseal_object_kind *kind)
{
	const struct hopseal_versions ours = hopseal_keymgmt_versions(km);

	for (*kind = HOPSEAL_OBJECT_LIST; *kind < HOPSEAL_OBJECT_KINDS; (*kind)++) {
		if (is_ahead(theirs, &ours, *kind) && is_in_range(km, *kind, theirs->of[*kind])) {
			return true;
		}
	}
	return false;
}

bool hopseal_keymgmt_has_news_for(const struct hopseal_keymgmt *km,
				  const struct hopseal_versions *theirs)
{
	const struct hopseal_versions ours = hopseal_keymgmt_versions(km);
	bool ahead = false;

	for (enum hopseal_object_kind kind = 0; kind < HOPSEAL_OBJECT_KINDS; kind++) {
		ahead |= is_ahead(&ours, theirs, kind);
	}
	return ahead;
}

bool hopseal_keymgmt_has_more_versions(const struct hopseal_keymgmt *km)
{
	const struct hopseal_versions ours = hopseal_keymgmt_versions(km);
	uint32_t any = 0;

	for (size_t kind = 1; kind < HOPSEAL_OBJECT_KINDS; kind++) {
		any |= ours.of[kind];
	}
	return any != 0;
}

void hopseal_keymgmt_put_more_versions(const struct hopseal_keymgmt *km, struct hopseal_writer *w)
{
	const struct hopseal_versions ours = hopseal_keymgmt_versions(km);

	for (size_t kind = 1; kind < HOPSEAL_OBJECT_KINDS; kind++) {
		hopseal_cbor_put_int(w, ours.of[kind]);
	}
}

void hopseal_keymgmt_get_more_versions(struct hopseal_reader *r, struct hopseal_versions *versions)
{
	for (size_t kind = 1; kind < HOPSEAL_OBJECT_KINDS; kind++) {
		versions->of[kind] = r->left > 0 ? hopseal_cbor_get_uint(r, UINT32_MAX) : 0;
	}
}

struct hopseal_span hopseal_object_held(const struct hopseal_keymgmt *km,
					enum hopseal_object_kind kind)
{
	if (kind != HOPSEAL_OBJECT_LIST) {
		return other_held(km, kind);
	}
	return hopseal_span_of(km->list.bytes, km->list.version != 0 ? km->list.len : 0);
}

bool hopseal_object_put_part(const struct hopseal_keymgmt *km, struct hopseal_writer *w,
			     enum hopseal_object_kind kind, size_t offset)
{
	const struct hopseal_span object = hopseal_object_held(km, kind);
	/* A shorter one may have come since the part was asked for. */
	size_t start = offset < object.len ? offset : 0;
	size_t len = HOPSEAL_MIN(object.len - start, HOPSEAL_LIST_PART_SIZE);

	hopseal_cbor_put_int(w, hopseal_keymgmt_versions(km).of[kind]);
	hopseal_cbor_put_int(w, (int64_t)start);
	hopseal_cbor_put_int(w, (int64_t)object.len);
	hopseal_cbor_put_bytes(w, &object.data[start], len);
	if (kind != HOPSEAL_OBJECT_LIST) {
		hopseal_cbor_put_int(w, kind);
		hopseal_cbor_put_int(w, hopseal_keymgmt_move_in_ms(km));
	}
	return start + len < object.len;
}

int hopseal_object_submit(struct hopseal_keymgmt *km)
{
	struct hopseal_fetch *f = &km->fetch;

	f->step = HOPSEAL_FETCH_IDLE;
	f->issuer = 0;
	if (!(f->kind == HOPSEAL_OBJECT_LIST ? hopseal_list_parse(&f->incoming)
					     : parse_other(km))) {
		return -EBADMSG;
	}
	if (f->incoming.version <= hopseal_keymgmt_versions(km).of[f->kind] ||
	    !is_in_range(km, f->kind, f->incoming.version)) {
		return -EALREADY;
	}
	f->step = HOPSEAL_FETCH_VERIFYING;
	return 0;
}

void hopseal_object_make_job(struct hopseal_keymgmt *km, struct hopseal_curve_job *job)
{
	if (km->fetch.kind == HOPSEAL_OBJECT_LIST) {
		make_plain_job(km, "hopseal revocations", job);
	} else {
		make_other_job(km, job);
	}
}

int hopseal_objects_load(struct hopseal_keymgmt *km)
{
	struct hopseal_fetch *f = &km->fetch;
	int len = hopseal_trust_load(km);

	f->source = HOPSEAL_NO_LINK;
	if (len != 0) {
		return len;
	}
	len = km->env->port->load(km->env->ctx, HOPSEAL_RECORD_REVOCATIONS, f->incoming.bytes,
				  sizeof(f->incoming.bytes));
	if (len == 0 || len == -ENOENT) {
		return 0;
	}
	if (len < 0) {
		return len == -EMSGSIZE ? -EBADMSG : -EIO;
	}
	f->incoming.len = (uint16_t)len;
	f->stored = true;
	return hopseal_object_submit(km);
}

int hopseal_keymgmt_offer(struct hopseal_keymgmt *km, enum hopseal_object_kind kind,
			  struct hopseal_span object, uint32_t in_ms)
{
	struct hopseal_fetch *f = &km->fetch;
	struct hopseal_reader r = hopseal_reader_of(object);

	if (kind >= HOPSEAL_OBJECT_KINDS) {
		return -ENOTSUP;
	}
	if (object.len > sizeof(f->incoming.bytes)) {
		return -EMSGSIZE;
	}
	if (f->step == HOPSEAL_FETCH_VERIFYING) {
		return -EBUSY;
	}
	hopseal_get(&r, f->incoming.bytes, object.len);
	f->incoming.len = (uint16_t)object.len;
	f->kind = kind;
	f->source = HOPSEAL_NO_LINK;
	f->due_at = km->env->now + HOPSEAL_MS(in_ms);
	return hopseal_object_submit(km);
}

void hopseal_objects_link_closed(struct hopseal_keymgmt *km, int link)
{
	struct hopseal_fetch *f = &km->fetch;

	if (f->source == link) {
		f->source = HOPSEAL_NO_LINK;
		if (f->step == HOPSEAL_FETCH_ASKING) {
			f->step = HOPSEAL_FETCH_IDLE;
		}
	}
}
