/* SPDX-License-Identifier: Apache-2.0 */

/* A UDP socket for each component's port, and the loop that serves them and the application. */

#include <zephyr/net/socket.h>

#include "../l2.h"
#include "mgmt.h"
#include "mgmt/records.h"
#include "node/ipv6.h"

/* What the node counts when it refuses a packet, and what it would have told its caller. */
static const struct {
	enum hopseal_reason reason;
	int err;
} refusals[] = {
	{HOPSEAL_REASON_QUEUE_FULL, -ENOBUFS},   {HOPSEAL_REASON_NO_ROUTE, -EHOSTUNREACH},
	{HOPSEAL_REASON_TOO_BIG, -EMSGSIZE},     {HOPSEAL_REASON_MESSAGE_MALFORMED, -EINVAL},
	{HOPSEAL_REASON_UNDELIVERABLE, -EINVAL},
};

static struct zsock_pollfd socks[HOPSEAL_COMPONENTS];
static uint16_t ports[HOPSEAL_COMPONENTS];
static size_t count;

static int socket_of(uint16_t port)
{
	for (size_t i = 0; i < count; i++) {
		if (ports[i] == port) {
			return socks[i].fd;
		}
	}
	return -1;
}

static int open_socket(uint16_t port)
{
	const struct sockaddr_in6 local = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	const int loop = 0;
	int sock = zsock_socket(AF_INET6, SOCK_DGRAM, IPPROTO_UDP);

	if (sock < 0) {
		return -errno;
	}
	if (zsock_bind(sock, (const struct sockaddr *)&local, sizeof(local)) < 0 ||
	    (IS_ENABLED(CONFIG_HOPSEAL_COMMANDS) &&
	     zsock_setsockopt(sock, IPPROTO_IPV6, IPV6_MULTICAST_LOOP, &loop, sizeof(loop)) < 0)) {
		int err = -errno;

		(void)zsock_close(sock);
		return err;
	}
	hopseal_lock();
	socks[count] = (struct zsock_pollfd){.fd = sock, .events = ZSOCK_POLLIN};
	ports[count++] = port;
	hopseal_unlock();
	return 0;
}

static int send_to(int sock, const struct hopseal_addr *to, const struct hopseal_udp *udp,
		   int flags)
{
	struct sockaddr_in6 peer = {.sin6_family = AF_INET6,
				    .sin6_port = htons(udp->destination_port)};

	hopseal_addr_to_ipv6(to, &peer.sin6_addr);
	if (zsock_sendto(sock, udp->payload, udp->len, flags, (struct sockaddr *)&peer,
			 sizeof(peer)) < 0) {
		return -errno;
	}
	return 0;
}

/*
 * sendto() only leaves the packet for Hopseal's thread, and never hears of a refusal. A command
 * holds the node's lock, so the packet is handed over here, and what the node counts is about it.
 */
static int send_from_command(int sock, const struct hopseal_addr *to, const struct hopseal_udp *udp)
{
	struct hopseal_node *node = hopseal_device_get()->node;
	struct hopseal_node_info self;
	uint32_t before[ARRAY_SIZE(refusals)];

	if (hopseal_node_info(node, &self) != 0) {
		return -ENETDOWN;
	}
	/* Zephyr would loop this back, where the other ports refuse it. */
	if (hopseal_addr_equal(to, &self.addr) ||
	    (self.role == HOPSEAL_ROLE_SINK && hopseal_addr_equal(to, &hopseal_addr_sink))) {
		return -EINVAL;
	}
	while (hopseal_l2_take_packet(node)) {
	}
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		before[i] = hopseal_node_counter(node, refusals[i].reason);
	}
	if (send_to(sock, to, udp, ZSOCK_MSG_DONTWAIT) != 0) {
		return -ENOBUFS;
	}
	(void)hopseal_l2_take_packet(node);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		if (hopseal_node_counter(node, refusals[i].reason) != before[i]) {
			return refusals[i].err;
		}
	}
	return 0;
}

int hopseal_sockets_send(void *ctx, const struct hopseal_addr *to, const struct hopseal_udp *udp)
{
	int sock = socket_of(udp->source_port);

	if (sock < 0) {
		return -ENETDOWN;
	}
	if (IS_ENABLED(CONFIG_HOPSEAL_SHELL) && hopseal_worker_is_current()) {
		return send_from_command(sock, to, udp);
	}
	return send_to(sock, to, udp, 0);
}

static void receive(struct hopseal_device *device, size_t index)
{
	/* With a byte to spare, a longer datagram is not cut down to a valid one. */
	static uint8_t payload[CONFIG_HOPSEAL_COMPONENT_RX_BYTES + 1];
	struct sockaddr_in6 source;
	socklen_t source_len = sizeof(source);
	struct hopseal_addr from;
	ssize_t len = zsock_recvfrom(socks[index].fd, payload, sizeof(payload), ZSOCK_MSG_DONTWAIT,
				     (struct sockaddr *)&source, &source_len);

	if (len < 0) {
		return;
	}

	const struct hopseal_udp udp = {
		.source_port = ntohs(source.sin6_port),
		.destination_port = ports[index],
		.payload = payload,
		.len = (size_t)len,
	};
	struct hopseal_node *node = hopseal_lock();

	hopseal_addr_from_ipv6(&source.sin6_addr, &from);
	if (udp.len == sizeof(payload)) {
		hopseal_node_count(node, HOPSEAL_REASON_TOO_BIG);
	} else if (hopseal_ipv6_is_foreign(node, source.sin6_addr.s6_addr) ||
		   !hopseal_device_receive(device, &from, &udp)) {
		hopseal_node_count(node, HOPSEAL_REASON_UNDELIVERABLE);
	}
	hopseal_unlock();
}

static int start(struct hopseal_device *device, const struct hopseal_application *application)
{
	static atomic_t started;
	int err = hopseal_start_result();

	if (err == -EAGAIN || atomic_set(&started, 1) != 0) {
		return err == -EAGAIN ? err : -EALREADY;
	}
	if (application != NULL) {
		hopseal_lock();
		hopseal_device_start_application(device, application);
		hopseal_unlock();
	}
	for (size_t index = 0; err == 0 && index < HOPSEAL_COMPONENTS; index++) {
		const struct hopseal_component *component = hopseal_device_component(device, index);

		if (component != NULL && component->port != 0 && socket_of(component->port) < 0) {
			err = open_socket(component->port);
		}
	}
	if (err != 0 && device->running) {
		hopseal_lock();
		hopseal_record_halted(&device->events.encoder, -EIO);
		hopseal_unlock();
	}
	return err;
}

int hopseal_run(const struct hopseal_application *application)
{
	struct hopseal_device *device = hopseal_device_get();
	int err = start(device, application);

	while (err == 0) {
		uint64_t due = hopseal_device_poll_application(device, hopseal_uptime_us());
		uint64_t now = hopseal_uptime_us();
		uint64_t wait_us = due > now ? MIN(due - now, HOPSEAL_LONGEST_SLEEP_US) : 0;

		if (zsock_poll(socks, (int)count, (int)DIV_ROUND_UP(wait_us, USEC_PER_MSEC)) < 0) {
			err = -errno;
		}
		for (size_t i = 0; i < count; i++) {
			if (socks[i].revents != 0) {
				receive(device, i);
			}
		}
	}
	return err;
}
