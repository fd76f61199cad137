/* SPDX-License-Identifier: Apache-2.0 */

/* Settings as people type them: 10s, -4dBm, margin. */

#include "commands_node.h"

#include <errno.h>

#include "json.h"

/* With a factor of 0, a word that stands for its place in the list. A NULL name ends a list. */
struct unit {
	const char *name;
	int32_t factor;
};

/* The unit in which the value is stored comes first. */
static const struct unit times[] = {{"ms", 1},      {"s", 1000},     {"min", 60000},
				    {"h", 3600000}, {"d", 86400000}, {NULL, 0}};
static const struct unit powers[] = {{"dBm", 1}, {"", 1}, {NULL, 0}};
static const struct unit capacitances[] = {{"uF", 1}, {"mF", 1000}, {"F", 1000000}, {NULL, 0}};
static const struct unit counts[] = {{"", 1}, {NULL, 0}};
static const struct unit policies[] = {
	{"fixed", 0}, {"margin", 0}, {"threshold", 0}, {"threshold_floor", 0}, {NULL, 0}};
static const struct unit objectives[] = {{"battery", 0}, {"radiated", 0}, {NULL, 0}};

static const struct unit *units_of(enum hopseal_setting setting)
{
	switch (setting) {
	case HOPSEAL_SETTING_READING_INTERVAL:
	case HOPSEAL_SETTING_KEY_UPDATE_INTERVAL:
	case HOPSEAL_SETTING_HANDSHAKE_INTERVAL:
	case HOPSEAL_SETTING_POLL_INTERVAL:
	case HOPSEAL_SETTING_SIGNED_INTERVAL:
		return times;
	case HOPSEAL_SETTING_TXPOWER_POLICY:
		return policies;
	case HOPSEAL_SETTING_TXPOWER_OBJECTIVE:
		return objectives;
	case HOPSEAL_SETTING_TXPOWER_FIXED_DBM:
	case HOPSEAL_SETTING_TXPOWER_MAX_DBM:
		return powers;
	case HOPSEAL_SETTING_STORE_CAPACITANCE:
		return capacitances;
	default:
		return counts;
	}
}

static int lower(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool same_word(const char *a, const char *b)
{
	while (*a != '\0' && lower(*a) == lower(*b)) {
		a++;
		b++;
	}
	return *a == '\0' && *b == '\0';
}

static const struct unit *find_unit(const struct unit *unit, const char *name)
{
	for (; unit->name != NULL; unit++) {
		if (same_word(unit->name, name)) {
			return unit;
		}
	}
	return NULL;
}

/* Only zero may go without its unit. */
static int parse_number(const struct unit *units, const char *text, int32_t *value)
{
	bool negative = *text == '-';
	const char *digits = negative || *text == '+' ? text + 1 : text;
	const struct unit *unit;
	int64_t number = 0;

	for (text = digits; *text >= '0' && *text <= '9'; text++) {
		number = number * 10 + (*text - '0');
		if (number > INT32_MAX) {
			return -ERANGE;
		}
	}
	unit = number == 0 && *text == '\0' ? units : find_unit(units, text);
	if (text == digits || unit == NULL) {
		return -EINVAL;
	}
	number *= unit->factor;
	if (number > INT32_MAX) {
		return -ERANGE;
	}
	*value = (int32_t)(negative ? -number : number);
	return 0;
}

static int parse_value(const struct unit *units, const char *text, int32_t *value)
{
	const struct unit *word;

	if (units->factor != 0) {
		return parse_number(units, text, value);
	}
	word = find_unit(units, text);
	if (word == NULL) {
		return -EINVAL;
	}
	*value = (int32_t)(word - units);
	return 0;
}

static int find_setting(const char *name)
{
	for (int setting = 0; setting < HOPSEAL_SETTING_COUNT; setting++) {
		if (same_word(hopseal_setting_name((enum hopseal_setting)setting), name)) {
			return setting;
		}
	}
	return -ENOENT;
}

static void print_setting(struct app_commands *commands, enum hopseal_setting setting)
{
	const struct unit *unit = units_of(setting);
	const char *name = hopseal_setting_name(setting);
	int32_t value = hopseal_node_get(commands->node, setting);

	if (unit->factor != 0) {
		app_json_begin(commands->console, "setting");
		app_json_text(commands->console, "name", name);
		app_json_int(commands->console, "value", value);
		app_json_text(commands->console, "unit", unit->name);
		app_json_end(commands->console);
		return;
	}
	for (; value > 0 && unit->name != NULL; value--) {
		unit++;
	}
	app_json_begin(commands->console, "setting");
	app_json_text(commands->console, "name", name);
	app_json_text(commands->console, "value", unit->name);
	app_json_end(commands->console);
}

int app_command_get(struct app_commands *commands, char *const arguments[])
{
	struct hopseal_node_info info;
	int first = arguments == NULL ? 0 : find_setting(arguments[0]);
	int end = arguments == NULL ? HOPSEAL_SETTING_COUNT : first + 1;
	int err = first < 0 ? first : hopseal_node_info(commands->node, &info);

	for (int setting = first; err == 0 && setting < end; setting++) {
		print_setting(commands, (enum hopseal_setting)setting);
	}
	return err;
}

int app_command_set(struct app_commands *commands, char *const arguments[])
{
	int found = find_setting(arguments[0]);
	enum hopseal_setting setting;
	int32_t value = 0;
	int err;

	if (found < 0) {
		return found;
	}
	setting = (enum hopseal_setting)found;
	err = parse_value(units_of(setting), arguments[1], &value);
	if (err == 0) {
		err = hopseal_node_set(commands->node, setting, value);
	}
	if (err == 0) {
		print_setting(commands, setting);
	}
	return err;
}
