/* SPDX-License-Identifier: Apache-2.0 */

#include "l2.h"

#include <zephyr/kernel.h>
#include <zephyr/net/ieee802154_radio.h>
#include <zephyr/net/net_if.h>
#include <zephyr/net/net_l2.h>
#include <zephyr/sys/byteorder.h>

#include "lowpan.h"
#include "runner.h"

static struct net_if *interface;
static bool node_running;

static K_FIFO_DEFINE(frames);
static K_FIFO_DEFINE(outbound);
static K_FIFO_DEFINE(inbound);

/* Most looks find nothing, and those need not take the kernel's lock. */
static ALWAYS_INLINE struct net_pkt *next_of(struct k_fifo *fifo)
{
	return k_fifo_is_empty(fifo) ? NULL : k_fifo_get(fifo, K_NO_WAIT);
}

static void count(enum hopseal_reason reason)
{
	hopseal_node_count(hopseal_lock(), reason);
	hopseal_unlock();
}

/* The driver calls this. The interface stays down until it has the credential's address. */
void ieee802154_init(struct net_if *iface)
{
	interface = iface;
	net_if_flag_set(iface, NET_IF_NO_AUTO_START);
	net_if_flag_set(iface, NET_IF_IPV6_NO_ND);
	net_if_flag_set(iface, NET_IF_IPV6_NO_MLD);
	net_if_flag_clear(iface, NET_IF_IPV4);
}

static bool add_address(const struct hopseal_addr *addr)
{
	struct in6_addr ipv6;

	hopseal_addr_to_ipv6(addr, &ipv6);
	return net_if_ipv6_addr_add(interface, &ipv6, NET_ADDR_AUTOCONF, 0) != NULL;
}

int hopseal_l2_up(const struct hopseal_node_info *info)
{
	struct hopseal_addr addr = info->addr;

	/* Zephyr sends from the first link-local address, so the anycast one comes second. */
	if (net_if_set_link_addr(interface, addr.bytes, sizeof(addr.bytes), NET_LINK_IEEE802154) !=
		    0 ||
	    !add_address(&addr) ||
	    (info->role == HOPSEAL_ROLE_SINK && !add_address(&hopseal_addr_sink))) {
		return -EIO;
	}
	node_running = true;
	return net_if_up(interface) == 0 ? 0 : -EIO;
}

#ifdef CONFIG_HOPSEAL_PREFIX

static atomic_t prefix_changed;

void hopseal_l2_prefix_changed(void)
{
	(void)atomic_set(&prefix_changed, true);
	hopseal_runner_wake();
}

/* Zephyr then sends from this address to any that is global. The node routes those to the sink. */
static void take_prefix(void)
{
	static struct in6_addr global;
	struct hopseal_node_info info = {0};

	(void)hopseal_node_info(hopseal_lock(), &info);
	hopseal_unlock();
	if (global.s6_addr[0] != 0) {
		(void)net_if_ipv6_addr_rm(interface, &global);
	}
	hopseal_addr_to_ipv6(&info.addr, &global);
	memcpy(global.s6_addr, info.prefix, sizeof(info.prefix));
	if (global.s6_addr[0] != 0 &&
	    net_if_ipv6_addr_add(interface, &global, NET_ADDR_AUTOCONF, 0) == NULL) {
		count(HOPSEAL_REASON_TABLE_FULL);
	}
}

/* This runs after every frame. */
static void follow_prefix(void)
{
	if (atomic_get(&prefix_changed) != 0) {
		(void)atomic_clear(&prefix_changed);
		take_prefix();
	}
}

#else

#define follow_prefix() ((void)0)

#endif /* CONFIG_HOPSEAL_PREFIX */

/*
 * The driver gives no time without Nordic's binary library, so a frame's buffer notes when it came.
 * A frame that asks for an ACK comes only once that has been sent.
 */
#define ASKS_FOR_ACK BIT(5)
#define ACK_US       544U

BUILD_ASSERT(CONFIG_NET_PKT_BUF_USER_DATA_SIZE >= sizeof(uint32_t));

static void note_arrival(struct net_pkt *pkt)
{
	sys_put_le32((uint32_t)k_uptime_ticks(), net_buf_user_data(pkt->buffer));
}

static uint64_t arrival_us(struct net_pkt *pkt)
{
	uint64_t now = k_uptime_ticks();
	uint32_t waited = (uint32_t)now - sys_get_le32(net_buf_user_data(pkt->buffer));

	return k_ticks_to_us_floor64(now - waited);
}

bool hopseal_l2_take_frame(struct hopseal_node *node)
{
	struct net_pkt *pkt = next_of(&frames);
	uint8_t frame[HOPSEAL_FRAME_MAX];

	if (pkt == NULL) {
		return false;
	}

	size_t len = net_pkt_get_len(pkt);
	uint64_t at = arrival_us(pkt);
	int8_t rssi_dbm = (int8_t)CLAMP(net_pkt_ieee802154_rssi_dbm(pkt), INT8_MIN, INT8_MAX);
	bool whole = IN_RANGE(len, 1, sizeof(frame)) && net_pkt_read(pkt, frame, len) == 0;

	/* The driver needs this buffer for the ACK of whatever the node sends in answer. */
	net_pkt_unref(pkt);
	if (whole) {
		at -= (frame[0] & ASKS_FOR_ACK) != 0 ? MIN(at, ACK_US) : 0;
		hopseal_node_received_at(node, frame, len, rssi_dbm, at);
	} else {
		hopseal_node_count(node, HOPSEAL_REASON_FRAME_MALFORMED);
	}
	return true;
}

bool hopseal_l2_take_packet(struct hopseal_node *node)
{
	struct net_pkt *pkt = next_of(&outbound);

	if (pkt == NULL) {
		return false;
	}
	hopseal_lowpan_send(node, pkt);
	net_pkt_unref(pkt);
	return true;
}

void hopseal_l2_datagram(void *ctx, const struct hopseal_datagram *datagram)
{
	struct net_pkt *pkt;
	enum hopseal_reason refusal = hopseal_lowpan_expand(interface, datagram, &pkt);

	if (refusal == HOPSEAL_REASON_NONE) {
		k_fifo_put(&inbound, pkt);
		/* One from the gateway comes on another thread. */
		if (hopseal_addr_equal(&datagram->source, &hopseal_addr_sink)) {
			hopseal_runner_wake();
		}
	} else {
		count(refusal);
	}
}

void hopseal_l2_deliver(void)
{
	struct net_pkt *pkt;

	follow_prefix();
	while ((pkt = next_of(&inbound)) != NULL) {
		if (net_recv_data(interface, pkt) != 0) {
			net_pkt_unref(pkt);
			count(HOPSEAL_REASON_PORT_OVERRUN);
		}
	}
}

/*
 * The driver's frames have no address family. A packet that has one was made on this node: a
 * datagram from hopseal_l2_deliver(), or the stack's own copy of a multicast that it sent.
 */
static enum net_verdict l2_recv(struct net_if *iface, struct net_pkt *pkt)
{
	if (net_pkt_family(pkt) == AF_INET6) {
		return NET_CONTINUE;
	}
	note_arrival(pkt);
	k_fifo_put(&frames, pkt);
	hopseal_runner_wake();
	return NET_OK;
}

/*
 * Zephyr gives a socket's caller no error from here, so nothing is lost by queueing the packet,
 * and the caller's stack need not have room for the core.
 */
static int l2_send(struct net_if *iface, struct net_pkt *pkt)
{
	int len = (int)net_pkt_get_len(pkt);

	k_fifo_put(&outbound, pkt);
	hopseal_runner_wake();
	return len;
}

/* A running node stays up: its radio would go on acknowledging frames that Zephyr then drops. */
static int l2_enable(struct net_if *iface, bool up)
{
	if (!node_running) {
		return -ENETDOWN;
	}
	return up ? 0 : -ENOTSUP;
}

static enum net_l2_flags l2_flags(struct net_if *iface)
{
	return NET_L2_MULTICAST | NET_L2_MULTICAST_SKIP_JOIN_SOLICIT_NODE;
}

NET_L2_INIT(CUSTOM_IEEE802154_L2, l2_recv, l2_send, l2_enable, l2_flags);
