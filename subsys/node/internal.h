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

/* sleep.c */

void hopseal_sleep_service(struct hopseal_node *node);
/* Whether a sleeping leaf is listening for a frame, which sending would make it miss. */
bool hopseal_sleep_is_waiting(struct hopseal_node *node);
bool hopseal_sleep_next_poll(struct hopseal_node *node, struct hopseal_message *message);
/* The frame in node->tx has been delivered. */
void hopseal_sleep_sent(struct hopseal_node *node, enum hopseal_tx_result result);
/* An authenticated unicast frame came. */
void hopseal_sleep_heard(struct hopseal_node *node);

/* reporter.c */

void hopseal_reporter_service(struct hopseal_node *node);
void hopseal_reporter_mic_failed(struct hopseal_node *node);
/* On the sink, takes a STATUS or an ALARM. */
enum hopseal_reason hopseal_reporter_receive(struct hopseal_node *node,
					     const struct hopseal_addr *from,
					     struct hopseal_span message);

#endif /* HOPSEAL_NODE_INTERNAL_H_ */
