/* SPDX-License-Identifier: Apache-2.0 */

#include "services/readings/readings.h"

#include <errno.h>

#include "node/node.h"
#include "services/readings/format.h"

int hopseal_reading_send(struct hopseal_device *device, const struct hopseal_reading *reading)
{
	uint8_t payload[HOPSEAL_READING_MAX_SIZE];
	size_t len = hopseal_reading_encode(reading, payload);
	int32_t plain =
		hopseal_node_get(hopseal_device_lock(device), HOPSEAL_SETTING_PLAIN_READINGS);

	hopseal_device_unlock(device);
	if (plain == HOPSEAL_PLAIN_OFF) {
		return -ENOTSUP;
	}
	return hopseal_device_send(device, &hopseal_addr_sink, HOPSEAL_UDP_READINGS, payload, len);
}

static void start(void *state, struct hopseal_device *device, const struct hopseal_node_info *self)
{
	struct hopseal_readings *readings = state;

	readings->device = device;
	readings->sink = self->role == HOPSEAL_ROLE_SINK;
}

static bool takes(const void *state, const struct hopseal_udp *udp)
{
	const struct hopseal_readings *readings = state;

	return readings->sink;
}

static void print(struct hopseal_device *device, const struct hopseal_addr *from,
		  const struct hopseal_reading *reading)
{
	struct hopseal_encoder *out = hopseal_print_begin(device, "reading");

	hopseal_encode_addr(out, "from", from);
	hopseal_encode_uint(out, "boot", reading->boot_id);
	hopseal_encode_uint(out, "seq", reading->seq);
	hopseal_encode_decimal(out, "celsius", reading->centi_celsius, 2);
	hopseal_print_end(device);
}

/* Not from poll(), which an image with no worker thread never calls. */
static uint32_t now_s(struct hopseal_device *device)
{
	const struct hopseal_env *env = &hopseal_device_lock(device)->env;
	uint64_t now = env->port->now(env->ctx);

	hopseal_device_unlock(device);
	return (uint32_t)(now / HOPSEAL_SECONDS(1));
}

static enum hopseal_reason receive(void *state, const struct hopseal_addr *from,
				   const struct hopseal_udp *udp)
{
	struct hopseal_readings *readings = state;
	struct hopseal_reading reading;
	enum hopseal_ledger_verdict verdict;

	if (hopseal_reading_decode(udp->payload, udp->len, &reading) != 0) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}

	verdict = hopseal_ledger_enter(&readings->ledger, from, &reading, now_s(readings->device));
	if (verdict == HOPSEAL_LEDGER_DUPLICATE) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	print(readings->device, from, &reading);
	return verdict == HOPSEAL_LEDGER_NEW_EVICTING ? HOPSEAL_REASON_EVICTED
						      : HOPSEAL_REASON_NONE;
}

const struct hopseal_component hopseal_readings_component = {
	.start = start,
	.port = HOPSEAL_UDP_READINGS,
	.takes = takes,
	.receive = receive,
};
