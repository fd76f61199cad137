/* SPDX-License-Identifier: Apache-2.0 */

/* The device on Zephyr: what its threads share. */

#ifndef HOPSEAL_PORT_ZEPHYR_MGMT_MGMT_H_
#define HOPSEAL_PORT_ZEPHYR_MGMT_MGMT_H_

#include <zephyr/kernel.h>

#include <hopseal/zephyr.h>
#include <hopseal/zephyr_device.h>

#include "device/device.h"

/* A changed setting is noticed within this time. */
#define HOPSEAL_LONGEST_SLEEP_US (60ULL * USEC_PER_SEC)

struct shell;

static inline uint64_t hopseal_uptime_us(void)
{
	return k_ticks_to_us_floor64(k_uptime_ticks());
}

/* printer.c: a thread that does the waiting for the console. */
void hopseal_printer_wake(void *ctx);
/* Prints a line after any that is on its way. It waits, so the node must not be locked. */
void hopseal_printer_shell_line(const struct shell *shell, const char *line);

/*
 * link.c, for the printer, with the node locked. Returns whether a gateway has the port, and gives
 * the frame to print, or NULL. `printed` says that the last one has been.
 */
bool hopseal_link_turn(bool printed, const char **frame);

/* worker.c: a thread with a stack that is deep enough for the core and for a curve job. */
void hopseal_worker_wake(void);
bool hopseal_worker_is_current(void);
/* Runs hopseal_device_step() there, and waits for it. One caller at a time, with the node free. */
void hopseal_worker_step(void);

/* board.c */
const struct hopseal_slots *hopseal_mcuboot_slots(void *ctx);

int hopseal_board_supply(void *ctx, int32_t *millivolts);
int hopseal_board_led(void *ctx, bool on);

/* sensors.c: the devicetree's values. */
void hopseal_sensors_declare(struct hopseal_device *device);

/* sockets.c */
int hopseal_sockets_send(void *ctx, const struct hopseal_addr *to, const struct hopseal_udp *udp);

/* shell.c: adds the commands of HOPSEAL_COMMAND_DEFINE(). */
void hopseal_shell_init(struct hopseal_device *device);

/* stacks.c */
void hopseal_stacks_record(struct hopseal_encoder *out);

/* thermometer.c */
int hopseal_thermometer_read(void *ctx, int32_t *centi_celsius);

#endif /* HOPSEAL_PORT_ZEPHYR_MGMT_MGMT_H_ */
