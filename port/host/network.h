/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Many nodes in one process, on virtual time. Each runs the real core and the standalone
 * application. Times are microseconds since the network was made, and one seed gives one result.
 *
 * Callbacks may read anything and inject frames. Everything else is for the time between runs: to
 * reboot a node at a certain frame, have the hook set a flag that ends the run.
 */

#ifndef HOST_NETWORK_H_
#define HOST_NETWORK_H_

#include <hopseal/device.h>

#include "flash.h"
#include "radio.h"
#include "serial.h"
#include "slots.h"
#include "supply.h"

#define HOST_CURVE_OPS (HOPSEAL_CURVE_VERIFY + 1)

struct host_network;
struct host_boot;

struct host_node {
	/* The caller may change these. */
	void *user;
	struct host_flash flash;
	/* How long each hopseal_curve_op takes: at first, P256-Cortex-M4 on an nRF52840. */
	uint64_t curve_us[HOST_CURVE_OPS];
	bool entropy_fails;
	/* What the clock reads at the next boot; at those after, it starts from 0. */
	uint64_t uptime_us;
	/* How much the clock gains, from the next boot on; above -1000000. */
	int32_t skew_ppm;
	/* The console takes only the lines that host_node_console_pass() allows. */
	bool console_held;
	/* What a node with no capacitor measures as its supply. */
	int32_t battery_mv;
	/* If not 0, power that the flash has cut comes back after so long. */
	uint64_t cut_us;

	/* The caller may read these. The totals run on through reboots. */
	size_t index;
	bool powered;
	/* What hopseal_node_start() last returned. */
	int start_result;
	uint32_t boots;
	uint32_t curve_jobs[HOST_CURVE_OPS];
	uint64_t curve_total_us;
	uint64_t timer_calls;
	/* For host_radio_time(), host_radio_loss() and antenna.position, which may be changed. */
	struct host_radio radio;

	struct host_network *network;
	struct host_boot *boot;
	size_t console_lines;
	struct host_timer timer;
	struct host_timer curve_timer;
	struct host_supply supply;
	struct host_serial serial;
	struct host_slots slots;
	/* Why the chip restarted, while the bootloader runs. */
	enum hopseal_reset_cause cause;
};

/* Each may be NULL. */
struct host_observer {
	void *ctx;
	/* Every frame and ACK, before the hook. For an injection or a copy, sender is NULL. */
	void (*frame)(void *ctx, struct host_node *sender, const struct host_frame *frame);
	void (*line)(void *ctx, struct host_node *node, const char *line);
	void (*event)(void *ctx, struct host_node *node, const struct hopseal_event *event);
	void (*datagram)(void *ctx, struct host_node *node,
			 const struct hopseal_datagram *datagram);
	/*
	 * What leaves a node's serial port. A gateway's frames come when the line has carried them,
	 * and plain lines at once. `line` also sees the events that travel in those frames.
	 */
	void (*serial)(void *ctx, struct host_node *node, const uint8_t *bytes, size_t len);
};

/* Decides what becomes of each frame and ACK that a node sends. */
typedef void (*host_hook_t)(void *ctx, struct host_node *sender, struct host_frame *frame,
			    struct host_fate *fate);

struct host_network {
	/* The caller may change these. */
	struct host_observer observer;
	/* What a node runs from its next boot. At first it is the program's own. */
	const struct hopseal_application *application;
	host_hook_t hook;
	void *hook_ctx;
	/* Why the run cannot go on, or NULL. Set when a core breaks the port's contract. */
	const char *fault;

	struct host_medium medium;
};

struct host_network *host_network_new(const struct host_channel *channel);
void host_network_free(struct host_network *network);

/* Adds a node with erased flash and no power. */
struct host_node *host_network_add(struct host_network *network, struct host_position position);

size_t host_network_size(const struct host_network *network);
struct host_node *host_network_node(const struct host_network *network, size_t index);
uint64_t host_network_now(const struct host_network *network);

/*
 * Runs all that is due before `until`. Stops early at a fault, or, returning true, as soon as
 * done(ctx) holds; done may be NULL.
 */
bool host_network_run(struct host_network *network, uint64_t until, bool (*done)(void *ctx),
		      void *ctx);

/* Puts a frame on the air at a time, on every channel, with no CCA. */
void host_network_inject(struct host_network *network, uint64_t at, struct host_position from,
			 const struct host_frame *frame);

/* Each of these does nothing if the node is already on, already off, or off, in that order. */
void host_node_power_on(struct host_node *node);
void host_node_power_off(struct host_node *node);
void host_node_reboot(struct host_node *node);

/* Call this after each use of the flash, which may have cut the power. */
void host_node_flash_used(struct host_node *node);

/*
 * Types a line and its ending at the console of a node, if it has power. That works beside an
 * attached gateway too, which does not see the answer.
 */
void host_node_type(struct host_node *node, const char *line);

/*
 * Sends bytes to a node's serial port, where they arrive at 115,200 baud. Returns how many found
 * room among the HOST_SERIAL_BYTES that may wait. A node without power loses them.
 */
size_t host_node_serial_write(struct host_node *node, const uint8_t *bytes, size_t len);

/* Lets a held console take up to this many lines, now or as they come. */
void host_node_console_pass(struct host_node *node, size_t lines);

/* For the calls of <hopseal/device.h>; NULL while the node has no power. */
struct hopseal_device *host_node_device(const struct host_node *node);

/* For the calls of <hopseal/node.h>; NULL while the node has no power. */
struct hopseal_node *host_node_core(const struct host_node *node);

/* hopseal_node_set(), after which a new reading interval applies at once. */
int host_node_set(struct host_node *node, enum hopseal_setting setting, int32_t value);

/* Sets skew_ppm, with effect from now on. */
void host_node_drift(struct host_node *node, int32_t ppm);

/* What the node's own clock reads. It must have power. */
uint64_t host_node_clock(const struct host_node *node);

#endif /* HOST_NETWORK_H_ */
