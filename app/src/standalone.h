/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The whole application on one node, for a port with no IP stack.
 *
 * The port calls hopseal_node_received(), _sent() and _curve_done() on `node` itself, but
 * app_standalone_timer() in place of hopseal_node_timer(): its one timer serves the core and the
 * readings. Every operation of the platform and of its port gets the struct app_standalone as its
 * context, so a port with state of its own embeds that struct.
 */

#ifndef APP_STANDALONE_H_
#define APP_STANDALONE_H_

#include "node/node.h"

#include "commands.h"
#include "ledger.h"
#include "line_reader.h"
#include "schedule.h"
#include "signing.h"

struct app_platform {
	const struct hopseal_port *port;
	/* "bare" or "host". */
	const char *firmware;
	app_console_write_t write;
	/* Returns 0 or a negative errno. */
	int (*temperature)(void *ctx, int32_t *centi_celsius);
	/* Optional: restarts the node once its lines are out. The application may be gone after. */
	void (*reboot)(void *ctx);
	/* Optional: these see each datagram and event after the application has. */
	struct hopseal_callbacks observer;
};

struct app_standalone {
	struct hopseal_node node;
	const struct app_platform *platform;
	/* The platform's port, with a timer_set that takes the next reading into account. */
	struct hopseal_port port;
	uint64_t core_due;
	struct hopseal_node_info self;
	bool running;
	struct app_schedule schedule;
	struct app_signing signing;
	struct app_console console;
	struct app_line_reader input;
	struct app_commands commands;
	struct app_ledger ledger;
};

/*
 * Starts the node and prints "boot", or prints "halted" and returns hopseal_node_start()'s error.
 * The other calls are safe either way. The platform must outlive the application.
 */
int app_standalone_start(struct app_standalone *app, const struct app_platform *platform);

/* The time given to timer_set has come. An extra call takes up a new reading interval at once. */
void app_standalone_timer(struct app_standalone *app);

/* One byte arrived at the console. */
void app_standalone_input(struct app_standalone *app, char byte);

#endif /* APP_STANDALONE_H_ */
