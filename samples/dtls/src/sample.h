/* SPDX-License-Identifier: Apache-2.0 */

#ifndef SAMPLE_H_
#define SAMPLE_H_

#include <zephyr/net/socket.h>

/* What a sensor sends, and the sink returns as its receipt. Both are big-endian. */
struct reading {
	int32_t millicelsius;
	int32_t millipercent;
};

/* These return a negative errno if they fail. */
int dtls_load_key(void);
/* Gives a socket for TLS_DTLS_ROLE_CLIENT or TLS_DTLS_ROLE_SERVER. */
int dtls_open(int role);

/* The port on the sink's anycast address. */
struct sockaddr_in6 dtls_sink_address(void);

/* These return only if they cannot go on. */
void sensor_run(void);
void collector_run(const struct sockaddr_in6 *local);

#endif /* SAMPLE_H_ */
