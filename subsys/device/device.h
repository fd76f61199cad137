/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Joins a node's console, commands, services and application, in the same way for every port. The
 * port owns the node and holds its lock during these calls, unless one says otherwise.
 */

#ifndef HOPSEAL_DEVICE_DEVICE_H_
#define HOPSEAL_DEVICE_DEVICE_H_

#include <hopseal/device.h>
#include <hopseal/update.h>

#include "mgmt/builtin.h"
#include "common/util.h"
#include "mgmt/json.h"
#include "services/services.h"

/* The services, and the application after them. */
#define HOPSEAL_COMPONENTS (HOPSEAL_SERVICE_COUNT + 1)

/* What a device needs from its port. Each gets the context that was given to init. */
struct hopseal_device_ops {
	/* Both NULL on a port with one thread. */
	void (*lock)(void *ctx);
	void (*unlock)(void *ctx);
	/* A line waits in `events`. This must not wait for the console. */
	void (*printed)(void *ctx);
	/* Poll the services and the application soon. */
	void (*wake)(void *ctx);
	int (*send)(void *ctx, const struct hopseal_addr *to, const struct hopseal_udp *udp);
	int (*temperature)(void *ctx, int32_t *centi_celsius);
	/* These two are optional. */
	int (*supply)(void *ctx, int32_t *millivolts);
	int (*led)(void *ctx, bool on);
	/* Restarts the node for a gateway's command. It may return first. */
	void (*reboot)(void *ctx);
	/* Optional: sees each line of `events` that goes to a gateway. */
	void (*carried)(void *ctx, const char *line);
	/* Optional, and may give NULL. */
	const struct hopseal_slots *(*slots)(void *ctx);
};

struct hopseal_device {
	const struct hopseal_device_ops *ops;
	void *ctx;
	struct hopseal_node *node;
	bool running;
	/* NULL until it has started. */
	const struct hopseal_application *application;
	struct hopseal_json events;
	/* Lines of `events` that were dropped since the last "overrun". */
	uint32_t dropped;
#ifdef CONFIG_HOPSEAL_COMMANDS
	struct hopseal_builtin builtin;
	struct hopseal_command_set sets[HOPSEAL_COMPONENTS];
	struct hopseal_call call;
	/* Answers have room of their own, so that neither they nor events can starve the other. */
	struct hopseal_json answers;
	bool answer_cut;
	char answer_text[HOPSEAL_JSON_MIN_SIZE];
#endif
	struct hopseal_services services;
	uint64_t application_state[(CONFIG_HOPSEAL_APP_STATE_BYTES + 7) / 8];
	char event_text[HOPSEAL_MAX(CONFIG_HOPSEAL_CONSOLE_BYTES, HOPSEAL_JSON_MIN_SIZE)];
};

/* The device must be zeroed. stacks may be NULL. */
void hopseal_device_init(struct hopseal_device *device, struct hopseal_node *node,
			 const struct hopseal_device_ops *ops, void *ctx, hopseal_stacks_t stacks);

/* Prints "boot", or "halted" if err says that the node did not start, and starts the services. */
void hopseal_device_start(struct hopseal_device *device, int err, const char *firmware);

/* Call this once, after hopseal_device_start(). */
void hopseal_device_start_application(struct hopseal_device *device,
				      const struct hopseal_application *application);

/* NULL for the application, until it has started. */
const struct hopseal_component *hopseal_device_component(const struct hopseal_device *device,
							 size_t index);

/* Give it every event of the node's. */
void hopseal_device_event(struct hopseal_device *device, const struct hopseal_event *event);

/* Returns false if no component takes the datagram. */
bool hopseal_device_receive(struct hopseal_device *device, const struct hopseal_addr *from,
			    const struct hopseal_udp *udp);

/* These return when to call them next. The second is for when the node is not locked. */
uint64_t hopseal_device_poll_services(struct hopseal_device *device, uint64_t now);
uint64_t hopseal_device_poll_application(struct hopseal_device *device, uint64_t now);

/* The oldest line of `events` has left. When the last has, "overrun" tells what was dropped. */
void hopseal_device_release_event(struct hopseal_device *device);

/* Sets a call up from what hopseal_line_reader_put() gave at the end of a line. */
void hopseal_device_begin(struct hopseal_device *device, struct hopseal_call *call, int words,
			  char *const argv[]);

/* Takes the active `call` one step further. Call it only while `answers` is empty. */
void hopseal_device_step(struct hopseal_device *device);

#endif /* HOPSEAL_DEVICE_DEVICE_H_ */
