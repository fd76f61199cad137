/* SPDX-License-Identifier: Apache-2.0 */

/* `hopseal energy`, which prints the node's account as an "energy" line. */

#ifndef APP_ENERGY_H_
#define APP_ENERGY_H_

#include <hopseal/energy.h>

#include "commands.h"

void app_energy_print(struct app_console *console, const struct hopseal_energy_report *report);

int app_energy_command(struct app_commands *commands, char *const arguments[]);

#endif /* APP_ENERGY_H_ */
