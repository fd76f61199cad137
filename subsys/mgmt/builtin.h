/* SPDX-License-Identifier: Apache-2.0 */

/* The commands that every node has. */

#ifndef HOPSEAL_MGMT_BUILTIN_H_
#define HOPSEAL_MGMT_BUILTIN_H_

#include <hopseal/enrol.h>

#include "mgmt/commands.h"

enum hopseal_upload {
	HOPSEAL_UPLOAD_NONE,
	HOPSEAL_UPLOAD_REVOCATIONS,
	HOPSEAL_UPLOAD_ORDER,
	HOPSEAL_UPLOAD_GRANT,
	HOPSEAL_UPLOAD_GRANT_AND_LIST,
};

/* Gives a "stacks" record, which follows the counters. */
typedef void (*hopseal_stacks_t)(struct hopseal_encoder *out);

struct hopseal_builtin {
	struct hopseal_command_set set;
	hopseal_stacks_t stacks;
	/* What is being typed in, a piece at a time. */
	enum hopseal_upload upload;
	size_t upload_len;
	/* Where the list starts, if it follows a grant. */
	size_t list_at;
	uint8_t upload_bytes[HOPSEAL_GRANT_MAX_SIZE + HOPSEAL_REVOCATION_MAX_SIZE];
};

/* stacks may be NULL. */
void hopseal_builtin_init(struct hopseal_builtin *builtin, hopseal_stacks_t stacks);

/* commands_node.c */
int hopseal_command_status(struct hopseal_request *request);
int hopseal_command_neighbors(struct hopseal_request *request);
int hopseal_command_routes(struct hopseal_request *request);
int hopseal_command_counters(struct hopseal_request *request);
int hopseal_command_energy(struct hopseal_request *request);
/* Every link if none is named. */
int hopseal_command_rekey(struct hopseal_request *request);
int hopseal_command_reboot(struct hopseal_request *request);
int hopseal_command_factory_reset(struct hopseal_request *request);

/* commands_settings.c. Every setting if none is named. */
int hopseal_command_get(struct hopseal_request *request);
int hopseal_command_set(struct hopseal_request *request);
/* Reads the arguments SETTING VALUE. Returns the setting's number, or a negative errno. */
int hopseal_command_parse_setting(const struct hopseal_request *request, int32_t *value);

/* commands_upload.c */
int hopseal_command_enrol_begin(struct hopseal_request *request);
int hopseal_command_enrol_add(struct hopseal_request *request);
int hopseal_command_enrol_list(struct hopseal_request *request);
int hopseal_command_enrol_commit(struct hopseal_request *request);
int hopseal_command_list_show(struct hopseal_request *request);
int hopseal_command_list_begin(struct hopseal_request *request);
int hopseal_command_list_add(struct hopseal_request *request);
int hopseal_command_list_commit(struct hopseal_request *request);
int hopseal_command_order_begin(struct hopseal_request *request);
int hopseal_command_order_add(struct hopseal_request *request);
int hopseal_command_order_commit(struct hopseal_request *request);

#endif /* HOPSEAL_MGMT_BUILTIN_H_ */
