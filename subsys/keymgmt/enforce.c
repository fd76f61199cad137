/* SPDX-License-Identifier: Apache-2.0 */

/* Puts the incoming object in force, once its signature has held. */

#include "keymgmt/internal.h"

static void close_unwelcome(struct hopseal_keymgmt *km)
{
	for (int link = 0; link < km->env->link_end; link++) {
		const struct hopseal_keymgmt_link *l = &km->links[link];

		if (!hopseal_linksec_is_open(km->linksec, link)) {
			continue;
		}
		if (hopseal_list_names(km, l->claims.serial)) {
			hopseal_links_close(km, link, HOPSEAL_REASON_CREDENTIAL_REVOKED);
		} else if (l->by_former && !hopseal_keymgmt_is_open(km)) {
			hopseal_links_close(km, link, HOPSEAL_REASON_CREDENTIAL_FOREIGN);
		}
	}
	/* The HELLO that carries the new key also tells each neighbour of the object. */
	hopseal_hello_new_broadcast_key(km);
}

static void enforce_list(struct hopseal_keymgmt *km)
{
	const struct hopseal_fetch *f = &km->fetch;
	struct hopseal_event event = {.type = HOPSEAL_EVENT_REVOCATION};
	bool stored = f->stored;

	km->fetch.stored = false;
	km->list = f->incoming;
	km->list.version = f->issuer == 0 ? km->list.version : 0;
	event.revocation_version = km->list.version;
	close_unwelcome(km);
	if (!stored && km->env->port->save(km->env->ctx, HOPSEAL_RECORD_REVOCATIONS, km->list.bytes,
					   km->list.len) != 0) {
		hopseal_count(km->env, HOPSEAL_REASON_STORAGE_FAILED);
	}
	km->env->emit(km->env, &event, HOPSEAL_NO_LINK);
}

#ifdef CONFIG_HOPSEAL_ORDERS

/*
 * A stolen authority may have used the highest versions, so those of a new one start afresh. The
 * old list stays in force until the new authority's comes, and we stay on our channel.
 */
static void leave_authority(struct hopseal_keymgmt *km)
{
	km->list.version = 0;
	km->identity.order_version = 0;
	km->trust.order_version = 0;
	km->trust.order_len = 0;
	km->trust.move_at = HOPSEAL_NEVER;
	km->trust.renewing = false;
	for (int link = 0; link < km->env->link_end; link++) {
		km->links[link].by_former = true;
	}
	HOPSEAL_EACH_SESSION(km, s) {
		s->issuer =
			s->step != HOPSEAL_STEP_FREE && s->step != HOPSEAL_STEP_VERIFY_CREDENTIAL;
	}
}

static void enforce_other(struct hopseal_keymgmt *km)
{
	const struct hopseal_fetch *f = &km->fetch;
	const struct hopseal_span bytes = hopseal_span_of(f->incoming.bytes, f->incoming.len);

	if (f->kind == HOPSEAL_OBJECT_ORDER) {
		hopseal_move_adopt(km, bytes, f->due_at);
		hopseal_keymgmt_greet_all(km);
		return;
	}
	if (!hopseal_same_authority(f->incoming.version, km->identity.charter_version)) {
		leave_authority(km);
	}
	hopseal_charter_adopt(km, bytes);
	hopseal_trust_save(km);
	close_unwelcome(km);
	hopseal_trust_announce(km);
}

#else

#define enforce_other(km) ((void)(km))

#endif /* CONFIG_HOPSEAL_ORDERS */

void hopseal_enforce(struct hopseal_keymgmt *km)
{
	for (int link = 0; link < km->env->link_end; link++) {
		km->links[link].request = 0;
		km->links[link].has_news = true;
	}
	if (km->fetch.kind == HOPSEAL_OBJECT_LIST) {
		enforce_list(km);
	} else {
		enforce_other(km);
	}
}
