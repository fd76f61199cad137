/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief A node with its console and services, and an application that runs on any port.
 *
 * This needs CONFIG_HOPSEAL_MGMT. Call it from threads, never from an interrupt.
 */

#ifndef HOPSEAL_DEVICE_H_
#define HOPSEAL_DEVICE_H_

#include <hopseal/command.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hopseal_device;

/**
 * What rides on a node: a service, or the application. Any member may be NULL or 0. Each operation
 * gets the component's state, which starts zeroed, and runs with the node locked unless it says
 * not.
 */
struct hopseal_component {
	/** @p self is zeroed if the node could not start. Then only the commands follow. */
	void (*start)(void *state, struct hopseal_device *device,
		      const struct hopseal_node_info *self);
	/**
	 * Called after the start, when the time that it last returned has come, and at other times.
	 * Returns microseconds on the clock of @p now, or HOPSEAL_NEVER. The application's runs
	 * with the node unlocked, so it can wait for a sensor.
	 */
	uint64_t (*poll)(void *state, uint64_t now);
	void (*event)(void *state, const struct hopseal_event *event);
	/** The UDP port on which it sends and receives. */
	uint16_t port;
	/** Whether a datagram for that port is its own. Without this, each is. */
	bool (*takes)(const void *state, const struct hopseal_udp *udp);
	/** Returns what is to be counted, or HOPSEAL_REASON_NONE. */
	enum hopseal_reason (*receive)(void *state, const struct hopseal_addr *from,
				       const struct hopseal_udp *udp);
	const struct hopseal_command *commands;
	size_t command_count;
};

/** Its state has CONFIG_HOPSEAL_APP_STATE_BYTES, aligned as a uint64_t. */
struct hopseal_application {
	struct hopseal_component component;
	/** Gives the value for a signed reading. Returns 0 or a negative errno. May be NULL. */
	int (*sample)(void *state, int32_t *centi_celsius);
	/** For the bare and host ports. Zephyr's takes it from the VERSION file itself. */
	struct hopseal_version version;
};

/** A program on the bare or the host port defines this, as other programs define main(). */
extern const struct hopseal_application hopseal_application;

/** @brief Take the node, to call the functions of hopseal/node.h on it. Calls may nest. */
struct hopseal_node *hopseal_device_lock(struct hopseal_device *device);
void hopseal_device_unlock(struct hopseal_device *device);

/**
 * @brief Lock the node and begin a line on the console. Give its fields to the result.
 *
 * This never waits for the console. A line that finds no room is counted as "console_overrun".
 */
struct hopseal_encoder *hopseal_print_begin(struct hopseal_device *device, const char *event);

/** @brief End the line and unlock the node. */
void hopseal_print_end(struct hopseal_device *device);

/**
 * @brief Send UDP from and to @p port, which must be a component's.
 *
 * On Zephyr it goes through a socket, and only a command learns that the node refused it.
 *
 * @return 0 or a negative errno.
 */
int hopseal_device_send(struct hopseal_device *device, const struct hopseal_addr *to, uint16_t port,
			const uint8_t *payload, size_t len);

/** @brief Read the chip's thermometer. @return 0 or a negative errno. */
int hopseal_device_temperature(struct hopseal_device *device, int32_t *centi_celsius);

/**
 * @brief Measure the chip's supply. On Zephyr it needs CONFIG_HOPSEAL_BOARD_VALUES, as the next
 * does.
 *
 * @return 0, -ENOTSUP, or another negative errno.
 */
int hopseal_device_supply(struct hopseal_device *device, int32_t *millivolts);

/** @brief Switch the board's first LED. @return As hopseal_device_supply(). */
int hopseal_device_led(struct hopseal_device *device, bool on);

/** @brief Call the application's sample(). @return Its result, or -ENOTSUP if there is none. */
int hopseal_device_sample(struct hopseal_device *device, int32_t *centi_celsius);

/** @brief Have the components polled soon. On Zephyr the application may wait up to a minute. */
void hopseal_device_wake(struct hopseal_device *device);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_DEVICE_H_ */
