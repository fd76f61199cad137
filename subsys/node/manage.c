/* SPDX-License-Identifier: Apache-2.0 */

/* The calls by which an application inspects and steers its node. */

#include "node/internal.h"

#include <errno.h>

int hopseal_node_connect(struct hopseal_node *node, const struct hopseal_addr *peer)
{
	int err;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	err = hopseal_keymgmt_connect(&node->keymgmt, peer, false);
	hopseal_node_leave(node);
	return err;
}

int hopseal_node_rekey(struct hopseal_node *node, const struct hopseal_addr *peer, bool full)
{
	int err = -ENOTCONN;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	for (int link = 0; link < node->env.link_end; link++) {
		if (hopseal_linksec_is_up(&node->linksec, link) &&
		    (peer == NULL ||
		     hopseal_addr_equal(peer, hopseal_linksec_peer(&node->linksec, link)))) {
			hopseal_keymgmt_rekey(&node->keymgmt, link, full);
			err = 0;
		}
	}
	hopseal_node_leave(node);
	return err;
}

static int offer(struct hopseal_node *node, enum hopseal_object_kind kind,
		 struct hopseal_span bytes, uint32_t in_ms)
{
	int err;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	err = hopseal_keymgmt_offer(&node->keymgmt, kind, bytes, in_ms);
	hopseal_node_leave(node);
	return err;
}

int hopseal_node_revoke(struct hopseal_node *node, const uint8_t *list, size_t len)
{
	return offer(node, HOPSEAL_OBJECT_LIST, hopseal_span_of(list, len), 0);
}

int hopseal_node_offer_charter(struct hopseal_node *node, const uint8_t *charter, size_t len)
{
	return offer(node, HOPSEAL_OBJECT_CHARTER, hopseal_span_of(charter, len), 0);
}

int hopseal_node_offer_channel(struct hopseal_node *node, const uint8_t *order, size_t len,
			       uint32_t in_ms)
{
	return offer(node, HOPSEAL_OBJECT_ORDER, hopseal_span_of(order, len), in_ms);
}

int hopseal_node_stored_list(const struct hopseal_node *node, uint8_t *out, size_t size)
{
	int len;

	if (!node->running) {
		return -ENETDOWN;
	}
	len = node->env.port->load(node->env.ctx, HOPSEAL_RECORD_REVOCATIONS, out, size);
	return len == -ENOENT ? 0 : len;
}

int hopseal_node_sign(struct hopseal_node *node, const uint8_t *payload, size_t len)
{
	int err = -ENOTSUP;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
#ifdef CONFIG_HOPSEAL_SIGNING
	err = hopseal_keymgmt_sign(&node->keymgmt, hopseal_span_of(payload, len));
#else
	(void)payload;
	(void)len;
#endif
	hopseal_node_leave(node);
	return err;
}

int hopseal_node_energy(struct hopseal_node *node, struct hopseal_energy_report *report)
{
	int err;

	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	err = hopseal_meter_read(&node->meter, report);
	hopseal_node_leave(node);
	return err;
}

int hopseal_node_info(const struct hopseal_node *node, struct hopseal_node_info *info)
{
	int parent = hopseal_mesh_parent(&node->mesh);

	if (!node->running) {
		return -ENETDOWN;
	}
	*info = (struct hopseal_node_info){
		.addr = node->env.addr,
		.role = node->env.role,
		.serial = hopseal_keymgmt_claims(&node->keymgmt, HOPSEAL_NO_LINK)->serial,
		.pan_id = node->env.pan_id,
		.channel = hopseal_keymgmt_channel(&node->keymgmt),
		.charter = hopseal_keymgmt_charter(&node->keymgmt),
		.channel_version = HOPSEAL_HAS_ORDERS ? hopseal_keymgmt_versions(&node->keymgmt)
								.of[HOPSEAL_OBJECT_KINDS - 1]
						      : 0,
		.boot_id = node->boot_id,
		.revocation_version = hopseal_keymgmt_list_version(&node->keymgmt),
		.has_parent = parent != HOPSEAL_NO_LINK,
		.queued = hopseal_mesh_queued(&node->mesh),
		.reset = node->reset,
		.version = node->env.port->version,
		.ignored_settings = node->ignored_settings,
	};
	memcpy(info->prefix, node->env.prefix, sizeof(info->prefix));
	if (info->has_parent) {
		info->parent = *hopseal_linksec_peer(&node->linksec, parent);
		info->depth = hopseal_mesh_offer(&node->mesh)->depth;
	}
	return 0;
}

int hopseal_node_neighbor(const struct hopseal_node *node, size_t slot,
			  struct hopseal_neighbor_info *info)
{
	const struct hopseal_claims *claims;
	int link = (int)slot;
	uint64_t age;

	if (!node->running || slot >= HOPSEAL_LINKS ||
	    !hopseal_linksec_is_up(&node->linksec, link)) {
		return -ENOENT;
	}
	claims = hopseal_keymgmt_claims(&node->keymgmt, link);
	age = node->env.port->now(node->env.ctx) - hopseal_keymgmt_keyed_at(&node->keymgmt, link);
	*info = (struct hopseal_neighbor_info){
		.addr = *hopseal_linksec_peer(&node->linksec, link),
		.role = (enum hopseal_role)claims->role,
		.serial = claims->serial,
		.parent = link == hopseal_mesh_parent(&node->mesh),
		.child = hopseal_mesh_is_child(&node->mesh, link),
		.key_index = hopseal_linksec_key_index(&node->linksec, link, HOPSEAL_KEY_CURRENT),
		.key_age_s = (uint32_t)(age / HOPSEAL_SECONDS(1)),
		.capabilities = hopseal_keymgmt_capabilities(&node->keymgmt, link),
	};
	hopseal_txpower_describe(&node->txpower, link, info);
	return 0;
}

int hopseal_node_route(const struct hopseal_node *node, size_t slot, struct hopseal_addr *to,
		       struct hopseal_addr *via)
{
	int link = node->running ? hopseal_mesh_route_at(&node->mesh, slot, to) : HOPSEAL_NO_LINK;

	if (link == HOPSEAL_NO_LINK) {
		return -ENOENT;
	}
	*via = *hopseal_linksec_peer(&node->linksec, link);
	return 0;
}

uint32_t hopseal_node_counter(const struct hopseal_node *node, enum hopseal_reason reason)
{
	return (unsigned int)reason < HOPSEAL_REASON_COUNT ? node->env.counters[reason] : 0;
}

void hopseal_node_count(struct hopseal_node *node, enum hopseal_reason reason)
{
	hopseal_count(&node->env, reason);
}
