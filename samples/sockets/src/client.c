/* SPDX-License-Identifier: Apache-2.0 */

/* Shell commands that talk to the servers of another node. */

#include <string.h>

#include <zephyr/kernel.h>
#include <zephyr/shell/shell.h>

#include "sample.h"

#define ANSWER_TIMEOUT_MS 10000

static uint8_t answer[PAYLOAD_MAX];

/* Sends one datagram, and returns the length of the answer or a negative errno. */
static int exchange(const struct shell *shell, const char *address, uint16_t port,
		    const uint8_t *data, size_t len)
{
	struct sockaddr_in6 peer = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	struct zsock_pollfd readable = {.events = ZSOCK_POLLIN};
	int result;

	if (zsock_inet_pton(AF_INET6, address, &peer.sin6_addr) != 1) {
		shell_error(shell, "Not an IPv6 address: %s", address);
		return -EINVAL;
	}
	readable.fd = zsock_socket(AF_INET6, SOCK_DGRAM, IPPROTO_UDP);
	if (readable.fd < 0 ||
	    zsock_sendto(readable.fd, data, len, 0, (struct sockaddr *)&peer, sizeof(peer)) < 0) {
		result = -errno;
	} else if (zsock_poll(&readable, 1, ANSWER_TIMEOUT_MS) <= 0) {
		result = -ETIMEDOUT;
	} else {
		result = zsock_recv(readable.fd, answer, sizeof(answer), 0);
		result = result < 0 ? -errno : result;
	}
	if (readable.fd >= 0) {
		(void)zsock_close(readable.fd);
	}
	if (result < 0) {
		shell_error(shell, "No answer from %s (%d)", address, result);
	}
	return result;
}

static int echo(const struct shell *shell, size_t argc, char **argv)
{
	static uint8_t sent[PAYLOAD_MAX];
	int err = 0;
	unsigned long len = shell_strtoul(argv[2], 10, &err);
	int64_t start = k_uptime_get();

	if (err != 0 || len < 1 || len > sizeof(sent)) {
		shell_error(shell, "The size must be 1 to %d bytes", PAYLOAD_MAX);
		return -EINVAL;
	}
	for (size_t i = 0; i < len; i++) {
		sent[i] = (uint8_t)(start + i + (i >> 8));
	}

	int received = exchange(shell, argv[1], ECHO_PORT, sent, len);

	if (received < 0) {
		return received;
	}
	if ((unsigned long)received != len || memcmp(answer, sent, len) != 0) {
		shell_error(shell, "The echo differs");
		return -EBADMSG;
	}
	shell_print(shell, "Echo of %d bytes in %d ms", received, (int)k_uptime_delta(&start));
	return 0;
}

static int get(const struct shell *shell, size_t argc, char **argv)
{
	uint8_t data[COAP_MESSAGE_MAX];
	struct coap_packet packet;
	uint16_t id = coap_next_id();
	uint16_t len = 0;

	if (coap_packet_init(&packet, data, sizeof(data), COAP_VERSION_1, COAP_TYPE_CON,
			     COAP_TOKEN_MAX_LEN, coap_next_token(), COAP_METHOD_GET, id) != 0 ||
	    coap_packet_set_path(&packet, argv[2]) != 0) {
		shell_error(shell, "Not a usable path: %s", argv[2]);
		return -EINVAL;
	}

	int received = exchange(shell, argv[1], COAP_PORT, data, packet.offset);

	if (received < 0) {
		return received;
	}
	if (coap_packet_parse(&packet, answer, received, NULL, 0) != 0 ||
	    coap_header_get_id(&packet) != id) {
		shell_error(shell, "Not the answer to this request");
		return -EBADMSG;
	}

	uint8_t code = coap_header_get_code(&packet);
	const uint8_t *payload = coap_packet_get_payload(&packet, &len);

	shell_print(shell, "CoAP %u.%02u", code >> 5, code & 0x1f);
	if (payload != NULL) {
		shell_hexdump(shell, payload, len);
	}
	return 0;
}

SHELL_STATIC_SUBCMD_SET_CREATE(commands,
			       SHELL_CMD_ARG(echo, NULL, "ADDRESS BYTES: UDP echo", echo, 3, 0),
			       SHELL_CMD_ARG(get, NULL, "ADDRESS PATH: CoAP GET", get, 3, 0),
			       SHELL_SUBCMD_SET_END);

SHELL_CMD_REGISTER(sample, &commands, "Talk to another node", NULL);
