/* SPDX-License-Identifier: Apache-2.0 */

#include "lowpan.h"

#include <hopseal/zephyr.h>

#include <6lo.h>

#define DISPATCH_IPV6      0x41
#define DISPATCH_IPHC      0x60
#define DISPATCH_IPHC_MASK 0xe0
#define IPHC_SIZE          2
/* CID and DAC, in the second byte. */
#define IPHC_CONTEXT_BITS  0x84

/*
 * Received datagrams have pools of their own. In Zephyr's, a socket that nobody reads would take
 * the buffers that the radio driver needs, and the node would stop forwarding.
 */
NET_PKT_SLAB_DEFINE(hopseal_rx_packets, CONFIG_HOPSEAL_RX_DATAGRAMS);
NET_BUF_POOL_VAR_DEFINE(hopseal_rx_buffers, CONFIG_HOPSEAL_RX_DATAGRAMS, CONFIG_HOPSEAL_RX_BYTES,
			CONFIG_NET_PKT_BUF_USER_DATA_SIZE, NULL);

/* Compression takes elided addresses from these: the two ends of the path, not of the hop. */
static void set_link_addr(struct net_linkaddr *link, const struct hopseal_addr *addr)
{
	(void)net_linkaddr_create(link, addr->bytes, sizeof(addr->bytes), NET_LINK_IEEE802154);
}

static void owner_of(const uint8_t raw[NET_IPV6_ADDR_SIZE], struct hopseal_addr *addr)
{
	struct in6_addr ipv6;

	memcpy(&ipv6, raw, sizeof(ipv6));
	hopseal_addr_from_ipv6(&ipv6, addr);
}

static enum hopseal_reason compress(struct net_pkt *pkt, struct hopseal_addr *to)
{
	if (net_pkt_family(pkt) != AF_INET6 || pkt->buffer->len < NET_IPV6H_LEN) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (net_pkt_get_len(pkt) > HOPSEAL_MTU) {
		return HOPSEAL_REASON_TOO_BIG;
	}
	owner_of(NET_IPV6_HDR(pkt)->dst, to);
	*net_pkt_lladdr_src(pkt) = *net_if_get_link_addr(net_pkt_iface(pkt));
	set_link_addr(net_pkt_lladdr_dst(pkt), to);
	return net_6lo_compress(pkt, true) < 0 ? HOPSEAL_REASON_MESSAGE_MALFORMED
					       : HOPSEAL_REASON_NONE;
}

void hopseal_lowpan_send(struct hopseal_node *node, struct net_pkt *pkt)
{
	static uint8_t flat[HOPSEAL_MTU];
	struct hopseal_addr to;
	enum hopseal_reason refusal = compress(pkt, &to);

	if (refusal != HOPSEAL_REASON_NONE) {
		hopseal_node_count(node, refusal);
		return;
	}

	size_t len = net_buf_linearize(flat, sizeof(flat), pkt->buffer, 0, sizeof(flat));
	int err = hopseal_node_send(node, &to, flat, len);

	/* The node counts a lack of room or of a route itself, but not its caller's mistakes. */
	if (err == -EINVAL || err == -EACCES) {
		hopseal_node_count(node, HOPSEAL_REASON_UNDELIVERABLE);
	}
}

/* Zephyr's decompressor trusts more than this leaves to it. */
static bool header_supported(const struct hopseal_datagram *datagram)
{
	if (datagram->len < IPHC_SIZE) {
		return false;
	}
	if (datagram->data[0] == DISPATCH_IPV6) {
		return datagram->len > NET_IPV6H_LEN;
	}
	return (datagram->data[0] & DISPATCH_IPHC_MASK) == DISPATCH_IPHC &&
	       (datagram->data[1] & IPHC_CONTEXT_BITS) == 0;
}

/* One buffer with room for the full headers, so that decompressing allocates nothing. */
static struct net_pkt *copy_to_packet(struct net_if *iface, const struct hopseal_datagram *datagram)
{
	struct net_pkt *pkt = net_pkt_alloc_from_slab(&hopseal_rx_packets, K_NO_WAIT);
	struct net_buf *buffer;

	if (pkt == NULL) {
		return NULL;
	}
	buffer =
		net_buf_alloc_len(&hopseal_rx_buffers, datagram->len + NET_IPV6UDPH_LEN, K_NO_WAIT);
	if (buffer == NULL) {
		net_pkt_unref(pkt);
		return NULL;
	}
	net_buf_add_mem(buffer, datagram->data, datagram->len);
	net_pkt_append_buffer(pkt, buffer);
	net_pkt_set_iface(pkt, iface);
	net_pkt_set_family(pkt, AF_INET6);
	set_link_addr(net_pkt_lladdr_src(pkt), &datagram->source);
	set_link_addr(net_pkt_lladdr_dst(pkt), &datagram->destination);
	return pkt;
}

/* A socket sees only the IPv6 source, so that must name the node that the mesh says sent it. */
static enum hopseal_reason check_source(struct net_pkt *pkt, const struct hopseal_addr *source)
{
	struct hopseal_addr claimed;

	owner_of(NET_IPV6_HDR(pkt)->src, &claimed);
	if (hopseal_addr_equal(&claimed, source) ||
	    hopseal_addr_equal(&claimed, &hopseal_addr_sink)) {
		return HOPSEAL_REASON_NONE;
	}
	return HOPSEAL_REASON_FRAME_MISADDRESSED;
}

enum hopseal_reason hopseal_lowpan_expand(struct net_if *iface,
					  const struct hopseal_datagram *datagram,
					  struct net_pkt **pkt)
{
	enum hopseal_reason refusal;

	if (!header_supported(datagram)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	*pkt = copy_to_packet(iface, datagram);
	if (*pkt == NULL) {
		return HOPSEAL_REASON_PORT_OVERRUN;
	}
	refusal = net_6lo_uncompress(*pkt) ? check_source(*pkt, &datagram->source)
					   : HOPSEAL_REASON_MESSAGE_MALFORMED;
	if (refusal != HOPSEAL_REASON_NONE) {
		net_pkt_unref(*pkt);
	}
	return refusal;
}
