/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A charter says who the authority is. Its version is an era, a generation and a step, in that
 * order. Only the recovery key begins an era, so it outranks all that a stolen authority can sign.
 */

#include "keymgmt/internal.h"

#include "common/cbor.h"
#include "keymgmt/cose.h"

#define FORMAT 1
#define ITEMS  7

static struct hopseal_span get_point(struct hopseal_reader *r)
{
	struct hopseal_span point = hopseal_cbor_get_bytes(r);

	hopseal_require(r, point.len == 0 || (point.len == HOPSEAL_POINT_SIZE &&
					      (point.data[0] | 1) == HOPSEAL_POINT_ODD));
	return point;
}

bool hopseal_charter_parse(struct hopseal_span bytes, struct hopseal_charter *charter)
{
	struct hopseal_reader outer = hopseal_reader_of(bytes);
	struct hopseal_span first = hopseal_take(
		&outer, bytes.len - HOPSEAL_MIN(bytes.len, 2 + HOPSEAL_SIGNATURE_SIZE));
	struct hopseal_span second = hopseal_cbor_get_bytes(&outer);
	struct hopseal_cose cose;
	struct hopseal_reader r;

	if (bytes.len > HOPSEAL_CHARTER_MAX || second.len != HOPSEAL_SIGNATURE_SIZE ||
	    !hopseal_cose_parse(first, &cose)) {
		return false;
	}
	charter->payload = cose.payload;
	charter->sponsor_signature = cose.signature;
	charter->own_signature = second.data;
	r = hopseal_reader_of(cose.payload);
	hopseal_require(&r, hopseal_cbor_get_array(&r) == ITEMS);
	hopseal_cbor_expect_int(&r, FORMAT);
	charter->version = hopseal_cbor_get_uint(&r, UINT32_MAX);
	charter->authority = get_point(&r);
	charter->former = get_point(&r);
	charter->last_list = hopseal_cbor_get_uint(&r, UINT32_MAX);
	charter->recovery = get_point(&r);
	charter->by_recovery = hopseal_cbor_get_bool(&r);
	return hopseal_reader_done(&r) && charter->authority.len != 0 &&
	       (uint8_t)charter->version != 0;
}

static void compress(const uint8_t *point, uint8_t out[HOPSEAL_POINT_SIZE])
{
	if (hopseal_point_size(point) == HOPSEAL_FULL_POINT_SIZE) {
		hopseal_point_compress(point, out);
	} else {
		memcpy(out, point, HOPSEAL_POINT_SIZE);
	}
}

static bool is_our_authority(const struct hopseal_keymgmt *km, struct hopseal_span point)
{
	uint8_t ours[HOPSEAL_POINT_SIZE];

	compress(km->identity.authority, ours);
	return point.len != 0 && memcmp(ours, point.data, sizeof(ours)) == 0;
}

static bool is_our_recovery_key(const struct hopseal_keymgmt *km, struct hopseal_span point)
{
	uint8_t hash[HOPSEAL_HASH_SIZE];

	return point.len != 0 && hopseal_sha256(&point, 1, hash) == 0 &&
	       memcmp(hash, km->identity.recovery, HOPSEAL_PIN_SIZE) == 0;
}

static bool begins_era(const struct hopseal_keymgmt *km, const struct hopseal_charter *charter)
{
	return charter->version >> 24 != km->identity.charter_version >> 24;
}

bool hopseal_charter_fits(const struct hopseal_keymgmt *km, const struct hopseal_charter *charter)
{
	/* Once we know a recovery key, nothing replaces it. */
	if (hopseal_keymgmt_has_recovery(km) && !is_our_recovery_key(km, charter->recovery)) {
		return false;
	}
	if (begins_era(km, charter)) {
		return charter->by_recovery && hopseal_keymgmt_has_recovery(km);
	}
	if (hopseal_same_authority(charter->version, km->identity.charter_version)) {
		return is_our_authority(km, charter->authority);
	}
	return !charter->by_recovery && is_our_authority(km, charter->former);
}

void hopseal_charter_make_job(const struct hopseal_keymgmt *km,
			      const struct hopseal_charter *charter, struct hopseal_curve_job *job)
{
	bool same = hopseal_same_authority(charter->version, km->identity.charter_version);
	const uint8_t *key =
		begins_era(km, charter) ? charter->recovery.data : km->identity.authority;

	memcpy(job->point, key, hopseal_point_size(key));
	if (hopseal_cose_digest("hopseal charter", charter->payload, job->digest) == 0) {
		memcpy(job->signature, same ? charter->own_signature : charter->sponsor_signature,
		       sizeof(job->signature));
	}
}

void hopseal_charter_adopt(struct hopseal_keymgmt *km, struct hopseal_span bytes)
{
	struct hopseal_identity *identity = &km->identity;
	struct hopseal_trust *trust = &km->trust;
	struct hopseal_charter charter;
	uint8_t hash[HOPSEAL_HASH_SIZE];

	if (!hopseal_charter_parse(bytes, &charter)) {
		return;
	}
	memset(trust->former, 0, sizeof(trust->former));
	if (charter.former.len != 0) {
		memcpy(trust->former[0], charter.former.data, HOPSEAL_POINT_SIZE);
		if (!is_our_authority(km, charter.former) &&
		    !is_our_authority(km, charter.authority)) {
			compress(identity->authority, trust->former[1]);
		}
	}
	if (charter.recovery.len != 0 && hopseal_sha256(&charter.recovery, 1, hash) == 0) {
		memcpy(identity->recovery, hash, sizeof(identity->recovery));
	}
	memcpy(identity->authority, charter.authority.data, HOPSEAL_POINT_SIZE);
	identity->charter_version = charter.version;
	trust->last_list = charter.last_list;
	memcpy(trust->charter, bytes.data, bytes.len);
	trust->charter_len = (uint16_t)bytes.len;
}
