/* SPDX-License-Identifier: Apache-2.0 */

/* ICMPv6 echo for a port with no IP stack: it answers pings, and has `hopseal ping`. */

#ifndef HOPSEAL_DEVICE_ECHO_H_
#define HOPSEAL_DEVICE_ECHO_H_

#include "device/device.h"
#include "mesh/lowpan.h"

struct hopseal_echo {
	struct hopseal_device *device;
	struct hopseal_command_set commands;
	uint16_t sequence;
	uint8_t packet[HOPSEAL_MTU];
};

void hopseal_echo_init(struct hopseal_echo *echo, struct hopseal_device *device);

/* Returns false unless the datagram is a sound echo request or reply for this node. */
bool hopseal_echo_receive(struct hopseal_echo *echo, const struct hopseal_datagram *datagram,
			  const struct hopseal_headers *headers);

#endif /* HOPSEAL_DEVICE_ECHO_H_ */
