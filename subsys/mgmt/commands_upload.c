/* SPDX-License-Identifier: Apache-2.0 */

/* The commands that take a grant or a signed object, a piece at a time, and show the list. */

#include "mgmt/builtin.h"

#include <errno.h>

#include <hopseal/enrol.h>

#include "common/util.h"

#define PIECE_MAX 48

static void begin(struct hopseal_builtin *builtin, enum hopseal_upload upload)
{
	builtin->upload = upload;
	builtin->upload_len = 0;
	builtin->list_at = 0;
}

/* A refused piece leaves the rest as it was. */
static int add(const struct hopseal_request *request, enum hopseal_upload upload)
{
	struct hopseal_builtin *builtin = request->state;
	size_t room = builtin->list_at + HOPSEAL_REVOCATION_MAX_SIZE - builtin->upload_len;
	int len;

	if (builtin->upload != upload) {
		return -ENODATA;
	}
	len = hopseal_parse_hex(request->arguments[0], &builtin->upload_bytes[builtin->upload_len],
				HOPSEAL_MIN(room, PIECE_MAX));
	if (len < 0) {
		return len;
	}
	builtin->upload_len += (size_t)len;
	return 0;
}

int hopseal_command_list_show(struct hopseal_request *request)
{
	uint8_t list[HOPSEAL_REVOCATION_MAX_SIZE];
	int len = hopseal_node_stored_list(request->node, list, sizeof(list));

	if (len < 0) {
		return len;
	}
	hopseal_encode_begin(request->out, "revocation_list");
	hopseal_encode_bytes(request->out, "list", list, (size_t)len);
	hopseal_encode_end(request->out);
	return 0;
}

int hopseal_command_list_begin(struct hopseal_request *request)
{
	begin(request->state, HOPSEAL_UPLOAD_REVOCATIONS);
	return 0;
}

int hopseal_command_list_add(struct hopseal_request *request)
{
	return add(request, HOPSEAL_UPLOAD_REVOCATIONS);
}

int hopseal_command_list_commit(struct hopseal_request *request)
{
	struct hopseal_builtin *builtin = request->state;
	int err;

	if (builtin->upload != HOPSEAL_UPLOAD_REVOCATIONS) {
		return -ENODATA;
	}
	err = hopseal_node_revoke(request->node, builtin->upload_bytes, builtin->upload_len);
	/* A busy node can be offered the same list again without its being typed again. */
	if (err != -EBUSY) {
		builtin->upload = HOPSEAL_UPLOAD_NONE;
	}
	return err;
}

int hopseal_command_order_begin(struct hopseal_request *request)
{
	begin(request->state, HOPSEAL_UPLOAD_ORDER);
	return 0;
}

int hopseal_command_order_add(struct hopseal_request *request)
{
	return add(request, HOPSEAL_UPLOAD_ORDER);
}

int hopseal_command_order_commit(struct hopseal_request *request)
{
	struct hopseal_builtin *builtin = request->state;
	int32_t in_ms;

	if (builtin->upload != HOPSEAL_UPLOAD_ORDER) {
		return -ENODATA;
	}
	if (request->arguments == NULL) {
		return hopseal_node_offer_charter(request->node, builtin->upload_bytes,
						  builtin->upload_len);
	}
	if (hopseal_parse_quantity(request->arguments[0], HOPSEAL_UNIT_MS, &in_ms) != 0 ||
	    in_ms < 0) {
		return -EINVAL;
	}
	return hopseal_node_offer_channel(request->node, builtin->upload_bytes, builtin->upload_len,
					  (uint32_t)in_ms);
}

int hopseal_command_enrol_begin(struct hopseal_request *request)
{
	uint8_t public_key[HOPSEAL_POINT_SIZE];
	int err = hopseal_node_enrol_begin(request->node, public_key);

	if (err == 0) {
		begin(request->state, HOPSEAL_UPLOAD_GRANT);
		hopseal_encode_begin(request->out, "enrol");
		hopseal_encode_bytes(request->out, "public_key", public_key, sizeof(public_key));
		hopseal_encode_end(request->out);
	}
	return err;
}

static bool is_enrolling(const struct hopseal_builtin *builtin)
{
	return builtin->upload == HOPSEAL_UPLOAD_GRANT ||
	       builtin->upload == HOPSEAL_UPLOAD_GRANT_AND_LIST;
}

int hopseal_command_enrol_add(struct hopseal_request *request)
{
	const struct hopseal_builtin *builtin = request->state;

	return is_enrolling(builtin) ? add(request, builtin->upload) : -ENODATA;
}

int hopseal_command_enrol_list(struct hopseal_request *request)
{
	struct hopseal_builtin *builtin = request->state;

	if (builtin->upload != HOPSEAL_UPLOAD_GRANT) {
		return -ENODATA;
	}
	if (builtin->upload_len > HOPSEAL_GRANT_MAX_SIZE) {
		return -EMSGSIZE;
	}
	builtin->upload = HOPSEAL_UPLOAD_GRANT_AND_LIST;
	builtin->list_at = builtin->upload_len;
	return 0;
}

/* After a refusal another grant can be typed in for the same key. */
int hopseal_command_enrol_commit(struct hopseal_request *request)
{
	struct hopseal_builtin *builtin = request->state;
	size_t grant_len =
		builtin->upload == HOPSEAL_UPLOAD_GRANT ? builtin->upload_len : builtin->list_at;
	int err;

	if (!is_enrolling(builtin)) {
		return -ENODATA;
	}
	err = hopseal_node_enrol_finish_with_list(request->node, builtin->upload_bytes, grant_len,
						  &builtin->upload_bytes[grant_len],
						  builtin->upload_len - grant_len);
	begin(builtin, err == 0 ? HOPSEAL_UPLOAD_NONE : HOPSEAL_UPLOAD_GRANT);
	request->reboot = err == 0;
	return err;
}
