/* SPDX-License-Identifier: Apache-2.0 */

#ifndef SAMPLE_H_
#define SAMPLE_H_

#include <zephyr/net/coap.h>
#include <zephyr/net/socket.h>

#define ECHO_PORT 7
#define COAP_PORT 5683

/* What an IPv6 packet of 1280 bytes leaves after its headers. */
#define PAYLOAD_MAX (NET_IPV6_MTU - NET_IPV6UDPH_LEN)

#define COAP_MESSAGE_MAX 128

#endif /* SAMPLE_H_ */
