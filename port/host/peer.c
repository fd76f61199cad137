/* SPDX-License-Identifier: Apache-2.0 */

#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */

#include "peer.h"

#include <inttypes.h>
#include <unistd.h>

#include "words.h"

/* As a USB adapter does, the wire gathers bytes for a moment before it hands them over. */
#define GATHER_US 2000
#define PIECE_MAX 256

bool host_peer_open(struct host_peer *peer, struct host_network *network, int descriptor)
{
	peer->network = network;
	peer->in = fdopen(descriptor, "r");
	peer->out = peer->in != NULL ? fdopen(dup(descriptor), "w") : NULL;
	peer->due = 0;
	return peer->out != NULL;
}

static void end_line(struct host_peer *peer)
{
	if (peer->sending != NULL) {
		(void)fputc('\n', peer->out);
	}
	peer->sending = NULL;
}

void host_peer_send(struct host_peer *peer, const struct host_node *node, const uint8_t *bytes,
		    size_t len)
{
	uint64_t gathered = host_network_now(peer->network) + GATHER_US;

	if (peer->sending != node) {
		end_line(peer);
		(void)fprintf(peer->out, "serial %zu x", node->index);
		peer->sending = node;
	}
	for (size_t i = 0; i < len; i++) {
		(void)fprintf(peer->out, "%02x", bytes[i]);
	}
	peer->due = gathered < peer->due ? gathered : peer->due;
}

static void take_bytes(struct host_peer *peer, struct host_words *words)
{
	struct host_node *node = host_network_node(peer->network, host_word_uint(words, SIZE_MAX));
	uint8_t bytes[PIECE_MAX];
	size_t len = host_word_bytes(words, bytes, sizeof(bytes));

	words->failed |= node == NULL;
	if (host_words_done(words)) {
		(void)host_node_serial_write(node, bytes, len);
	}
}

void host_peer_turn(struct host_peer *peer)
{
	uint64_t now = host_network_now(peer->network);
	char line[2 * PIECE_MAX + 64];

	end_line(peer);
	(void)fprintf(peer->out, "at %" PRIu64 "\n", now);
	peer->due = UINT64_MAX;
	while (fflush(peer->out) == 0 && fgets(line, sizeof(line), peer->in) != NULL) {
		struct host_words words = {.rest = line};
		const char *name = host_word(&words);

		if (strcmp(name, "serial") == 0) {
			take_bytes(peer, &words);
		} else if (strcmp(name, "flush") == 0) {
			peer->wants_flush = true;
		} else {
			uint64_t until = host_word_uint(&words, UINT64_MAX);

			if (strcmp(name, "until") == 0 && until > now && host_words_done(&words)) {
				peer->due = until < peer->due ? until : peer->due;
				return;
			}
			break;
		}
		if (!host_words_done(&words)) {
			break;
		}
	}
	peer->network->fault = "the wire is closed, or brought a line that is not valid";
}

void host_peer_close(struct host_peer *peer)
{
	if (peer->in != NULL) {
		(void)fclose(peer->in);
	}
	if (peer->out != NULL) {
		(void)fclose(peer->out);
	}
}
