/* SPDX-License-Identifier: Apache-2.0 */

/*
 * IPv6 beyond the mesh. Every packet between global addresses passes a sink and its gateway, which
 * alone knows in which tree a node is.
 */

#ifndef HOPSEAL_NODE_IPV6_H_
#define HOPSEAL_NODE_IPV6_H_

#include "mesh/lowpan.h"

/* What a sink tells the service that leads to a gateway. */
struct hopseal_uplink {
	/* Takes a packet for the gateway. Returns the reason if it cannot. */
	enum hopseal_reason (*packet)(void *ctx, const struct hopseal_addr *origin,
				      const struct hopseal_headers *headers);
	/* A datagram came from a node. A presence packet says nothing but that it is there. */
	void (*heard)(void *ctx, const struct hopseal_addr *origin, bool presence);
	/* A node says that it holds the sink's prefix. */
	void (*holds)(void *ctx, const struct hopseal_addr *origin);
};

struct hopseal_border {
	/* NULL but on a sink that has had a gateway. */
	const struct hopseal_uplink *uplink;
	void *ctx;
	/* An offer that repeats this comes from the way to our sink. 0 if none is out. */
	uint32_t token;
	uint64_t quiet_until;
};

/* On a sink: takes a prefix, and passes packets for other nodes and networks to the uplink. */
void hopseal_prefix_serve(struct hopseal_node *node, const uint8_t prefix[HOPSEAL_PREFIX_SIZE],
			  const struct hopseal_uplink *uplink, void *ctx);

/* On a sink: sends a node the prefix. Errors are those of hopseal_node_send(). */
int hopseal_prefix_offer(struct hopseal_node *node, const struct hopseal_addr *to);

/*
 * On a sink: sends a packet of the gateway's on, or gives it to the application. It lies behind
 * the dispatch byte HOPSEAL_LOWPAN_IPV6. Errors are those of hopseal_node_send_ipv6().
 */
int hopseal_ipv6_relay(struct hopseal_node *node, struct hopseal_span dispatched);

/* Sends UDP from and to a port. Errors are those of hopseal_node_send(). */
int hopseal_ipv6_send_to_gateway(struct hopseal_node *node, uint16_t port,
				 struct hopseal_span payload);

/*
 * Whether a datagram's IPv6 source can be believed: it names the node that the mesh says sent it,
 * or the sink has brought it from a gateway.
 */
bool hopseal_ipv6_source_holds(const struct hopseal_node *node,
			       const struct hopseal_datagram *datagram,
			       const struct hopseal_headers *headers);

/* Whether a packet may have come through a gateway. Components trust a source, so none gets it. */
bool hopseal_ipv6_is_foreign(const struct hopseal_node *node, const uint8_t *source);

#endif /* HOPSEAL_NODE_IPV6_H_ */
