/* SPDX-License-Identifier: Apache-2.0 */

/* Zephyr only: signed readings, on a thread whose stack is deep enough for the core. */

#ifndef APP_SIGNING_THREAD_H_
#define APP_SIGNING_THREAD_H_

#include "signing.h"

/* Use it with the node locked. */
extern struct app_signing app_signer;

/* Call it with the node locked. Without CONFIG_HOPSEAL_SIGNING there is no thread. */
void app_signing_thread_start(struct hopseal_node *node, const struct hopseal_node_info *self);

#endif /* APP_SIGNING_THREAD_H_ */
