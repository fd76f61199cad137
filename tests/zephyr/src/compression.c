/* SPDX-License-Identifier: Apache-2.0 */

#include <zephyr/net/net_if.h>
#include <zephyr/sys/byteorder.h>
#include <zephyr/ztest.h>

#include <hopseal/zephyr.h>

#include "lowpan.h"

/* IPHC with both addresses elided, then UDP from 61617 to 61617 with checksum 0x1234. */
static const uint8_t short_header[] = {0x7e, 0x33, 0xf3, 0x11, 0x12, 0x34};
static const struct hopseal_addr peer = {{0xf4, 0xce, 0x36, 1, 2, 3, 4, 5}};

static uint8_t packet[HOPSEAL_MTU];
static uint8_t compressed[HOPSEAL_MTU];
static struct hopseal_datagram sent;

int __wrap_hopseal_node_send(struct hopseal_node *node, const struct hopseal_addr *to,
			     const uint8_t *data, size_t len)
{
	memcpy(compressed, data, len);
	sent.destination = *to;
	sent.len = len;
	return 0;
}

static void put_address(uint8_t *out, const struct hopseal_addr *addr)
{
	struct in6_addr ipv6;

	hopseal_addr_to_ipv6(addr, &ipv6);
	memcpy(out, &ipv6, sizeof(ipv6));
}

/* Makes a UDP packet of len bytes in all, and gives it to the port. */
static void send_udp(const struct hopseal_addr *from, const struct hopseal_addr *to, size_t len)
{
	struct net_pkt *pkt =
		net_pkt_alloc_with_buffer(net_if_get_default(), len, AF_INET6, 0, K_NO_WAIT);
	struct net_ipv6_hdr ipv6 = {.vtc = 0x60,
				    .len = htons(len - NET_IPV6H_LEN),
				    .nexthdr = IPPROTO_UDP,
				    .hop_limit = 64};
	const struct net_udp_hdr udp = {.src_port = htons(61617),
					.dst_port = htons(61617),
					.len = ipv6.len,
					.chksum = htons(0x1234)};

	put_address(ipv6.src, from);
	put_address(ipv6.dst, to);
	for (size_t i = 0; i < len; i++) {
		packet[i] = (uint8_t)(i * 7);
	}
	memcpy(packet, &ipv6, sizeof(ipv6));
	memcpy(&packet[sizeof(ipv6)], &udp, sizeof(udp));

	zassert_not_null(pkt);
	zassert_ok(net_pkt_write(pkt, packet, len));
	net_pkt_cursor_init(pkt);
	hopseal_lowpan_send(hopseal_lock(), pkt);
	hopseal_unlock();
	net_pkt_unref(pkt);
}

static enum hopseal_reason expand(struct net_pkt **pkt)
{
	enum hopseal_reason reason;

	(void)hopseal_lock();
	reason = hopseal_lowpan_expand(net_if_get_default(), &sent, pkt);
	hopseal_unlock();
	return reason;
}

static void expect_round_trip(const struct hopseal_addr *to, size_t len)
{
	static uint8_t flat[HOPSEAL_MTU];
	struct net_pkt *pkt;

	send_udp(&sent.source, to, len);
	zassert_true(hopseal_addr_equal(&sent.destination, to));
	zassert_equal(expand(&pkt), HOPSEAL_REASON_NONE);
	zassert_equal(net_pkt_get_len(pkt), len);
	zassert_equal(net_buf_linearize(flat, sizeof(flat), pkt->buffer, 0, len), len);
	net_pkt_unref(pkt);
	zassert_mem_equal(flat, packet, len);
}

ZTEST(compression, test_both_headers_take_six_bytes)
{
	send_udp(&sent.source, &peer, NET_IPV6UDPH_LEN + 10);
	zassert_equal(sent.len, sizeof(short_header) + 10);
	zassert_mem_equal(compressed, short_header, sizeof(short_header));
}

ZTEST(compression, test_packets_come_back_unchanged)
{
	expect_round_trip(&peer, NET_IPV6UDPH_LEN + 1);
	expect_round_trip(&peer, HOPSEAL_MTU);
	expect_round_trip(&hopseal_addr_sink, 100);
	expect_round_trip(&hopseal_addr_broadcast, 100);
}

ZTEST(compression, test_a_false_source_is_refused)
{
	struct net_pkt *pkt;

	send_udp(&peer, &hopseal_addr_sink, 100);
	zassert_equal(expand(&pkt), HOPSEAL_REASON_FRAME_MISADDRESSED);
}

ZTEST(compression, test_a_header_cut_short_is_refused)
{
	struct net_pkt *pkt;

	send_udp(&sent.source, &peer, 100);
	for (sent.len = 0; sent.len < sizeof(short_header); sent.len++) {
		zassert_equal(expand(&pkt), HOPSEAL_REASON_MESSAGE_MALFORMED, "%zu", sent.len);
	}
}

ZTEST(compression, test_a_context_is_refused)
{
	struct net_pkt *pkt;

	send_udp(&sent.source, &peer, 100);
	compressed[1] |= 0x80;
	zassert_equal(expand(&pkt), HOPSEAL_REASON_MESSAGE_MALFORMED);
}

ZTEST(compression, test_unread_datagrams_are_bounded)
{
	struct net_pkt *held[CONFIG_HOPSEAL_RX_DATAGRAMS];
	struct net_pkt *extra;

	send_udp(&sent.source, &peer, 60);
	for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
		zassert_equal(expand(&held[i]), HOPSEAL_REASON_NONE);
	}
	zassert_equal(expand(&extra), HOPSEAL_REASON_PORT_OVERRUN);
	for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
		net_pkt_unref(held[i]);
	}
	expect_round_trip(&peer, 60);
}

static void before(void *fixture)
{
	sent = (struct hopseal_datagram){.data = compressed};
	memcpy(sent.source.bytes, net_if_get_link_addr(net_if_get_default())->addr,
	       sizeof(sent.source.bytes));
}

ZTEST_SUITE(compression, NULL, NULL, before, NULL, NULL);
