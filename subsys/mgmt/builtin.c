/* SPDX-License-Identifier: Apache-2.0 */

#include "mgmt/builtin.h"

#include "common/util.h"

/* clang-format off */
static const struct hopseal_command commands[] = {
	{{"status", NULL}, NULL,
	 "Print this node's address, role and parent", hopseal_command_status},
	{{"neighbors", NULL}, NULL,
	 "Print each link's key age and power", hopseal_command_neighbors},
	{{"neighbours", NULL}, NULL,
	 "The same as neighbors", hopseal_command_neighbors},
	{{"routes", NULL}, NULL,
	 "Print the way to each node below", hopseal_command_routes},
	{{"counters", NULL}, NULL,
	 "Print what this node has refused or dropped", hopseal_command_counters},
	{{"energy", NULL}, NULL,
	 "Print where this node's energy has gone", hopseal_command_energy},
	{{"rekey", NULL}, NULL,
	 "Run a new handshake on every link", hopseal_command_rekey},
	{{"rekey", NULL}, "EUI64",
	 "Run a new handshake on one link", hopseal_command_rekey},
	{{"settings", NULL}, NULL,
	 "Print every setting", hopseal_command_get},
	{{"settings", "list"}, NULL,
	 "Print every setting", hopseal_command_get},
	{{"settings", "get"}, "SETTING",
	 "Print one setting", hopseal_command_get},
	{{"settings", "set"}, "SETTING VALUE",
	 "Store a setting, such as 10s", hopseal_command_set},
	{{"reboot", NULL}, NULL,
	 "Restart this node", hopseal_command_reboot},
	{{"factory-reset", NULL}, "confirm",
	 "Erase identity, settings and list", hopseal_command_factory_reset},
	{{"factory-reset", NULL}, NULL,
	 "Refused: it needs the word confirm", hopseal_command_factory_reset},
	{{"enrol", "begin"}, NULL,
	 "Make a key on an unprovisioned node", hopseal_command_enrol_begin},
	{{"enrol", "add"}, "HEX",
	 "Append up to 48 bytes to the grant", hopseal_command_enrol_add},
	{{"enrol", "list"}, NULL,
	 "End the grant; a revocation list follows", hopseal_command_enrol_list},
	{{"enrol", "commit"}, NULL,
	 "Store the identity and restart", hopseal_command_enrol_commit},
	{{"revocation", "show"}, NULL,
	 "Print the stored revocation list", hopseal_command_list_show},
	{{"revocation", "begin"}, NULL,
	 "Start entering a revocation list", hopseal_command_list_begin},
	{{"revocation", "add"}, "HEX",
	 "Append up to 48 bytes to the list", hopseal_command_list_add},
	{{"revocation", "commit"}, NULL,
	 "Offer the list to the network", hopseal_command_list_commit},
#ifdef CONFIG_HOPSEAL_ORDERS
	{{"order", "begin"}, NULL,
	 "Start entering a charter or a channel order", hopseal_command_order_begin},
	{{"order", "add"}, "HEX",
	 "Append up to 48 bytes to it", hopseal_command_order_add},
	{{"order", "charter"}, NULL,
	 "Offer it as a charter", hopseal_command_order_commit},
	{{"order", "channel"}, "TIME",
	 "Offer it as an order to move that soon", hopseal_command_order_commit},
#endif
};
/* clang-format on */

void hopseal_builtin_init(struct hopseal_builtin *builtin, hopseal_stacks_t stacks)
{
	*builtin = (struct hopseal_builtin){
		.set = {.commands = commands, .count = HOPSEAL_COUNT(commands), .state = builtin},
		.stacks = stacks,
	};
}
