/* SPDX-License-Identifier: Apache-2.0 */

#include "lowpan.h"

#include <hopseal/zephyr.h>

#include "node/ipv6.h"

/*
 * Received datagrams have pools of their own. In Zephyr's, a socket that nobody reads would take
 * the buffers that the radio driver needs, and the node would stop forwarding.
 */
NET_PKT_SLAB_DEFINE(hopseal_rx_packets, CONFIG_HOPSEAL_RX_DATAGRAMS);
NET_BUF_POOL_VAR_DEFINE(hopseal_rx_buffers, CONFIG_HOPSEAL_RX_DATAGRAMS, CONFIG_HOPSEAL_RX_BYTES,
			CONFIG_NET_PKT_BUF_USER_DATA_SIZE, NULL);

static void set_link_addr(struct net_linkaddr *link, const struct hopseal_addr *addr)
{
	(void)net_linkaddr_create(link, addr->bytes, sizeof(addr->bytes), NET_LINK_IEEE802154);
}

void hopseal_lowpan_send(struct hopseal_node *node, struct net_pkt *pkt)
{
	/* With a byte to spare, the node sees that a longer packet is too big. */
	static uint8_t flat[HOPSEAL_MTU + 1];
	size_t len = net_buf_linearize(flat, sizeof(flat), pkt->buffer, 0, net_pkt_get_len(pkt));
	int err = hopseal_node_send_ipv6(node, flat, len);

	/* The node counts a lack of room or of a route itself, but not its caller's mistakes. */
	if (err == -EBADMSG) {
		hopseal_node_count(node, HOPSEAL_REASON_MESSAGE_MALFORMED);
	} else if (err == -EINVAL || err == -EACCES) {
		hopseal_node_count(node, HOPSEAL_REASON_UNDELIVERABLE);
	}
}

static struct net_pkt *new_packet(const struct hopseal_headers *headers)
{
	size_t len = hopseal_lowpan_full_size(headers);
	struct net_pkt *pkt = net_pkt_alloc_from_slab(&hopseal_rx_packets, K_NO_WAIT);
	struct net_buf *buffer;
	struct hopseal_writer w;

	if (pkt == NULL) {
		return NULL;
	}
	buffer = net_buf_alloc_len(&hopseal_rx_buffers, len, K_NO_WAIT);
	if (buffer == NULL) {
		net_pkt_unref(pkt);
		return NULL;
	}
	w = hopseal_writer_of(net_buf_add(buffer, len), len);
	hopseal_lowpan_put_full(&w, headers);
	hopseal_put(&w, headers->udp.payload, headers->udp.len);
	net_pkt_append_buffer(pkt, buffer);
	return pkt;
}

/* A socket sees only the IPv6 source. */
static bool source_holds(const struct hopseal_datagram *datagram,
			 const struct hopseal_headers *headers)
{
	bool holds = hopseal_ipv6_source_holds(hopseal_lock(), datagram, headers);

	hopseal_unlock();
	return holds;
}

enum hopseal_reason hopseal_lowpan_expand(struct net_if *iface,
					  const struct hopseal_datagram *datagram,
					  struct net_pkt **pkt)
{
	struct hopseal_headers headers;

	if (!hopseal_lowpan_parse(datagram, &headers)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (!source_holds(datagram, &headers)) {
		return HOPSEAL_REASON_FRAME_MISADDRESSED;
	}
	*pkt = new_packet(&headers);
	if (*pkt == NULL) {
		return HOPSEAL_REASON_PORT_OVERRUN;
	}
	net_pkt_set_iface(*pkt, iface);
	net_pkt_set_family(*pkt, AF_INET6);
	set_link_addr(net_pkt_lladdr_src(*pkt), &datagram->source);
	set_link_addr(net_pkt_lladdr_dst(*pkt), &datagram->destination);
	return HOPSEAL_REASON_NONE;
}
