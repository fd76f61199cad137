/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of the gateway's service call in one another. */

#ifndef HOPSEAL_SERVICES_GATEWAY_INTERNAL_H_
#define HOPSEAL_SERVICES_GATEWAY_INTERNAL_H_

#include "device/device.h"
#include "node/node.h"

enum hopseal_gateway_kind {
	HOPSEAL_GATEWAY_LINE = 1,
	HOPSEAL_GATEWAY_PACKET = 2,
	HOPSEAL_GATEWAY_PREFIX = 3,
	HOPSEAL_GATEWAY_UNDELIVERED = 4,
	HOPSEAL_GATEWAY_ROUTE = 5,
};

static inline uint64_t hopseal_gateway_now(const struct hopseal_gateway *gateway)
{
	const struct hopseal_env *env = &gateway->device->node->env;

	return env->port->now(env->ctx);
}

/* outbound.c: messages for the gateway. */

extern const struct hopseal_uplink hopseal_gateway_uplink;

/* Queues a message that is made of several parts, whole or not at all. */
bool hopseal_gateway_put(struct hopseal_gateway *gateway, enum hopseal_gateway_kind kind,
			 const struct hopseal_span *parts, size_t count);
/* Queues as many of the answers, events and routes that wait as there is room for. */
void hopseal_gateway_fill(struct hopseal_gateway *gateway);

/* inbound.c: carries out the gateway's messages in turn. Returns when to call it again. */
uint64_t hopseal_gateway_serve(struct hopseal_gateway *gateway, uint64_t now);

#endif /* HOPSEAL_SERVICES_GATEWAY_INTERNAL_H_ */
