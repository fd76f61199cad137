/* SPDX-License-Identifier: Apache-2.0 */

/* The sink's handling of a datagram for HOPSEAL_UDP_READINGS. */

#ifndef APP_SINK_H_
#define APP_SINK_H_

#include "console.h"
#include "ledger.h"

/*
 * Prints the reading in payload unless it has been printed before. Returns what the caller is to
 * count with hopseal_node_count():
 *
 *   NONE               it was printed
 *   EVICTED            it was printed, and the full ledger forgot another origin
 *   DUPLICATE          it had been printed
 *   UNDELIVERABLE      it is too old for the ledger to tell
 *   MESSAGE_MALFORMED  it is not a reading
 */
enum hopseal_reason app_sink_receive(struct app_ledger *ledger, struct app_console *console,
				     const struct hopseal_addr *from, const uint8_t *payload,
				     size_t len);

#endif /* APP_SINK_H_ */
