/* SPDX-License-Identifier: Apache-2.0 */

/* A UDP echo server, and a CoAP server with one resource: /uptime, in seconds. */

#include <stdio.h>

#include <zephyr/kernel.h>
#include <zephyr/logging/log.h>

#include "sample.h"

LOG_MODULE_REGISTER(server, LOG_LEVEL_INF);

#define OPTIONS_MAX 8

static uint8_t request[PAYLOAD_MAX];

static int listen_on(uint16_t port)
{
	const struct sockaddr_in6 local = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	int sock = zsock_socket(AF_INET6, SOCK_DGRAM, IPPROTO_UDP);

	if (sock < 0 || zsock_bind(sock, (const struct sockaddr *)&local, sizeof(local)) < 0) {
		return -errno;
	}
	return sock;
}

static int serve_echo(int sock)
{
	struct sockaddr_in6 peer;
	socklen_t peer_len = sizeof(peer);
	ssize_t len = zsock_recvfrom(sock, request, sizeof(request), 0, (struct sockaddr *)&peer,
				     &peer_len);

	if (len < 0) {
		return -errno;
	}
	/* Two echo servers would answer each other for ever. */
	if (peer.sin6_port == htons(ECHO_PORT)) {
		return -EINVAL;
	}
	return zsock_sendto(sock, request, len, 0, (struct sockaddr *)&peer, peer_len) < 0 ? -errno
											   : 0;
}

static uint8_t response_code(const struct coap_packet *query, struct coap_option *options)
{
	static const char *const uptime_path[] = {"uptime", NULL};

	if (!coap_uri_path_match(uptime_path, options, OPTIONS_MAX)) {
		return COAP_RESPONSE_CODE_NOT_FOUND;
	}
	return coap_header_get_code(query) == COAP_METHOD_GET ? COAP_RESPONSE_CODE_CONTENT
							      : COAP_RESPONSE_CODE_NOT_ALLOWED;
}

static int append_uptime(struct coap_packet *response)
{
	char text[sizeof("4294967295")];
	int len = snprintf(text, sizeof(text), "%u", k_uptime_seconds());
	int err = coap_packet_append_payload_marker(response);

	return err != 0 ? err : coap_packet_append_payload(response, (uint8_t *)text, len);
}

/* Answers confirmable requests, each with its response in the ACK. */
static int serve_coap(int sock)
{
	struct sockaddr_in6 peer;
	socklen_t peer_len = sizeof(peer);
	struct coap_option options[OPTIONS_MAX] = {0};
	struct coap_packet query;
	struct coap_packet response;
	uint8_t data[COAP_MESSAGE_MAX];
	ssize_t len = zsock_recvfrom(sock, request, sizeof(request), 0, (struct sockaddr *)&peer,
				     &peer_len);

	if (len < 0) {
		return -errno;
	}
	if (coap_packet_parse(&query, request, len, options, OPTIONS_MAX) != 0 ||
	    !coap_packet_is_request(&query) || coap_header_get_type(&query) != COAP_TYPE_CON) {
		return -EBADMSG;
	}

	uint8_t code = response_code(&query, options);
	int err = coap_ack_init(&response, &query, data, sizeof(data), code);

	if (err == 0 && code == COAP_RESPONSE_CODE_CONTENT) {
		err = append_uptime(&response);
	}
	if (err == 0 &&
	    zsock_sendto(sock, data, response.offset, 0, (struct sockaddr *)&peer, peer_len) < 0) {
		err = -errno;
	}
	return err;
}

int main(void)
{
	int (*const serve[])(int sock) = {serve_echo, serve_coap};
	struct zsock_pollfd socks[] = {
		{.fd = listen_on(ECHO_PORT), .events = ZSOCK_POLLIN},
		{.fd = listen_on(COAP_PORT), .events = ZSOCK_POLLIN},
	};

	if (socks[0].fd < 0 || socks[1].fd < 0) {
		LOG_ERR("Cannot listen (%d)", MIN(socks[0].fd, socks[1].fd));
		return 0;
	}
	LOG_INF("Serving echo on port %d and CoAP on port %d", ECHO_PORT, COAP_PORT);

	while (zsock_poll(socks, ARRAY_SIZE(socks), SYS_FOREVER_MS) > 0) {
		ARRAY_FOR_EACH(socks, i) {
			int err = socks[i].revents != 0 ? serve[i](socks[i].fd) : 0;

			if (err != 0) {
				LOG_WRN("Request not answered (%d)", err);
			}
		}
	}
	LOG_ERR("Cannot wait for requests (%d)", -errno);
	return 0;
}
