/* SPDX-License-Identifier: Apache-2.0 */

/* The commands that show and change a node, for the table in commands.c. */

#ifndef APP_COMMANDS_NODE_H_
#define APP_COMMANDS_NODE_H_

#include "commands.h"

int app_command_status(struct app_commands *commands, char *const arguments[]);
int app_command_neighbors(struct app_commands *commands, char *const arguments[]);
int app_command_routes(struct app_commands *commands, char *const arguments[]);
/* Every link if none is named. */
int app_command_rekey(struct app_commands *commands, char *const arguments[]);
/* Every setting if none is named. */
int app_command_get(struct app_commands *commands, char *const arguments[]);
int app_command_set(struct app_commands *commands, char *const arguments[]);

#endif /* APP_COMMANDS_NODE_H_ */
