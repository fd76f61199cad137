/* SPDX-License-Identifier: Apache-2.0 */

/*
 * One image for every node. A node with an SHT4x reports to the sink. Any other collects: the sink
 * on its anycast address, and the rest on their own, which a computer reaches through a gateway.
 */

#include <zephyr/logging/log.h>

#include <hopseal/zephyr.h>

#include "sample.h"

LOG_MODULE_REGISTER(sample, LOG_LEVEL_INF);

int main(void)
{
	struct sockaddr_in6 local = dtls_sink_address();
	struct hopseal_node_info info;
	int err = hopseal_start_result();

	if (err == 0) {
		err = hopseal_node_info(hopseal_lock(), &info);
		hopseal_unlock();
	}
	if (err != 0) {
		LOG_ERR("The node has not started (%d)", err);
		return 0;
	}
	err = dtls_load_key();
	if (err != 0) {
		LOG_ERR("No key (%d): CONFIG_SAMPLE_PSK needs 32 hexadecimal digits", err);
		return 0;
	}
	/* A client takes answers only from the address that it wrote to, so the sink binds to it.
	 */
	if (info.role != HOPSEAL_ROLE_SINK) {
		sensor_run();
		local.sin6_addr = in6addr_any;
	}
	collector_run(&local);
	return 0;
}
