/* SPDX-License-Identifier: Apache-2.0 */

/* Logs each reading, and returns it as a receipt. */

#include <zephyr/kernel.h>
#include <zephyr/logging/log.h>
#include <zephyr/sys/byteorder.h>

#include "sample.h"

LOG_MODULE_DECLARE(sample, LOG_LEVEL_INF);

static int collect(int sock)
{
	struct sockaddr_in6 peer;
	socklen_t peer_len = sizeof(peer);
	struct reading reading;
	char name[INET6_ADDRSTRLEN];
	ssize_t len = zsock_recvfrom(sock, &reading, sizeof(reading), ZSOCK_MSG_TRUNC,
				     (struct sockaddr *)&peer, &peer_len);

	if (len != sizeof(reading)) {
		return len < 0 ? -errno : -EBADMSG;
	}
	LOG_INF("Reading from %s: millicelsius=%d millipercent=%d",
		zsock_inet_ntop(AF_INET6, &peer.sin6_addr, name, sizeof(name)),
		(int32_t)sys_be32_to_cpu(reading.millicelsius),
		(int32_t)sys_be32_to_cpu(reading.millipercent));
	return zsock_send(sock, &reading, sizeof(reading), 0) < 0 ? -errno : 0;
}

/* Returns the error that ended the socket's use. */
static int serve(int sock, const struct sockaddr_in6 *local)
{
	int err = zsock_bind(sock, (const struct sockaddr *)local, sizeof(*local)) < 0 ? -errno : 0;

	while (err == 0) {
		err = collect(sock);
	}
	return err;
}

void collector_run(const struct sockaddr_in6 *local)
{
	for (;;) {
		int sock = dtls_open(TLS_DTLS_ROLE_SERVER);

		if (sock < 0) {
			LOG_ERR("Cannot open a DTLS socket (%d)", sock);
			return;
		}
		LOG_WRN("Listening again after an error (%d)", serve(sock, local));
		(void)zsock_close(sock);
		k_sleep(K_SECONDS(1));
	}
}
