/* SPDX-License-Identifier: Apache-2.0 */

/* What a sink tells its gateway: packets, console lines and routes. */

#include "services/gateway/internal.h"

/* Lines and routes can wait where they are, so they leave room for a packet, which cannot. */
#define KEPT_FOR_PACKETS (HOPSEAL_MESSAGE_HEADER_SIZE + sizeof(struct hopseal_addr) + HOPSEAL_MTU)
#define LINE_SIZE_MAX    2048

_Static_assert(HOPSEAL_MESSAGE_HEADER_SIZE + LINE_SIZE_MAX + KEPT_FOR_PACKETS <=
		       CONFIG_HOPSEAL_GATEWAY_BYTES,
	       "the longest line must find room in the end");

static bool has_room(const struct hopseal_gateway *gateway, size_t len)
{
	return HOPSEAL_MESSAGE_HEADER_SIZE + len <= hopseal_stream_room(&gateway->stream);
}

bool hopseal_gateway_put(struct hopseal_gateway *gateway, enum hopseal_gateway_kind kind,
			 const struct hopseal_span *parts, size_t count)
{
	uint8_t header[HOPSEAL_MESSAGE_HEADER_SIZE];
	struct hopseal_writer w = hopseal_writer_of(header, sizeof(header));
	size_t len = hopseal_spans_len(parts, count);

	if (!gateway->session.open || !has_room(gateway, len)) {
		return false;
	}
	hopseal_put_u8(&w, (uint8_t)kind);
	hopseal_put_le(&w, (uint32_t)len, 2);
	hopseal_stream_write(&gateway->stream, hopseal_written(&w));
	for (size_t i = 0; i < count; i++) {
		hopseal_stream_write(&gateway->stream, parts[i]);
	}
	return true;
}

/* Returns whether the line is dealt with. */
static bool put_line(struct hopseal_gateway *gateway, const char *text)
{
	const struct hopseal_span line = hopseal_span_of((const uint8_t *)text, strlen(text));

	if (line.len > LINE_SIZE_MAX) {
		hopseal_node_count(gateway->device->node, HOPSEAL_REASON_CONSOLE_OVERRUN);
		return true;
	}
	return has_room(gateway, line.len + KEPT_FOR_PACKETS) &&
	       hopseal_gateway_put(gateway, HOPSEAL_GATEWAY_LINE, &line, 1);
}

static bool put_route(struct hopseal_gateway *gateway, const struct hopseal_addr *to, bool fresh)
{
	const uint8_t flag = fresh;
	const struct hopseal_span parts[] = {{to->bytes, sizeof(to->bytes)}, {&flag, sizeof(flag)}};

	return hopseal_gateway_put(gateway, HOPSEAL_GATEWAY_ROUTE, parts, HOPSEAL_COUNT(parts));
}

/* A new session is told of all the routes that there are. */
static void put_routes(struct hopseal_gateway *gateway)
{
	size_t *slot = &gateway->session.route_slot;
	struct hopseal_addr to;
	struct hopseal_addr via;

	for (; *slot < CONFIG_HOPSEAL_ROUTES && has_room(gateway, KEPT_FOR_PACKETS + LINE_SIZE_MAX);
	     ++*slot) {
		if (hopseal_node_route(gateway->device->node, *slot, &to, &via) == 0) {
			(void)put_route(gateway, &to, false);
		}
	}
}

void hopseal_gateway_fill(struct hopseal_gateway *gateway)
{
	struct hopseal_device *device = gateway->device;
	const char *line;

	while ((line = hopseal_backlog_oldest(&gateway->answers.backlog)) != NULL) {
		if (!put_line(gateway, line)) {
			return;
		}
		hopseal_backlog_release(&gateway->answers.backlog);
	}
	put_routes(gateway);
	while ((line = hopseal_backlog_oldest(&device->events.backlog)) != NULL &&
	       put_line(gateway, line)) {
		if (device->ops->carried != NULL) {
			device->ops->carried(device->ctx, line);
		}
		hopseal_device_release_event(device);
	}
}

static enum hopseal_reason take_packet(void *ctx, const struct hopseal_addr *origin,
				       const struct hopseal_headers *headers)
{
	struct hopseal_gateway *gateway = ctx;
	uint8_t head[HOPSEAL_UDP_HEADERS_FULL];
	struct hopseal_writer w = hopseal_writer_of(head, sizeof(head));
	const struct hopseal_span parts[] = {{origin->bytes, sizeof(origin->bytes)},
					     {head, headers->full_size},
					     {headers->udp.payload, headers->udp.len}};

	if (!gateway->session.open) {
		return HOPSEAL_REASON_NO_ROUTE;
	}
	hopseal_lowpan_put_full(&w, headers);
	if (!hopseal_gateway_put(gateway, HOPSEAL_GATEWAY_PACKET, parts, HOPSEAL_COUNT(parts))) {
		return HOPSEAL_REASON_PORT_OVERRUN;
	}
	hopseal_device_wake(gateway->device);
	return HOPSEAL_REASON_NONE;
}

/* The gateway hears of any other datagram in a line or a packet. */
static void heard(void *ctx, const struct hopseal_addr *origin, bool presence)
{
	struct hopseal_gateway *gateway = ctx;

	hopseal_spread_active(&gateway->spread, gateway->device->node, origin,
			      hopseal_gateway_now(gateway));
	if (!presence || !gateway->session.open) {
		return;
	}
	if (!put_route(gateway, origin, true)) {
		gateway->session.route_slot = 0;
	}
	hopseal_device_wake(gateway->device);
}

static void holds(void *ctx, const struct hopseal_addr *origin)
{
	struct hopseal_gateway *gateway = ctx;

	hopseal_spread_holds(&gateway->spread, gateway->device->node, origin);
	heard(gateway, origin, true);
}

const struct hopseal_uplink hopseal_gateway_uplink = {
	.packet = take_packet,
	.heard = heard,
	.holds = holds,
};
