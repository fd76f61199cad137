/* SPDX-License-Identifier: Apache-2.0 */

/* The one record that holds every change since enrolment, so that a power cut leaves none half
 * made. */

#include "keymgmt/internal.h"

#include <errno.h>

#include "common/cbor.h"
#include "keymgmt/cose.h"

#define FORMAT       1
#define ITEMS        9
#define ORDER_ITEMS  5
/* The start of our public key, which shows that the record is not an earlier identity's. */
#define OWNER_SIZE   8
#define CHANNEL_MIN  11
#define CHANNEL_MAX  26
/* A day. */
#define NOTICE_MAX_S 86400

bool hopseal_order_parse(struct hopseal_span bytes, struct hopseal_order *order)
{
	struct hopseal_cose cose;
	struct hopseal_reader r;

	if (bytes.len > HOPSEAL_ORDER_MAX || !hopseal_cose_parse(bytes, &cose)) {
		return false;
	}
	r = hopseal_reader_of(cose.payload);
	hopseal_require(&r, hopseal_cbor_get_array(&r) == ORDER_ITEMS);
	hopseal_cbor_expect_int(&r, FORMAT);
	order->version = (uint32_t)hopseal_cbor_get_int(&r, 1, UINT32_MAX);
	order->channel = (uint8_t)hopseal_cbor_get_int(&r, CHANNEL_MIN, CHANNEL_MAX);
	/* The time of the move by the calendar, which is for the gateway. */
	(void)hopseal_cbor_get_uint(&r, UINT32_MAX);
	order->notice_s = hopseal_cbor_get_uint(&r, NOTICE_MAX_S);
	return hopseal_reader_done(&r);
}

void hopseal_trust_save(struct hopseal_keymgmt *km)
{
	const struct hopseal_identity *identity = &km->identity;
	const struct hopseal_trust *trust = &km->trust;
	uint8_t record[HOPSEAL_RECORD_MAX];
	struct hopseal_writer w = hopseal_writer_of(record, sizeof(record));

	hopseal_cbor_put_array(&w, ITEMS);
	hopseal_cbor_put_int(&w, FORMAT);
	hopseal_cbor_put_bytes(&w, identity->credential.claims.public_key, OWNER_SIZE);
	hopseal_cbor_put_bytes(&w, trust->charter, trust->charter_len);
	hopseal_cbor_put_bytes(&w, trust->former[1], HOPSEAL_POINT_SIZE);
	hopseal_cbor_put_int(&w, trust->issued_under);
	hopseal_cbor_put_bytes(&w, identity->credential.signature, HOPSEAL_SIGNATURE_SIZE);
	hopseal_cbor_put_int(&w, identity->channel);
	hopseal_cbor_put_int(&w, identity->order_version);
	/* A restart forgets how long a move is away, so such an order is fetched again. */
	hopseal_cbor_put_bytes(&w, trust->order,
			       trust->move_at == HOPSEAL_NEVER ? trust->order_len : 0);
	if (w.failed ||
	    km->env->port->save(km->env->ctx, HOPSEAL_RECORD_TRUST, record, w.len) != 0) {
		hopseal_count(km->env, HOPSEAL_REASON_STORAGE_FAILED);
	}
}

static bool get_record(struct hopseal_keymgmt *km, struct hopseal_reader *r)
{
	struct hopseal_identity *identity = &km->identity;
	struct hopseal_trust *trust = &km->trust;
	struct hopseal_span bytes = hopseal_cbor_get_bytes(r);
	struct hopseal_order order = {0};

	hopseal_charter_adopt(km, bytes);
	hopseal_require(r, trust->charter_len == bytes.len);
	hopseal_cbor_get_fixed(r, trust->former[1], HOPSEAL_POINT_SIZE);
	hopseal_require(r, trust->former[1][0] <= HOPSEAL_POINT_ODD);
	trust->issued_under = hopseal_cbor_get_uint(r, UINT32_MAX);
	hopseal_cbor_get_fixed(r, identity->credential.signature, HOPSEAL_SIGNATURE_SIZE);
	identity->channel = (uint8_t)hopseal_cbor_get_int(r, CHANNEL_MIN, CHANNEL_MAX);
	identity->order_version = hopseal_cbor_get_uint(r, UINT32_MAX);
	bytes = hopseal_cbor_get_bytes(r);
	if (bytes.len != 0 && hopseal_order_parse(bytes, &order)) {
		memcpy(trust->order, bytes.data, bytes.len);
		trust->order_len = (uint16_t)bytes.len;
		trust->order_version = order.version;
	}
	return hopseal_reader_done(r) && trust->order_len == bytes.len;
}

/* A record that cannot be read stops the node, which would otherwise trust a retired authority. */
int hopseal_trust_load(struct hopseal_keymgmt *km)
{
	uint8_t record[HOPSEAL_RECORD_MAX];
	uint8_t owner[OWNER_SIZE];
	int len = km->env->port->load(km->env->ctx, HOPSEAL_RECORD_TRUST, record, sizeof(record));
	struct hopseal_reader r;

	km->trust.move_at = HOPSEAL_NEVER;
	km->trust.issued_under = km->identity.charter_version;
	if (len == 0 || len == -ENOENT) {
		return 0;
	}
	if (len < 0) {
		return len == -EMSGSIZE ? -EBADMSG : -EIO;
	}
	r = hopseal_reader_of(hopseal_span_of(record, (size_t)len));
	hopseal_require(&r, hopseal_cbor_get_array(&r) == ITEMS);
	hopseal_cbor_expect_int(&r, FORMAT);
	hopseal_cbor_get_fixed(&r, owner, sizeof(owner));
	if (!r.failed &&
	    memcmp(owner, km->identity.credential.claims.public_key, OWNER_SIZE) != 0) {
		return 0;
	}
	return get_record(km, &r) ? 0 : -EBADMSG;
}

struct hopseal_event_charter hopseal_keymgmt_charter(const struct hopseal_keymgmt *km)
{
	return (struct hopseal_event_charter){
		.version = km->identity.charter_version,
		.authority = 1U + (uint16_t)(km->identity.charter_version >> 8),
		.issuer = 1U + (uint16_t)(km->trust.issued_under >> 8),
		.open = hopseal_keymgmt_is_open(km),
	};
}

void hopseal_trust_announce(struct hopseal_keymgmt *km)
{
	const struct hopseal_event event = {.type = HOPSEAL_EVENT_CHARTER,
					    .charter = hopseal_keymgmt_charter(km)};

	km->env->emit(km->env, &event, HOPSEAL_NO_LINK);
}
