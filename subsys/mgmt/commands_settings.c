/* SPDX-License-Identifier: Apache-2.0 */

/* Settings as people type them: 10s, -4dBm, margin. */

#include "mgmt/builtin.h"

#include <errno.h>

#include "mgmt/parse.h"

static int find_setting(const char *name)
{
	for (int setting = 0; setting < HOPSEAL_SETTING_COUNT; setting++) {
		if (hopseal_same_word(hopseal_setting_name((enum hopseal_setting)setting), name)) {
			return setting;
		}
	}
	return -ENOENT;
}

static int parse_value(const struct hopseal_setting_info *info, const char *text, int32_t *value)
{
	if (info->words[0] == NULL) {
		return hopseal_parse_quantity(text, info->unit, value);
	}
	for (*value = 0; info->words[*value] != NULL; (*value)++) {
		if (hopseal_same_word(info->words[*value], text)) {
			return 0;
		}
	}
	return -EINVAL;
}

static void put_setting(const struct hopseal_request *request, enum hopseal_setting setting)
{
	const struct hopseal_setting_info *info = hopseal_setting_describe(setting);
	int32_t value = hopseal_node_get(request->node, setting);

	hopseal_encode_begin(request->out, "setting");
	hopseal_encode_text(request->out, "name", info->name);
	if (value >= 0 && value < HOPSEAL_SETTING_WORDS && info->words[value] != NULL) {
		hopseal_encode_text(request->out, "value", info->words[value]);
	} else {
		hopseal_encode_int(request->out, "value", value);
		hopseal_encode_text(request->out, "unit", hopseal_unit_name(info->unit));
	}
	hopseal_encode_end(request->out);
}

int hopseal_command_get(struct hopseal_request *request)
{
	bool all = request->arguments == NULL;
	int setting = all ? (int)request->cursor++ : find_setting(request->arguments[0]);
	struct hopseal_node_info info;
	int err = setting < 0 ? setting : hopseal_node_info(request->node, &info);

	if (err != 0) {
		return err;
	}
	put_setting(request, (enum hopseal_setting)setting);
	return all && request->cursor < HOPSEAL_SETTING_COUNT ? HOPSEAL_COMMAND_MORE : 0;
}

int hopseal_command_parse_setting(const struct hopseal_request *request, int32_t *value)
{
	int found = find_setting(request->arguments[0]);
	int err = found < 0 ? found
			    : parse_value(hopseal_setting_describe((enum hopseal_setting)found),
					  request->arguments[1], value);

	return err != 0 ? err : found;
}

int hopseal_command_set(struct hopseal_request *request)
{
	int32_t value = 0;
	int found = hopseal_command_parse_setting(request, &value);
	int err = found < 0 ? found
			    : hopseal_node_set(request->node, (enum hopseal_setting)found, value);

	if (err == 0) {
		put_setting(request, (enum hopseal_setting)found);
	}
	return err;
}
