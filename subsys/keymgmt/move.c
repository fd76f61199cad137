/* SPDX-License-Identifier: Apache-2.0 */

/*
 * A channel order, from its arrival to its time. Nodes have no calendar, so each tells the next how
 * long is left. The order's signature bounds that.
 */

#include "keymgmt/internal.h"

static void announce(struct hopseal_keymgmt *km)
{
	const struct hopseal_event event = {.type = HOPSEAL_EVENT_CHANNEL,
					    .channel = {.version = km->trust.order_version,
							.channel = km->trust.move_to,
							.in_ms = hopseal_keymgmt_move_in_ms(km)}};

	km->env->emit(km->env, &event, HOPSEAL_NO_LINK);
}

void hopseal_move_adopt(struct hopseal_keymgmt *km, struct hopseal_span bytes, uint64_t due_at)
{
	struct hopseal_trust *trust = &km->trust;
	struct hopseal_order order;

	if (!hopseal_order_parse(bytes, &order)) {
		return;
	}
	memcpy(trust->order, bytes.data, bytes.len);
	trust->order_len = (uint16_t)bytes.len;
	trust->order_version = order.version;
	trust->move_to = order.channel;
	trust->move_at = HOPSEAL_MIN(due_at, km->env->now + HOPSEAL_SECONDS(order.notice_s));
	if (hopseal_keymgmt_move_in_ms(km) != 0) {
		announce(km);
	}
}

void hopseal_move_service(struct hopseal_keymgmt *km)
{
	struct hopseal_trust *trust = &km->trust;

	if (hopseal_due(km->env, trust->move_at)) {
		trust->move_at = HOPSEAL_NEVER;
		km->identity.channel = trust->move_to;
		km->identity.order_version = trust->order_version;
		hopseal_trust_save(km);
		announce(km);
	}
}
