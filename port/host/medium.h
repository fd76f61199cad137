/* SPDX-License-Identifier: Apache-2.0 */

/* What radio.c and medium.c need from each other. */

#ifndef HOST_MEDIUM_H_
#define HOST_MEDIUM_H_

#include "radio.h"

/* Starts a radio's transmission now, and offers it to each radio that it may be for. */
struct host_transmission *host_medium_transmit(struct host_radio *sender,
					       const struct host_frame *frame);

/* Files a radio under a new address. */
void host_medium_readdress(struct host_radio *radio, const struct hopseal_addr *addr);

/* Adds a radio to those that wait for an ACK, or takes it away. */
void host_medium_wait(struct host_radio *radio, bool waiting);

/* A transmission has begun: the radio locks on it if it can. */
void host_radio_offer(struct host_radio *radio, struct host_transmission *tx);

#endif /* HOST_MEDIUM_H_ */
