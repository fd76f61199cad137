/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Joins nodes' serial ports to another program, which takes turns with the network on virtual time.
 * tools/hopseal/sim/wire.py describes the lines that the two exchange.
 */

#ifndef HOST_PEER_H_
#define HOST_PEER_H_

#include <stdio.h>

#include "network.h"

struct host_peer {
	struct host_network *network;
	/* Both are NULL until the wire is open. */
	FILE *in;
	FILE *out;
	/* When the other program next has its turn. */
	uint64_t due;
	/* The node whose line of bytes is being written, or NULL. */
	const struct host_node *sending;
	/* It has asked that the run's files be brought up to date. */
	bool wants_flush;
};

/* Takes over a socket's descriptor. Returns false if it is none. */
bool host_peer_open(struct host_peer *peer, struct host_network *network, int descriptor);

/* Passes on bytes that have left a node's port. */
void host_peer_send(struct host_peer *peer, const struct host_node *node, const uint8_t *bytes,
		    size_t len);

/* Gives the other program its turn. If that fails, it sets the network's fault. */
void host_peer_turn(struct host_peer *peer);

void host_peer_close(struct host_peer *peer);

#endif /* HOST_PEER_H_ */
