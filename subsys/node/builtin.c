/* SPDX-License-Identifier: Apache-2.0 */

/* Key management and the mesh, as entries of the table of services. */

#include "node/internal.h"

static enum hopseal_reason take_handshake(void *ctx, struct hopseal_delivery *d)
{
	struct hopseal_node *node = ctx;

	if (d->way == HOPSEAL_WAY_STRANGER) {
		hopseal_txpower_heard_open(&node->txpower);
	}
	return hopseal_keymgmt_handshake(&node->keymgmt, d->source, d->way == HOPSEAL_WAY_LINK,
					 hopseal_take_rest(&d->body));
}

static enum hopseal_reason take_key_message(void *ctx, struct hopseal_delivery *d)
{
	struct hopseal_node *node = ctx;
	struct hopseal_greeting greeting = {0};
	enum hopseal_reason reason =
		hopseal_keymgmt_control(&node->keymgmt, d->link, d->key,
					(enum hopseal_control)d->type, &d->body, &greeting);

	if (greeting.first) {
		hopseal_mesh_greeted(&node->mesh, d->link, greeting.booted_at);
	}
	return reason;
}

static void keymgmt_turn(void *ctx)
{
	hopseal_keymgmt_service(&((struct hopseal_node *)ctx)->keymgmt);
}

static void keymgmt_start_job(void *ctx, struct hopseal_jobs *jobs)
{
	struct hopseal_node *node = ctx;

	hopseal_keymgmt_start_job(&node->keymgmt);
#ifdef CONFIG_HOPSEAL_SIGNING
	if (hopseal_jobs_is_free(jobs)) {
		hopseal_keymgmt_start_signature(&node->keymgmt);
	}
#endif
}

static bool keymgmt_next_message(void *ctx, struct hopseal_message *message)
{
	return hopseal_keymgmt_next_message(&((struct hopseal_node *)ctx)->keymgmt, message);
}

static const struct hopseal_claim keymgmt_claims[] = {
	{HOPSEAL_UDP_HANDSHAKE, HOPSEAL_WAY_STRANGER | HOPSEAL_WAY_LINK, 0, 0, take_handshake},
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_LINK, HOPSEAL_CONTROL_HELLO, HOPSEAL_CONTROL_LIST_PART,
	 take_key_message},
};

const struct hopseal_service hopseal_keymgmt_entry = {
	.claims = keymgmt_claims,
	.claim_count = HOPSEAL_COUNT(keymgmt_claims),
	.turn = keymgmt_turn,
	.start_job = keymgmt_start_job,
	.next_message = keymgmt_next_message,
};

static enum hopseal_reason take_report(void *ctx, struct hopseal_delivery *d)
{
	return hopseal_mesh_report(&((struct hopseal_node *)ctx)->mesh, d->link, &d->body);
}

static enum hopseal_reason take_push_back(void *ctx, struct hopseal_delivery *d)
{
	return hopseal_mesh_push_back(&((struct hopseal_node *)ctx)->mesh, d->link, &d->body);
}

static enum hopseal_reason take_beacon(void *ctx, struct hopseal_delivery *d)
{
	return hopseal_mesh_beacon(&((struct hopseal_node *)ctx)->mesh, d->link, d->source,
				   &d->body, d->rssi_dbm);
}

static void mesh_turn(void *ctx)
{
	struct hopseal_node *node = ctx;

	hopseal_mesh_service(&node->mesh);
	hopseal_txpower_service(&node->txpower);
}

static bool mesh_next_message(void *ctx, struct hopseal_message *message)
{
	return hopseal_mesh_next_message(&((struct hopseal_node *)ctx)->mesh, message);
}

static void mesh_event(void *ctx, const struct hopseal_event *event, int link)
{
	hopseal_mesh_link_event(&((struct hopseal_node *)ctx)->mesh, event, link);
}

static const struct hopseal_claim mesh_claims[] = {
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_LINK, HOPSEAL_CONTROL_REPORT, HOPSEAL_CONTROL_REPORT,
	 take_report},
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_BROADCAST, HOPSEAL_CONTROL_BEACON, HOPSEAL_CONTROL_BEACON,
	 take_beacon},
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_LINK, HOPSEAL_CONTROL_PUSH_BACK,
	 HOPSEAL_CONTROL_PUSH_BACK, take_push_back},
};

const struct hopseal_service hopseal_mesh_entry = {
	.claims = mesh_claims,
	.claim_count = HOPSEAL_COUNT(mesh_claims),
	.turn = mesh_turn,
	.next_message = mesh_next_message,
	.event = mesh_event,
};
