/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The sink's end of the link to a gateway, which docs/link.md describes.
 *
 * `hopseal gateway attach` turns the console's port into the link. While hopseal_gateway_attached()
 * holds, a port gives every byte to hopseal_gateway_input(), and prints frames in place of the
 * device's events. The device's `printed` operation says when to look. All calls need the node
 * locked, and little stack: the work is done when the service is polled.
 */

#ifndef HOPSEAL_SERVICES_GATEWAY_GATEWAY_H_
#define HOPSEAL_SERVICES_GATEWAY_GATEWAY_H_

#include <hopseal/device.h>

#include "mgmt/commands.h"
#include "mgmt/json.h"
#include "mgmt/line_reader.h"
#include "services/gateway/spread.h"
#include "services/gateway/stream.h"

#define HOPSEAL_MESSAGE_HEADER_SIZE 3

/* The message from the gateway that is being read, or waits to be carried out. */
struct hopseal_gateway_message {
	uint8_t header[HOPSEAL_MESSAGE_HEADER_SIZE];
	/* Bytes read so far, the header's among them. */
	size_t have;
	/* For a packet: how long it may wait for room in the mesh, once it has begun to. */
	uint64_t patient_until;
	/* Why the packet goes back to the gateway, or 0. */
	uint8_t refusal;
	/* The body follows a spare byte. */
	uint8_t bytes[1 + HOPSEAL_MTU];
};

/* All that ends with a session. */
struct hopseal_gateway_session {
	bool open;
	bool welcome_owed;
	uint32_t identity;
	uint32_t token;
	/* The next route to tell the gateway of. */
	size_t route_slot;
	struct hopseal_gateway_message message;
	struct hopseal_line_reader command;
	struct hopseal_call call;
	bool answer_cut;
};

struct hopseal_gateway {
	struct hopseal_device *device;
	bool sink;
	bool attached;
	bool has_prefix;
	uint64_t heard_at;
	uint64_t reboot_at;
	uint32_t sessions;
	uint32_t damaged_frames;
	struct hopseal_gateway_session session;
	struct hopseal_deframer deframer;
	struct hopseal_stream stream;
	struct hopseal_spread spread;
	struct hopseal_json answers;
	char answer_text[HOPSEAL_JSON_MIN_SIZE];
	/* The frame that the port is to print, or an empty string. */
	char frame[HOPSEAL_FRAMING_TEXT_SIZE];
};

extern const struct hopseal_component hopseal_gateway_component;

static inline bool hopseal_gateway_attached(const struct hopseal_gateway *gateway)
{
	return gateway->attached;
}

void hopseal_gateway_input(struct hopseal_gateway *gateway, uint8_t byte);

/*
 * The frame to print as a line, or NULL. It stays as it is, also with the node unlocked, until
 * hopseal_gateway_frame_sent(). This takes lines from the device's events, so the port must not be
 * printing one.
 */
const char *hopseal_gateway_frame(struct hopseal_gateway *gateway);
void hopseal_gateway_frame_sent(struct hopseal_gateway *gateway);

#endif /* HOPSEAL_SERVICES_GATEWAY_GATEWAY_H_ */
