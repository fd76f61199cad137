/* SPDX-License-Identifier: Apache-2.0 */

/* What a captured member can put together with the keys that it holds. */

#ifndef MESH_FORGER_H_
#define MESH_FORGER_H_

#include "graph.h"
#include "mesh/internal.h"
#include "support/wire.h"

/* A data frame in the making. A piece's addresses and hops left go in its mesh header. */
struct hopseal_piece forged_udp(const struct hopseal_addr *originator,
				const struct hopseal_addr *final, uint16_t port,
				struct hopseal_span body);
struct hopseal_piece forged_reading(const struct hopseal_addr *originator,
				    const struct hopseal_addr *final, uint32_t boot_id,
				    uint32_t seq);

/* As forge(), behind a mesh header. */
enum hopseal_reason forge_piece(struct member *by, struct member *to,
				const struct hopseal_piece *piece);

/*
 * Hands `to` a broadcast in the name of `as`, under the key that `by` holds for that neighbour.
 * Its counter is `ahead` of the last that `by` has heard or used.
 */
void forge_broadcast(struct member *by, const struct member *as, struct member *to, uint32_t ahead,
		     struct hopseal_span payload);

struct forged_beacon {
	int dbm;
	bool full;
	uint32_t parent_name;
	struct hopseal_offer offer;
	uint16_t pace_ms;
	uint32_t seeks;
	uint32_t list_version;
};

/* The items of an offer that the first release has. */
void forged_offer_put(struct hopseal_writer *w, const struct hopseal_offer *offer);

/* Its data is the payload of a beacon. */
struct hopseal_piece forged_beacon(const struct member *as, const struct forged_beacon *beacon);

static inline struct hopseal_span forged_data(const struct hopseal_piece *piece)
{
	return hopseal_span_of(piece->data, piece->len);
}

/* Gives the sink a list that names the member. */
void revoke_at(struct member *sink, struct member *member);

#endif /* MESH_FORGER_H_ */
