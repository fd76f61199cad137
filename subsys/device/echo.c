/* SPDX-License-Identifier: Apache-2.0 */

#include "device/echo.h"

#include <errno.h>

#include "node/node.h"

#define PROTOCOL_ICMPV6  58
#define ECHO_REQUEST     128
#define ECHO_REPLY       129
#define HOP_LIMIT        64
#define IPV6_HEADER_SIZE 40
#define ECHO_HEADER_SIZE 8
#define DATA_AT          (IPV6_HEADER_SIZE + ECHO_HEADER_SIZE)
#define IDENTIFIER       0x4853U

/* The data must be in its place in the packet. `mark` is the identifier and the sequence number. */
static int send(struct hopseal_echo *echo, struct hopseal_headers *headers, uint8_t type,
		uint32_t mark, size_t len)
{
	uint8_t *message = &echo->packet[IPV6_HEADER_SIZE];
	struct hopseal_writer w = hopseal_writer_of(echo->packet, DATA_AT);
	struct hopseal_writer checksum = hopseal_writer_of(&message[2], 2);

	headers->protocol = PROTOCOL_ICMPV6;
	headers->hop_limit = HOP_LIMIT;
	headers->full_size = IPV6_HEADER_SIZE;
	headers->udp = (struct hopseal_udp){.payload = message, .len = ECHO_HEADER_SIZE + len};
	hopseal_lowpan_put_full(&w, headers);
	hopseal_put_be(&w, (uint32_t)type << 24, 4);
	hopseal_put_be(&w, mark, 4);
	hopseal_put_be(&checksum, hopseal_lowpan_payload_checksum(headers), 2);
	return hopseal_node_send_ipv6(echo->device->node, echo->packet, DATA_AT + len);
}

static bool has_address(const uint8_t *address, const uint8_t *prefix,
			const struct hopseal_addr *addr)
{
	uint8_t own[HOPSEAL_IPV6_ADDR_SIZE];

	hopseal_lowpan_address(prefix, addr, own);
	return memcmp(address, own, sizeof(own)) == 0;
}

static bool is_ours(const struct hopseal_env *env, const uint8_t *address)
{
	return has_address(address, NULL, &env->addr) ||
	       has_address(address, hopseal_prefix(env), &env->addr) ||
	       has_address(address, NULL, &hopseal_addr_broadcast) ||
	       (env->role == HOPSEAL_ROLE_SINK && has_address(address, NULL, &hopseal_addr_sink));
}

static void answer(struct hopseal_echo *echo, const struct hopseal_headers *request, uint32_t mark,
		   struct hopseal_span data)
{
	struct hopseal_headers reply = {0};

	memcpy(reply.destination, request->source, sizeof(reply.destination));
	memcpy(reply.source, request->destination, sizeof(reply.source));
	if (reply.source[0] == 0xff) {
		hopseal_lowpan_address(NULL, &echo->device->node->env.addr, reply.source);
	}
	memcpy(&echo->packet[DATA_AT], data.data, data.len);
	/* The node counts a lack of room or of a route. */
	(void)send(echo, &reply, ECHO_REPLY, mark, data.len);
}

static void print_reply(struct hopseal_echo *echo, const uint8_t *source, uint32_t mark, size_t len)
{
	struct hopseal_addr from = hopseal_lowpan_owner(source);
	struct hopseal_encoder *out = hopseal_print_begin(echo->device, "pong");

	hopseal_encode_addr(out, "from", &from);
	hopseal_encode_uint(out, "bytes", len);
	hopseal_encode_uint(out, "seq", mark & UINT16_MAX);
	hopseal_print_end(echo->device);
}

bool hopseal_echo_receive(struct hopseal_echo *echo, const struct hopseal_datagram *datagram,
			  const struct hopseal_headers *headers)
{
	const struct hopseal_node *node = echo->device->node;
	struct hopseal_reader r =
		hopseal_reader_of(hopseal_span_of(headers->udp.payload, headers->udp.len));
	uint8_t type = (uint8_t)(hopseal_get_be(&r, 4) >> 24);
	uint32_t mark = hopseal_get_be(&r, 4);

	if (headers->protocol != PROTOCOL_ICMPV6 || r.failed || r.left > HOPSEAL_MTU - DATA_AT ||
	    hopseal_lowpan_payload_checksum(headers) != 0 ||
	    !is_ours(&node->env, headers->destination) ||
	    !hopseal_ipv6_source_holds(node, datagram, headers)) {
		return false;
	}
	if (type == ECHO_REQUEST) {
		answer(echo, headers, mark, hopseal_take_rest(&r));
		return true;
	}
	if (type == ECHO_REPLY && mark >> 16 == IDENTIFIER) {
		print_reply(echo, headers->source, mark, r.left);
		return true;
	}
	return false;
}

/* A node with a prefix pings global addresses. The gateway's is the anycast one under it. */
static int ping_command(struct hopseal_request *request)
{
	struct hopseal_echo *echo = request->state;
	const struct hopseal_env *env = &request->node->env;
	bool to_gateway = strcmp(request->arguments[0], "gateway") == 0;
	struct hopseal_addr to = hopseal_addr_sink;
	struct hopseal_headers headers = {0};
	int32_t len;

	if ((!to_gateway && hopseal_parse_addr(request->arguments[0], &to) != 0) ||
	    hopseal_parse_quantity(request->arguments[1], HOPSEAL_UNIT_COUNT, &len) != 0 ||
	    len < 0 || hopseal_addr_equal(&to, &hopseal_addr_broadcast)) {
		return -EINVAL;
	}
	if (len > HOPSEAL_MTU - DATA_AT) {
		return -EMSGSIZE;
	}
	if (to_gateway && hopseal_prefix(env) == NULL) {
		return -EHOSTUNREACH;
	}
	hopseal_lowpan_address(hopseal_prefix(env), &env->addr, headers.source);
	hopseal_lowpan_address(hopseal_prefix(env), &to, headers.destination);
	for (int32_t i = 0; i < len; i++) {
		echo->packet[DATA_AT + i] = (uint8_t)i;
	}
	return send(echo, &headers, ECHO_REQUEST, IDENTIFIER << 16 | ++echo->sequence, (size_t)len);
}

void hopseal_echo_init(struct hopseal_echo *echo, struct hopseal_device *device)
{
	static const struct hopseal_command command = {
		{"ping", NULL}, "EUI64|gateway BYTES", "Send an echo request", ping_command};

	echo->device = device;
	echo->commands =
		(struct hopseal_command_set){.commands = &command, .count = 1, .state = echo};
	hopseal_commands_add(&device->builtin.set, &echo->commands);
}
