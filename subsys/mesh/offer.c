/* SPDX-License-Identifier: Apache-2.0 */

/* A node's way to the sink, as beacons and reports carry it. */

#include "mesh/internal.h"

#include "common/cbor.h"

void hopseal_offer_put(const struct hopseal_mesh *mesh, struct hopseal_writer *w, bool hidden)
{
	bool offers =
		!hidden && mesh->env->role != HOPSEAL_ROLE_LEAF && hopseal_mesh_has_route(mesh);

	hopseal_cbor_put_int(w, offers ? mesh->offer.depth : -1);
	/* A leaf's cost says what another parent would have to beat. */
	hopseal_cbor_put_int(w, hopseal_mesh_has_route(mesh) ? mesh->offer.cost : 0);
	hopseal_cbor_put_int(w, mesh->offer.epoch);
}

struct hopseal_offer hopseal_offer_get(struct hopseal_reader *r)
{
	int64_t depth = hopseal_cbor_get_int(r, -1, HOPSEAL_DEPTH_MAX);
	struct hopseal_offer offer = {.depth = depth < 0 ? HOPSEAL_NO_DEPTH : (uint8_t)depth};

	offer.cost = hopseal_cbor_get_uint(r, HOPSEAL_COST_MAX);
	offer.epoch = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	return offer;
}

void hopseal_offer_put_news(const struct hopseal_mesh *mesh, struct hopseal_writer *w)
{
	hopseal_cbor_put_int(w, mesh->offer.number);
	hopseal_cbor_put_int(w, hopseal_pace_ms(mesh));
}

uint16_t hopseal_offer_get_news(struct hopseal_reader *rest, struct hopseal_offer *offer)
{
	uint16_t pace_ms;

	offer->number = (uint16_t)hopseal_cbor_get_uint(rest, UINT16_MAX);
	pace_ms = (uint16_t)hopseal_cbor_get_uint(rest, HOPSEAL_PACE_MAX_MS);
	offer->numbered = !rest->failed;
	return pace_ms;
}
