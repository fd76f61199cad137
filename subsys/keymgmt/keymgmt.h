/* SPDX-License-Identifier: Apache-2.0 */

/* Key management: who may have a link, and how its keys are made, replaced and withdrawn. */

#ifndef HOPSEAL_KEYMGMT_KEYMGMT_H_
#define HOPSEAL_KEYMGMT_KEYMGMT_H_

#include "keymgmt/state.h"

/* What the first HELLO after a handshake outside the link says of the peer. */
struct hopseal_greeting {
	bool first;
	/* When it booted, on our clock. */
	uint64_t booted_at;
};

/* Returns 0, or what hopseal_node_start() gives for entropy or a stored list. */
int hopseal_keymgmt_init(struct hopseal_keymgmt *km, struct hopseal_env *env,
			 struct hopseal_linksec *linksec, struct hopseal_mac *mac,
			 struct hopseal_jobs *jobs, const struct hopseal_identity *identity);

/* Wipes every secret of a node that has stopped. */
void hopseal_keymgmt_forget(struct hopseal_keymgmt *km);

/* Does whatever has come due. */
void hopseal_keymgmt_service(struct hopseal_keymgmt *km);

/* Writes the most pressing message that is owed, if any. */
bool hopseal_keymgmt_next_message(struct hopseal_keymgmt *km, struct hopseal_message *message);

/* Likewise for answers to strangers, which come after all other traffic. */
bool hopseal_keymgmt_next_notice(struct hopseal_keymgmt *km, struct hopseal_message *message);

/*
 * While no curve job runs, each of these starts one if it has any: for a revocation list or a
 * handshake, for the application's signature, and for the next ephemeral key.
 */
void hopseal_keymgmt_start_job(struct hopseal_keymgmt *km);
void hopseal_keymgmt_start_signature(struct hopseal_keymgmt *km);
void hopseal_keymgmt_start_spare(struct hopseal_keymgmt *km);

/* As hopseal_node_sign(). */
int hopseal_keymgmt_sign(struct hopseal_keymgmt *km, struct hopseal_span payload);

/* Gives up a link without telling the peer. */
void hopseal_keymgmt_drop(struct hopseal_keymgmt *km, int link);

/* Tells every neighbour of a new poll interval. */
void hopseal_keymgmt_greet_all(struct hopseal_keymgmt *km);

/* A unicast frame was accepted under this key of a link. */
void hopseal_keymgmt_heard(struct hopseal_keymgmt *km, int link, enum hopseal_key_slot key);

/* A unicast frame came under a key that we do not have: tell its sender. */
void hopseal_keymgmt_unknown_key(struct hopseal_keymgmt *km, const struct hopseal_addr *peer);

/* Something unauthenticated suggests that the peer has lost the link. This removes no key. */
void hopseal_keymgmt_doubt(struct hopseal_keymgmt *km, int link);

/* Takes a datagram from HOPSEAL_UDP_HANDSHAKE; secured says that it came inside peer's link. */
enum hopseal_reason hopseal_keymgmt_handshake(struct hopseal_keymgmt *km,
					      const struct hopseal_addr *peer, bool secured,
					      struct hopseal_span datagram);

/* Takes the rest of a HELLO, UPDATE, LIST_GET or LIST_PART. */
enum hopseal_reason hopseal_keymgmt_control(struct hopseal_keymgmt *km, int link,
					    enum hopseal_key_slot key, enum hopseal_control type,
					    struct hopseal_reader *r,
					    struct hopseal_greeting *greeting);

/* As hopseal_node_connect(). An urgent handshake may evict a child. */
int hopseal_keymgmt_connect(struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			    bool urgent);

void hopseal_keymgmt_rekey(struct hopseal_keymgmt *km, int link, bool full);

/* As hopseal_node_revoke() and its like. */
int hopseal_keymgmt_offer(struct hopseal_keymgmt *km, enum hopseal_object_kind kind,
			  struct hopseal_span object, uint32_t in_ms);

/* Whether the list in force revokes a credential. */
bool hopseal_list_names(const struct hopseal_keymgmt *km, uint32_t serial);

/* For a service that proves who we are to a peer beyond the link. */
static inline const struct hopseal_identity *
hopseal_keymgmt_identity(const struct hopseal_keymgmt *km)
{
	return &km->identity;
}

/* A beacon, which may be forged, names the versions of what its sender holds. */
void hopseal_keymgmt_announced(struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			       const struct hopseal_versions *versions, uint16_t wake_ms);

struct hopseal_versions hopseal_keymgmt_versions(const struct hopseal_keymgmt *km);
bool hopseal_keymgmt_has_news_for(const struct hopseal_keymgmt *km,
				  const struct hopseal_versions *theirs);

/* The versions after the list's. They end a HELLO or a beacon, unless all are 0. */
bool hopseal_keymgmt_has_more_versions(const struct hopseal_keymgmt *km);
void hopseal_keymgmt_put_more_versions(const struct hopseal_keymgmt *km, struct hopseal_writer *w);
void hopseal_keymgmt_get_more_versions(struct hopseal_reader *r, struct hopseal_versions *versions);

/* The low byte of a charter's version counts the steps under one authority. */
static inline bool hopseal_same_authority(uint32_t a, uint32_t b)
{
	return a >> 8 == b >> 8;
}

/* Whether an object is being fetched or verified. */
static inline bool hopseal_keymgmt_is_fetching(const struct hopseal_keymgmt *km)
{
	return km->fetch.step != HOPSEAL_FETCH_IDLE;
}

/* The network's, as enrolment or the last order has it. */
static inline uint8_t hopseal_keymgmt_channel(const struct hopseal_keymgmt *km)
{
	return km->identity.channel;
}

static inline bool hopseal_keymgmt_has_recovery(const struct hopseal_keymgmt *km)
{
	static const uint8_t none[HOPSEAL_PIN_SIZE];

	return memcmp(km->identity.recovery, none, sizeof(none)) != 0;
}

#ifdef CONFIG_HOPSEAL_ORDERS

/* The authorities whose credentials we accept, from the present one at 0. NULL past the last. */
static inline const uint8_t *hopseal_keymgmt_issuer(const struct hopseal_keymgmt *km, size_t index)
{
	if (index == 0) {
		return km->identity.authority;
	}
	return index <= HOPSEAL_COUNT(km->trust.former) && km->trust.former[index - 1][0] != 0
		       ? km->trust.former[index - 1]
		       : NULL;
}

/* Until the move that we have been ordered to make, or 0. */
static inline uint32_t hopseal_keymgmt_move_in_ms(const struct hopseal_keymgmt *km)
{
	uint64_t at = km->trust.move_at == HOPSEAL_NEVER ? 0 : km->trust.move_at;

	return (uint32_t)((at - HOPSEAL_MIN(at, km->env->now)) / HOPSEAL_MS(1));
}

struct hopseal_event_charter hopseal_keymgmt_charter(const struct hopseal_keymgmt *km);

/* Whether the present authority has signed our credential. */
bool hopseal_keymgmt_is_renewed(const struct hopseal_keymgmt *km);

/* If the present authority has made this signature on our claims, it replaces the one there. */
void hopseal_keymgmt_renew(struct hopseal_keymgmt *km,
			   const uint8_t signature[HOPSEAL_SIGNATURE_SIZE]);

#else

static inline const uint8_t *hopseal_keymgmt_issuer(const struct hopseal_keymgmt *km, size_t index)
{
	return index == 0 ? km->identity.authority : NULL;
}

#define hopseal_keymgmt_move_in_ms(km) 0
#define hopseal_keymgmt_charter(km)    ((struct hopseal_event_charter){0})

#endif /* CONFIG_HOPSEAL_ORDERS */

/* Whether a rotation of the authority is under way. */
static inline bool hopseal_keymgmt_is_open(const struct hopseal_keymgmt *km)
{
	return hopseal_keymgmt_issuer(km, 1) != NULL;
}

/* Whether data may be sent on a link now. */
bool hopseal_keymgmt_is_ready(const struct hopseal_keymgmt *km, int link);

void hopseal_keymgmt_set_use(struct hopseal_keymgmt *km, int link, enum hopseal_link_use use);

/*
 * False if a neighbour's credential or our parent's word shows that addr is not the sink's. A
 * parent of the first release does not say which is.
 */
bool hopseal_keymgmt_may_be_sink(const struct hopseal_keymgmt *km, const struct hopseal_addr *addr);

/* The sink that our parent is or names. All zeros if it names none. */
static inline const struct hopseal_addr *hopseal_keymgmt_sink(const struct hopseal_keymgmt *km)
{
	return &km->sink;
}

/* Whether another child would be admitted. */
bool hopseal_keymgmt_has_room(const struct hopseal_keymgmt *km);

/*
 * A stranger says that it is a router with nowhere else to go. It gets a handshake, and a leaf's
 * slot if its credential bears that out. Returns whether there is such a slot.
 */
bool hopseal_keymgmt_expect_router(struct hopseal_keymgmt *km, const struct hopseal_addr *peer);

/* Whether a handshake of ours, or one inside a link, is waiting for a message. */
bool hopseal_keymgmt_awaits_peer(const struct hopseal_keymgmt *km);

/* A rotation interval has changed. Keys that are now too old get time to be replaced. */
static inline void hopseal_keymgmt_reschedule(struct hopseal_keymgmt *km)
{
	km->rescheduled_at = km->env->now;
}

/* Until then, strangers are told that we are busy. */
static inline void hopseal_keymgmt_decline(struct hopseal_keymgmt *km, uint64_t until)
{
	km->declines_until = until;
}

static inline const struct hopseal_claims *hopseal_keymgmt_claims(const struct hopseal_keymgmt *km,
								  int link)
{
	return link == HOPSEAL_NO_LINK ? &km->identity.credential.claims : &km->links[link].claims;
}

static inline uint64_t hopseal_keymgmt_keyed_at(const struct hopseal_keymgmt *km, int link)
{
	return km->links[link].keyed_at;
}

/* When the last authentic unicast frame came. */
static inline uint64_t hopseal_keymgmt_heard_at(const struct hopseal_keymgmt *km, int link)
{
	return km->links[link].heard_at;
}

/* A doubted peer gets no more handshakes unless we ask for one. */
static inline void hopseal_keymgmt_stop_trying(struct hopseal_keymgmt *km, int link)
{
	km->links[link].doubt_at =
		km->links[link].doubted ? HOPSEAL_NEVER : km->links[link].doubt_at;
}

/* Whether the peer seems to have lost our key. */
static inline bool hopseal_keymgmt_is_doubted(const struct hopseal_keymgmt *km, int link)
{
	return km->links[link].doubted;
}

static inline uint32_t hopseal_keymgmt_capabilities(const struct hopseal_keymgmt *km, int link)
{
	return km->links[link].capabilities;
}

static inline uint32_t hopseal_keymgmt_list_version(const struct hopseal_keymgmt *km)
{
	return km->list.version;
}

#endif /* HOPSEAL_KEYMGMT_KEYMGMT_H_ */
