/* SPDX-License-Identifier: Apache-2.0 */

/* A node's serial port, at 115,200 baud in each direction. */

#ifndef HOST_SERIAL_H_
#define HOST_SERIAL_H_

#include "queue.h"

#define HOST_SERIAL_BYTES 4096

struct host_node;

/* Bytes on their way. The timer fires when the first few have crossed. */
struct host_wire {
	uint8_t *bytes;
	size_t len;
	size_t crossing;
	struct host_timer timer;
};

/* Starts zeroed. */
struct host_serial {
	struct host_wire in;
	struct host_wire out;
};

void host_serial_free(struct host_serial *serial);

/* The node has lost its power, and with it what it had not sent. */
void host_serial_reset(struct host_node *node);

/* Sends a plain line and its ending. */
void host_serial_line(struct host_node *node, const char *line, size_t len);

/* Likewise at the line's rate, or returns false. The node is resumed as room comes. */
bool host_serial_frame(struct host_node *node, const char *frame, size_t len);

/* In node.c: a byte has reached a node that has power. */
void host_node_serial_input(struct host_node *node, uint8_t byte);

#endif /* HOST_SERIAL_H_ */
