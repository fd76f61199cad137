/* SPDX-License-Identifier: Apache-2.0 */

/* The network interface: queues between Zephyr's threads and Hopseal's, which calls all this. */

#ifndef HOPSEAL_PORT_ZEPHYR_L2_H_
#define HOPSEAL_PORT_ZEPHYR_L2_H_

#include <hopseal/node.h>

/* Gives the interface the node's addresses and brings it up. Returns 0 or -EIO. */
int hopseal_l2_up(const struct hopseal_node_info *info);

/* Gives the node one frame from the radio. Returns false if there is none. */
bool hopseal_l2_take_frame(struct hopseal_node *node);

/* Gives the node one packet from the IP stack. Returns false if there is none. */
bool hopseal_l2_take_packet(struct hopseal_node *node);

/* The node's datagram callback. It keeps the datagram for hopseal_l2_deliver(). */
void hopseal_l2_datagram(void *ctx, const struct hopseal_datagram *datagram);

/* Has hopseal_l2_deliver() give the interface the node's global address. */
void hopseal_l2_prefix_changed(void);

/* Passes kept datagrams to the IP stack, which has locks of its own: leave the node unlocked. */
void hopseal_l2_deliver(void);

#endif /* HOPSEAL_PORT_ZEPHYR_L2_H_ */
