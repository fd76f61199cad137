/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of subsys/node call in one another. */

#ifndef HOPSEAL_NODE_INTERNAL_H_
#define HOPSEAL_NODE_INTERNAL_H_

#include "node/node.h"

/* node.c. Every call that changes a node lies between these; enter is false if it is not running.
 */
bool hopseal_node_enter(struct hopseal_node *node);
void hopseal_node_leave(struct hopseal_node *node);

/* settings.c. Each gives 0 or an error of hopseal_node_start(). */

/* Reads the identity and all settings into the node and identity, which the caller wipes. */
int hopseal_settings_load(struct hopseal_node *node, struct hopseal_identity *identity);
/* Likewise for an identity record that is not stored yet. */
int hopseal_settings_parse_identity(struct hopseal_node *node, struct hopseal_span record,
				    struct hopseal_identity *identity);

/* transmit.c */

void hopseal_transmit_service(struct hopseal_node *node);
void hopseal_transmit_link_closed(struct hopseal_node *node, int link);
int hopseal_transmit_udp(struct hopseal_node *node, const struct hopseal_addr *to,
			 const struct hopseal_udp *udp);

/* Queues a packet for the node `to`, compressed with the prefix unless that is NULL. */
int hopseal_transmit_ipv6(struct hopseal_node *node, const struct hopseal_addr *to,
			  const uint8_t *prefix, const struct hopseal_headers *headers);

/* ipv6.c */

/* Tells a sink's gateway that a datagram has come from a node. */
void hopseal_ipv6_heard(struct hopseal_node *node, const struct hopseal_datagram *datagram);
/* Whether a packet that has reached this node is for the gateway. */
bool hopseal_ipv6_leaves(const struct hopseal_node *node, const struct hopseal_headers *headers);
enum hopseal_reason hopseal_ipv6_pass_up(struct hopseal_node *node,
					 const struct hopseal_addr *origin,
					 const struct hopseal_headers *headers);

/* prefix.c. The context is the node. */

enum hopseal_reason hopseal_prefix_take_offer(void *ctx, struct hopseal_delivery *d);
enum hopseal_reason hopseal_prefix_take_holding(void *ctx, struct hopseal_delivery *d);

/* service.c */

/* NOLINTBEGIN(bugprone-macro-parentheses): e is a name to declare. */
#define HOPSEAL_EACH_SERVICE(node, e)                                                              \
	for (const struct hopseal_service_entry *e = (node)->services,                             \
						*e##_end = &e[(node)->service_count];              \
	     e < e##_end; e++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The claim that covers a message, with its service's context, or NULL. */
const struct hopseal_claim *hopseal_services_find(const struct hopseal_node *node, uint16_t port,
						  const struct hopseal_delivery *delivery,
						  void **ctx);
void hopseal_services_turn(struct hopseal_node *node);

/* builtin.c and reporter.c. The context of each is the node. */

extern const struct hopseal_service hopseal_keymgmt_entry;
extern const struct hopseal_service hopseal_mesh_entry;
extern const struct hopseal_service hopseal_reporter_entry;

void hopseal_reporter_mic_failed(struct hopseal_node *node);

#endif /* HOPSEAL_NODE_INTERNAL_H_ */
