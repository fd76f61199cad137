/* SPDX-License-Identifier: Apache-2.0 */

#include <stdlib.h>

#include "alloc.h"
#include "common/util.h"
#include "network.h"

#define BAUD          115200
#define BITS_PER_BYTE 10
/* Bytes cross in bursts, so that each does not take an event. */
#define BURST         18
/* A frame is taken while no more than this waits, as with Zephyr's shell. */
#define OUT_BUFFER    128

static const uint8_t ending[] = {'\r', '\n'};

static struct host_queue *queue_of(const struct host_node *node)
{
	return &node->network->medium.queue;
}

static void start_burst(struct host_node *node, struct host_wire *wire)
{
	if (wire->crossing == 0 && wire->len > 0) {
		wire->crossing = HOPSEAL_MIN(wire->len, BURST);
		host_queue_set(queue_of(node), &wire->timer,
			       queue_of(node)->now +
				       (HOPSEAL_SECONDS(wire->crossing) * BITS_PER_BYTE + BAUD -
					1) / BAUD);
	}
}

static size_t end_burst(struct host_node *node, struct host_wire *wire, uint8_t burst[BURST])
{
	size_t len = wire->crossing;

	memcpy(burst, wire->bytes, len);
	wire->len -= len;
	memmove(wire->bytes, &wire->bytes[len], wire->len);
	wire->crossing = 0;
	start_burst(node, wire);
	return len;
}

static size_t add(struct host_wire *wire, const void *bytes, size_t len)
{
	len = HOPSEAL_MIN(len, HOST_SERIAL_BYTES - wire->len);
	if (wire->bytes == NULL) {
		wire->bytes = host_alloc(HOST_SERIAL_BYTES);
	}
	if (len > 0) {
		memcpy(&wire->bytes[wire->len], bytes, len);
		wire->len += len;
	}
	return len;
}

static void show(struct host_node *node, const void *bytes, size_t len)
{
	const struct host_observer *observer = &node->network->observer;

	if (observer->serial != NULL) {
		observer->serial(observer->ctx, node, bytes, len);
	}
}

static void arrived(struct host_timer *timer)
{
	struct host_node *node = HOST_CONTAINER(timer, struct host_node, serial.in.timer);
	uint8_t burst[BURST];
	size_t len = end_burst(node, &node->serial.in, burst);

	for (size_t i = 0; i < len && node->powered; i++) {
		host_node_serial_input(node, burst[i]);
	}
}

static void left(struct host_timer *timer)
{
	struct host_node *node = HOST_CONTAINER(timer, struct host_node, serial.out.timer);
	uint8_t burst[BURST];

	show(node, burst, end_burst(node, &node->serial.out, burst));
	host_node_console_pass(node, node->console_lines);
}

size_t host_node_serial_write(struct host_node *node, const uint8_t *bytes, size_t len)
{
	struct host_wire *wire = &node->serial.in;

	len = add(wire, bytes, len);
	wire->timer.fire = arrived;
	start_burst(node, wire);
	return len;
}

static void send_paced(struct host_node *node, const char *line, size_t len)
{
	struct host_wire *wire = &node->serial.out;

	(void)add(wire, line, len);
	(void)add(wire, ending, sizeof(ending));
	wire->timer.fire = left;
	start_burst(node, wire);
}

void host_serial_line(struct host_node *node, const char *line, size_t len)
{
	if (node->serial.out.len > 0) {
		send_paced(node, line, len);
	} else {
		show(node, line, len);
		show(node, ending, sizeof(ending));
	}
}

bool host_serial_frame(struct host_node *node, const char *frame, size_t len)
{
	if (node->serial.out.len > OUT_BUFFER) {
		return false;
	}
	send_paced(node, frame, len);
	return true;
}

void host_serial_reset(struct host_node *node)
{
	host_queue_cancel(queue_of(node), &node->serial.out.timer);
	node->serial.out.len = 0;
	node->serial.out.crossing = 0;
}

void host_serial_free(struct host_serial *serial)
{
	free(serial->in.bytes);
	free(serial->out.bytes);
}
