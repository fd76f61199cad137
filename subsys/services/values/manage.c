/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The console's commands, run for the gateway. Only some are open to it.
 *
 * A setting takes two steps. `try` puts it in force and stores nothing. The gateway sends `keep`
 * once it has that answer, which shows that both directions still work. Without it the setting is
 * undone.
 */

#include "services/values/internal.h"

#include "energy/gate.h"

/* Time for the last answer to leave, and the most that a full queue can add. */
#define REBOOT_TIME     HOPSEAL_SECONDS(2)
#define REBOOT_PATIENCE HOPSEAL_SECONDS(15)

static void undo(struct hopseal_values *values)
{
	struct hopseal_remote *remote = &values->remote;

	/* The console may have stored another value since. */
	if (remote->undo_at != HOPSEAL_NEVER &&
	    hopseal_node_get(values->node, remote->setting) == remote->tried) {
		struct hopseal_encoder *out;

		(void)hopseal_node_try(values->node, remote->setting, remote->before);
		out = hopseal_print_begin(values->device, "setting_undone");
		hopseal_encode_text(out, "name", hopseal_setting_name(remote->setting));
		hopseal_print_end(values->device);
		hopseal_device_wake(values->device);
	}
	remote->undo_at = HOPSEAL_NEVER;
}

static int try_command(struct hopseal_request *request)
{
	struct hopseal_values *values = request->state;
	struct hopseal_remote *remote = &values->remote;
	int found;
	int err;

	undo(values);
	found = hopseal_command_parse_setting(request, &remote->tried);
	if (found < 0) {
		return found;
	}
	remote->setting = (enum hopseal_setting)found;
	remote->before = hopseal_node_get(values->node, remote->setting);
	err = hopseal_node_try(values->node, remote->setting, remote->tried);
	if (err == 0) {
		remote->undo_at = values->orders.expires_at;
		hopseal_device_wake(values->device);
	}
	return err;
}

static int keep_command(struct hopseal_request *request)
{
	struct hopseal_values *values = request->state;
	struct hopseal_remote *remote = &values->remote;
	int err = -ECANCELED;

	/* A gate that is shut would cut the node off at its next handshake. */
	if (remote->undo_at != HOPSEAL_NEVER &&
	    (remote->setting != HOPSEAL_SETTING_STORE_CAPACITANCE ||
	     hopseal_gate_allows(&values->node->env, HOPSEAL_WORK_HANDSHAKE))) {
		err = hopseal_node_set(values->node, remote->setting, remote->tried);
	}
	if (err != 0) {
		undo(values);
	}
	remote->undo_at = HOPSEAL_NEVER;
	return err;
}

static bool is_open_to_gateway(int words, char *const argv[])
{
	static const char *const open[] = {"status", "neighbors", "routes", "counters",
					   "energy", "values",    "rekey",  "reboot"};

	for (size_t i = 0; i < HOPSEAL_COUNT(open); i++) {
		if (strcmp(argv[0], open[i]) == 0) {
			return true;
		}
	}
	return strcmp(argv[0], "settings") == 0 && (words == 1 || strcmp(argv[1], "get") == 0);
}

static void answer_ended(void *ctx, bool kept)
{
	((struct hopseal_remote *)ctx)->answer_cut |= !kept;
}

static void forget_answer(struct hopseal_remote *remote)
{
	hopseal_json_init(&remote->answers, remote->answer_text, sizeof(remote->answer_text),
			  answer_ended, remote);
	remote->offset = 0;
}

void hopseal_manage_init(struct hopseal_values *values)
{
	values->remote.reboot_at = HOPSEAL_NEVER;
	values->remote.undo_at = HOPSEAL_NEVER;
	forget_answer(&values->remote);
}

void hopseal_manage_begin(struct hopseal_values *values, struct hopseal_span line)
{
	static const struct hopseal_command commands[] = {
		{{"try", NULL}, "SETTING VALUE", NULL, try_command},
		{{"keep", NULL}, NULL, NULL, keep_command},
	};
	const struct hopseal_command_set own = {
		.commands = commands, .count = HOPSEAL_COUNT(commands), .state = values};
	struct hopseal_remote *remote = &values->remote;
	char *const *argv = remote->command.argv;
	int words;

	forget_answer(remote);
	for (size_t i = 0; i < line.len; i++) {
		/* One request is one command, so a line ending within it is a wrong byte. */
		(void)hopseal_line_reader_put(&remote->command,
					      (char)(line.data[i] < ' ' ? 0 : line.data[i]));
	}
	words = hopseal_line_reader_put(&remote->command, '\n');
	if (words <= 0) {
		hopseal_call_refuse(&remote->call, -EINVAL);
	} else {
		hopseal_call_begin(&remote->call,
				   is_open_to_gateway(words, argv) ? &values->device->builtin.set
								   : &own,
				   (size_t)words, argv);
	}
}

static void step(struct hopseal_values *values)
{
	struct hopseal_remote *remote = &values->remote;

	remote->answer_cut = false;
	hopseal_call_step(&remote->call, values->node, &remote->answers.encoder);
	hopseal_encode_end(&remote->answers.encoder);
	if (remote->answer_cut) {
		remote->call.result = -EMSGSIZE;
	}
	if (!remote->call.active && remote->call.request.reboot) {
		remote->reboot_at = hopseal_values_now(values) + REBOOT_TIME;
	}
}

void hopseal_manage_put_page(struct hopseal_values *values, struct hopseal_writer *w)
{
	struct hopseal_remote *remote = &values->remote;
	struct hopseal_backlog *lines = &remote->answers.backlog;

	if (!remote->call.active && hopseal_backlog_oldest(lines) == NULL) {
		hopseal_call_refuse(&remote->call, -ENODATA);
	}
	while (w->len < w->size) {
		const char *line = hopseal_backlog_oldest(lines);

		if (line == NULL && !remote->call.active) {
			return;
		}
		if (line == NULL) {
			step(values);
		} else if (line[remote->offset] != '\0') {
			hopseal_put_u8(w, (uint8_t)line[remote->offset++]);
		} else {
			hopseal_put_u8(w, '\n');
			hopseal_backlog_release(lines);
			remote->offset = 0;
		}
	}
}

uint64_t hopseal_manage_poll(struct hopseal_values *values, uint64_t now)
{
	struct hopseal_remote *remote = &values->remote;

	if (now >= remote->undo_at) {
		undo(values);
	}
	if (now < remote->reboot_at) {
		return HOPSEAL_MIN(remote->undo_at, remote->reboot_at);
	}
	if (hopseal_mesh_queued(&values->node->mesh) > 0 &&
	    now < remote->reboot_at + REBOOT_PATIENCE) {
		return now + REBOOT_TIME;
	}
	remote->reboot_at = HOPSEAL_NEVER;
	values->device->ops->reboot(values->device->ctx);
	return remote->undo_at;
}
