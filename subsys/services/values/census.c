/* SPDX-License-Identifier: Apache-2.0 */

/* Tells the gateway where we stand with channel and authority, and takes a new credential from it.
 */

#include "services/values/internal.h"

#include "common/cbor.h"

#define FORMAT 1

static int answer(void *ctx, struct hopseal_reader *request, struct hopseal_writer *w)
{
	struct hopseal_node *node = ctx;
	struct hopseal_keymgmt *km = &node->keymgmt;
	const struct hopseal_versions versions = hopseal_keymgmt_versions(km);
	struct hopseal_span signature;

	hopseal_cbor_expect_int(request, FORMAT);
	signature = hopseal_cbor_get_bytes(request);
	if (request->failed || (signature.len != 0 && signature.len != HOPSEAL_SIGNATURE_SIZE)) {
		return -EINVAL;
	}
	if (signature.len != 0) {
		hopseal_keymgmt_renew(km, signature.data);
		hopseal_service_wake(node);
		/* The gateway asks again for the outcome. */
		hopseal_service_expect(node, true);
	}
	hopseal_cbor_put_int(w, FORMAT);
	hopseal_cbor_put_int(w, versions.of[HOPSEAL_OBJECT_CHARTER]);
	hopseal_cbor_put_int(w, hopseal_keymgmt_is_renewed(km));
	hopseal_cbor_put_int(w, hopseal_keymgmt_has_recovery(km));
	hopseal_cbor_put_int(w, versions.of[HOPSEAL_OBJECT_ORDER]);
	hopseal_cbor_put_int(w, hopseal_keymgmt_channel(km));
	hopseal_cbor_put_bytes(w, (const uint8_t *)hopseal_mac_survey(&node->mac),
			       HOPSEAL_CHANNELS);
	return 0;
}

void hopseal_census_init(struct hopseal_values *values)
{
	values->census =
		(struct hopseal_resource){.path = 'c', .answer = answer, .ctx = values->node};
	hopseal_values_serve(values, &values->census);
}
