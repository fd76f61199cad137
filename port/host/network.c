/* SPDX-License-Identifier: Apache-2.0 */

#include "network.h"

#include <stdlib.h>

#include "alloc.h"

/* P256-Cortex-M4's instructions for each operation, at the nRF52840's 46 in a microsecond. */
#define INSTRUCTIONS_PER_US 46

static const uint32_t curve_instructions[HOST_CURVE_OPS] = {
	[HOPSEAL_CURVE_PUBLIC_KEY] = 228000,
	[HOPSEAL_CURVE_ECDH] = 648000,
	[HOPSEAL_CURVE_SIGN] = 263000,
	[HOPSEAL_CURVE_VERIFY] = 697000,
};

static struct host_node *node_of(struct host_radio *radio)
{
	return HOST_CONTAINER(radio, struct host_node, radio);
}

static void on_transmit(void *ctx, struct host_radio *radio, struct host_frame *frame,
			struct host_fate *fate)
{
	struct host_network *network = ctx;
	struct host_node *sender = radio != NULL ? node_of(radio) : NULL;

	if (network->observer.frame != NULL) {
		network->observer.frame(network->observer.ctx, sender, frame);
	}
	if (sender != NULL && network->hook != NULL) {
		network->hook(network->hook_ctx, sender, frame, fate);
	}
}

static void on_received(struct host_radio *radio, const struct host_frame *frame, int8_t rssi_dbm)
{
	/* A copy of the exact size lets the sanitizers see a read past the frame's end. */
	uint8_t *bytes = host_alloc(frame->len);
	struct host_node *node = node_of(radio);

	host_supply_frame(node);
	memcpy(bytes, frame->data, frame->len);
	hopseal_node_received_at(host_node_core(node), bytes, frame->len, rssi_dbm,
				 host_node_clock(node) - radio->waited_us);
	free(bytes);
}

static void on_sent(struct host_radio *radio, enum hopseal_tx_result result)
{
	if (result != HOPSEAL_TX_BUSY && result != HOPSEAL_TX_FAILED) {
		host_supply_frame(node_of(radio));
	}
	hopseal_node_sent(host_node_core(node_of(radio)), result);
}

static void on_detected(struct host_radio *radio, int8_t dbm)
{
	hopseal_node_energy_detected(host_node_core(node_of(radio)), dbm);
}

static void on_changed(struct host_radio *radio)
{
	host_supply_update(node_of(radio));
}

struct host_network *host_network_new(const struct host_channel *channel)
{
	static const struct host_medium_ops ops = {
		.transmit = on_transmit,
		.received = on_received,
		.sent = on_sent,
		.detected = on_detected,
		.changed = on_changed,
	};
	struct host_network *network = host_alloc(sizeof(*network));

	network->application = &hopseal_application;
	network->medium.ops = &ops;
	network->medium.ctx = network;
	network->medium.air.channel = *channel;
	return network;
}

void host_network_free(struct host_network *network)
{
	if (network == NULL) {
		return;
	}
	for (size_t i = 0; i < host_network_size(network); i++) {
		struct host_node *node = host_network_node(network, i);

		host_radio_free(&node->radio);
		host_serial_free(&node->serial);
		host_slots_free(&node->slots);
		free(node->boot);
		free(node);
	}
	host_medium_free(&network->medium);
	free(network);
}

struct host_node *host_network_add(struct host_network *network, struct host_position position)
{
	struct host_node *node = host_alloc(sizeof(*node));

	node->network = network;
	node->index = host_network_size(network);
	for (size_t op = 0; op < HOST_CURVE_OPS; op++) {
		node->curve_us[op] = curve_instructions[op] / INSTRUCTIONS_PER_US;
	}
	node->battery_mv = CONFIG_HOPSEAL_SUPPLY_MV;
	host_flash_init(&node->flash);
	host_radio_attach(&node->radio, &network->medium, position);
	return node;
}

size_t host_network_size(const struct host_network *network)
{
	return network->medium.radio_count;
}

struct host_node *host_network_node(const struct host_network *network, size_t index)
{
	return index < host_network_size(network) ? node_of(network->medium.radios[index]) : NULL;
}

uint64_t host_network_now(const struct host_network *network)
{
	return network->medium.queue.now;
}

bool host_network_run(struct host_network *network, uint64_t until, bool (*done)(void *ctx),
		      void *ctx)
{
	bool more = true;

	while (network->fault == NULL) {
		if (done != NULL && done(ctx)) {
			return true;
		}
		if (!more) {
			break;
		}
		more = host_queue_step(&network->medium.queue, until);
	}
	return false;
}

void host_network_inject(struct host_network *network, uint64_t at, struct host_position from,
			 const struct host_frame *frame)
{
	const struct host_antenna antenna = {
		.index = HOST_NO_NODE,
		.position = from,
		.channel = HOST_ANY_CHANNEL,
	};

	host_medium_inject(&network->medium, at, &antenna, frame);
}
