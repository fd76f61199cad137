/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A whole device, for a port with one thread, no IP stack and no shell.
 *
 * The port calls hopseal_node_received(), _sent() and _curve_done() on `node` itself, but
 * hopseal_standalone_timer() in place of hopseal_node_timer(): its one timer serves the core and
 * the components. Every operation of the platform and of its port gets the struct
 * hopseal_standalone as its context, so a port with state of its own embeds that struct.
 */

#ifndef HOPSEAL_DEVICE_STANDALONE_H_
#define HOPSEAL_DEVICE_STANDALONE_H_

#include "device/device.h"
#include "device/echo.h"
#include "mgmt/line_reader.h"
#include "node/node.h"

struct hopseal_platform {
	const struct hopseal_port *port;
	/* "bare" or "host". */
	const char *firmware;
	/*
	 * Takes a whole line and adds its ending, or returns false at once if the console has no
	 * room. The port then calls hopseal_standalone_resume() when it has.
	 */
	bool (*write)(void *ctx, const char *line, size_t len);
	/* Optional: takes a gateway's frames in the same way, in place of `write`. */
	bool (*write_frame)(void *ctx, const char *frame, size_t len);
	/* Optional: sees each event line that goes to a gateway. */
	void (*carried)(void *ctx, const char *line);
	/* Returns 0 or a negative errno. */
	int (*temperature)(void *ctx, int32_t *centi_celsius);
	/* Optional, and likewise. */
	int (*supply)(void *ctx, int32_t *millivolts);
	int (*led)(void *ctx, bool on);
	/* Optional: restarts the node once its lines are out. The device may be gone after. */
	void (*reboot)(void *ctx);
	/* Optional. */
	hopseal_stacks_t stacks;
	/* Optional: these see each datagram and event after the components have. */
	struct hopseal_callbacks observer;
	/* Optional, and may give NULL. */
	const struct hopseal_slots *(*slots)(void *ctx);
};

struct hopseal_standalone {
	struct hopseal_node node;
	const struct hopseal_platform *platform;
	/* The platform's port, with a timer_set that takes the components into account. */
	struct hopseal_port port;
	uint64_t core_due;
	uint64_t components_due;
	/* Lines are being written; and an answer's has the next turn. */
	bool writing;
	bool answer_next;
	bool reboot_owed;
	struct hopseal_line_reader input;
	struct hopseal_device device;
	struct hopseal_echo echo;
};

/*
 * Starts the node and prints "boot", or prints "halted" and returns hopseal_node_start()'s error.
 * The other calls are safe either way. The platform and the application must outlive the device.
 */
int hopseal_standalone_start(struct hopseal_standalone *standalone,
			     const struct hopseal_platform *platform,
			     const struct hopseal_application *application);

/* The time given to timer_set has come. An extra call takes up a new setting at once. */
void hopseal_standalone_timer(struct hopseal_standalone *standalone);

/* Whether an answer waits for the console. The port keeps its input meanwhile. */
bool hopseal_standalone_busy(const struct hopseal_standalone *standalone);

/* One byte arrived at the console. While the device is busy it is lost, and its line with it. */
void hopseal_standalone_input(struct hopseal_standalone *standalone, char byte);

/* Likewise, but for the console even while a gateway has the port. */
void hopseal_standalone_type(struct hopseal_standalone *standalone, char byte);

/* Whether a gateway has the port. */
bool hopseal_standalone_attached(const struct hopseal_standalone *standalone);

/* The console has room again. */
void hopseal_standalone_resume(struct hopseal_standalone *standalone);

#endif /* HOPSEAL_DEVICE_STANDALONE_H_ */
