/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Sends each reading in a DTLS session of its own. Zephyr's server socket has one session at a
 * time, so this lets many sensors share it, and a reboot at either end leaves none stale.
 */

#include <string.h>

#include <zephyr/drivers/sensor.h>
#include <zephyr/kernel.h>
#include <zephyr/logging/log.h>
#include <zephyr/sys/byteorder.h>

#include "sample.h"

LOG_MODULE_DECLARE(sample, LOG_LEVEL_INF);

#define RECEIPT_TIMEOUT_MS 3000

static const struct device *const sht4x = DEVICE_DT_GET_ONE(sensirion_sht4x);

static int measure(struct reading *reading)
{
	struct sensor_value celsius;
	struct sensor_value percent;
	int err = sensor_sample_fetch(sht4x);

	if (err == 0) {
		err = sensor_channel_get(sht4x, SENSOR_CHAN_AMBIENT_TEMP, &celsius);
	}
	if (err == 0) {
		err = sensor_channel_get(sht4x, SENSOR_CHAN_HUMIDITY, &percent);
	}
	if (err == 0) {
		reading->millicelsius = sys_cpu_to_be32((int32_t)sensor_value_to_milli(&celsius));
		reading->millipercent = sys_cpu_to_be32((int32_t)sensor_value_to_milli(&percent));
	}
	return err;
}

static int exchange(int sock, const struct reading *reading)
{
	const struct sockaddr_in6 sink = dtls_sink_address();
	struct zsock_pollfd readable = {.fd = sock, .events = ZSOCK_POLLIN};
	struct reading receipt;
	ssize_t len;

	/* The first datagram makes the handshake. */
	if (zsock_sendto(sock, reading, sizeof(*reading), 0, (const struct sockaddr *)&sink,
			 sizeof(sink)) < 0) {
		return -errno;
	}
	if (zsock_poll(&readable, 1, RECEIPT_TIMEOUT_MS) <= 0) {
		return -ETIMEDOUT;
	}
	len = zsock_recv(sock, &receipt, sizeof(receipt), ZSOCK_MSG_DONTWAIT);
	if (len < 0) {
		return -errno;
	}
	return len == sizeof(receipt) && memcmp(&receipt, reading, len) == 0 ? 0 : -EBADMSG;
}

static int deliver(const struct reading *reading)
{
	int sock = dtls_open(TLS_DTLS_ROLE_CLIENT);
	int err;

	if (sock < 0) {
		return sock;
	}
	err = exchange(sock, reading);
	(void)zsock_close(sock);
	return err;
}

void sensor_run(void)
{
	if (!device_is_ready(sht4x)) {
		LOG_INF("No SHT4x, so this node routes and collects");
		return;
	}
	for (;;) {
		struct reading reading;
		int err;

		k_sleep(K_SECONDS(CONFIG_SAMPLE_INTERVAL_S));
		err = measure(&reading);
		if (err != 0) {
			LOG_WRN("Cannot read the SHT4x (%d)", err);
			continue;
		}
		err = deliver(&reading);
		if (err != 0) {
			LOG_WRN("Reading not confirmed (%d)", err);
		} else {
			LOG_INF("Reading confirmed");
		}
	}
}
