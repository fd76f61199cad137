/* SPDX-License-Identifier: Apache-2.0 */

/* Zephyr only: the most that each stack has held. */

#ifndef APP_STACKS_H_
#define APP_STACKS_H_

/* Prints a "stacks" line. Lock the node first. Exists only with CONFIG_APP_STACK_REPORT. */
void app_stacks_print(void);

#endif /* APP_STACKS_H_ */
