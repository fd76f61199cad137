/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of subsys/keymgmt call in one another: each, only those listed before it. */

#ifndef HOPSEAL_KEYMGMT_INTERNAL_H_
#define HOPSEAL_KEYMGMT_INTERNAL_H_

#include "keymgmt/keymgmt.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): s is a name to declare. */
#define HOPSEAL_EACH_SESSION(km, s)                                                                \
	for (struct hopseal_session *s = (km)->sessions; s < &(km)->sessions[HOPSEAL_SESSIONS]; s++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A part of an object, which fits a frame at every security level. */
#define HOPSEAL_LIST_PART_SIZE 56

/* The body of a refusal. */
enum hopseal_refusal {
	HOPSEAL_REFUSAL_BUSY = 1,
	HOPSEAL_REFUSAL_FULL = 2,
	HOPSEAL_REFUSAL_NO_SESSION = 3,
	HOPSEAL_REFUSAL_REJECTED = 4,
};

/* A time-out, counted in the MAC's longest delivery to the neighbour. */
static inline uint64_t hopseal_deliveries(const struct hopseal_keymgmt *km, int link,
					  uint32_t count)
{
	return count * hopseal_mac_delivery(km->mac, link);
}

/* flight.c: handshake datagrams and their fragments. */

struct hopseal_fragment {
	struct hopseal_exchange exchange;
	uint8_t type;
	uint8_t index;
	bool more;
	struct hopseal_span body;
};

bool hopseal_fragment_parse(struct hopseal_span datagram, struct hopseal_fragment *fragment);
/* The link in which an exchange travels, or HOPSEAL_NO_LINK. */
int hopseal_exchange_link(const struct hopseal_keymgmt *km,
			  const struct hopseal_exchange *exchange);
/* Starts a datagram of an exchange, or returns NULL if its link is gone. */
struct hopseal_writer *hopseal_fragment_begin(struct hopseal_keymgmt *km,
					      struct hopseal_message *message,
					      const struct hopseal_exchange *exchange,
					      enum hopseal_traffic unsecured);
void hopseal_fragment_put(struct hopseal_writer *w, const struct hopseal_fragment *fragment);
/* Writes the next fragment of a flight that has one left. */
void hopseal_flight_put_next(struct hopseal_writer *w, struct hopseal_flight *flight,
			     const struct hopseal_exchange *exchange);
/* Returns 1 if the fragment completes the flight, 0 if not, or -EMSGSIZE. */
int hopseal_flight_add(struct hopseal_flight *flight, const struct hopseal_fragment *fragment);

/* list.c: revocation lists. */

/* Checks the form of the bytes, and fills in the other fields. */
bool hopseal_list_parse(struct hopseal_object *list);

/* trust.c, charter.c and move.c: the stored record, who the authority is, and the channel. */

#ifdef CONFIG_HOPSEAL_ORDERS

struct hopseal_charter {
	uint32_t version;
	/* Compressed points. The last two may be empty. */
	struct hopseal_span authority;
	struct hopseal_span former;
	struct hopseal_span recovery;
	bool by_recovery;
	uint32_t last_list;
	struct hopseal_span payload;
	/* By the former authority or the recovery key, and by the authority itself. */
	const uint8_t *sponsor_signature;
	const uint8_t *own_signature;
};

struct hopseal_order {
	uint32_t version;
	uint8_t channel;
	/* The longest that its time can be away. */
	uint32_t notice_s;
};

bool hopseal_charter_parse(struct hopseal_span bytes, struct hopseal_charter *charter);
/* Whether anyone whom we trust could have made it. */
bool hopseal_charter_fits(const struct hopseal_keymgmt *km, const struct hopseal_charter *charter);
void hopseal_charter_make_job(const struct hopseal_keymgmt *km,
			      const struct hopseal_charter *charter, struct hopseal_curve_job *job);
/* Takes up a charter that has been verified. */
void hopseal_charter_adopt(struct hopseal_keymgmt *km, struct hopseal_span bytes);

bool hopseal_order_parse(struct hopseal_span bytes, struct hopseal_order *order);
int hopseal_trust_load(struct hopseal_keymgmt *km);
void hopseal_trust_save(struct hopseal_keymgmt *km);
void hopseal_trust_announce(struct hopseal_keymgmt *km);

/* Takes up a channel order that has been verified. */
void hopseal_move_adopt(struct hopseal_keymgmt *km, struct hopseal_span bytes, uint64_t due_at);
void hopseal_move_service(struct hopseal_keymgmt *km);

#else

#define hopseal_trust_load(km)   0
#define hopseal_move_service(km) ((void)(km))

#endif /* CONFIG_HOPSEAL_ORDERS */

/* objects.c: what each kind of object needs of the spreading, and the other way round. */

/* Gives the first kind that is worth fetching from a node, or returns false. */
bool hopseal_objects_wanted(const struct hopseal_keymgmt *km, const struct hopseal_versions *theirs,
			    enum hopseal_object_kind *kind);
/* Empty if we hold none that we can pass on. */
struct hopseal_span hopseal_object_held(const struct hopseal_keymgmt *km,
					enum hopseal_object_kind kind);
/* Writes the items of a LIST_PART. Returns whether more follows. */
bool hopseal_object_put_part(const struct hopseal_keymgmt *km, struct hopseal_writer *w,
			     enum hopseal_object_kind kind, size_t offset);
/* Hands the incoming one over to have its signature checked. Returns 0, -EBADMSG or -EALREADY. */
int hopseal_object_submit(struct hopseal_keymgmt *km);
void hopseal_object_make_job(struct hopseal_keymgmt *km, struct hopseal_curve_job *job);
int hopseal_objects_load(struct hopseal_keymgmt *km);
void hopseal_objects_link_closed(struct hopseal_keymgmt *km, int link);

/* guard.c: what limits strangers and members. */

bool hopseal_guard_has_credit(const struct hopseal_keymgmt *km, bool initiator);
void hopseal_guard_charge(struct hopseal_keymgmt *km, struct hopseal_session *s, uint32_t cost_us);
/* Takes one handshake or list from a member's ration, if it has any left. */
bool hopseal_guard_draw_ration(struct hopseal_keymgmt *km, int link);
/* Moves what a handshake outside the link was charged to the member's ration. */
void hopseal_guard_refund(struct hopseal_keymgmt *km, int link, bool initiator, uint32_t cost_us);
/*
 * Decides whether a message_1 from outside any link may have a session, and answers it if not.
 * busy says that a stranger already has one.
 */
enum hopseal_reason hopseal_guard_screen(struct hopseal_keymgmt *km,
					 const struct hopseal_exchange *exchange,
					 const uint8_t cookie[HOPSEAL_COOKIE_SIZE], bool busy);
void hopseal_guard_notify(struct hopseal_keymgmt *km, const struct hopseal_exchange *exchange,
			  enum hopseal_handshake_type type, struct hopseal_span body);
void hopseal_guard_refuse(struct hopseal_keymgmt *km, const struct hopseal_exchange *exchange,
			  enum hopseal_refusal why);
/* Queues a part of an object for a stranger. */
enum hopseal_reason hopseal_guard_give_part(struct hopseal_keymgmt *km,
					    const struct hopseal_exchange *exchange,
					    enum hopseal_object_kind kind, size_t offset);
bool hopseal_guard_next(struct hopseal_keymgmt *km, struct hopseal_message *message);

/* sessions.c: the table of handshakes, and their timers. */

struct hopseal_session *hopseal_session_find(struct hopseal_keymgmt *km,
					     const struct hopseal_exchange *exchange,
					     bool initiator);
/* A handshake that we started with peer, or NULL. */
struct hopseal_session *hopseal_session_ours(struct hopseal_keymgmt *km,
					     const struct hopseal_addr *peer);
/* NULL if there is no room. */
struct hopseal_session *hopseal_session_new(struct hopseal_keymgmt *km,
					    const struct hopseal_exchange *exchange,
					    enum hopseal_cause cause);
/* Returns 0 or -EBUSY. */
int hopseal_session_start(struct hopseal_keymgmt *km, const struct hopseal_addr *peer, bool secured,
			  enum hopseal_cause cause);
static inline bool hopseal_session_needs_job(const struct hopseal_session *s)
{
	return s->step == HOPSEAL_STEP_ECDH || s->step == HOPSEAL_STEP_VERIFY_CREDENTIAL ||
	       s->step == HOPSEAL_STEP_VERIFY_SIGNATURE || s->step == HOPSEAL_STEP_SIGN;
}

/* Whether a stranger's handshake is taking up a session. */
bool hopseal_session_has_strangers(const struct hopseal_keymgmt *km);
/* Whether its message is one that anybody can draw, and so must not hold up other traffic. */
bool hopseal_session_answers_stranger(const struct hopseal_session *s);
void hopseal_session_end(struct hopseal_keymgmt *km, struct hopseal_session *s);
/* Ends the handshakes with peer but keep; with secured_only, just those inside its link. */
void hopseal_session_end_all(struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			     const struct hopseal_session *keep, bool secured_only);
void hopseal_session_fail(struct hopseal_keymgmt *km, struct hopseal_session *s,
			  enum hopseal_reason reason);
/* Sends the stored message again, and restarts the initiator's timer. */
void hopseal_session_send(struct hopseal_keymgmt *km, struct hopseal_session *s);
/* Abandons handshakes that have drained the store. */
void hopseal_session_watch_store(struct hopseal_keymgmt *km);
void hopseal_session_service(struct hopseal_keymgmt *km, struct hopseal_session *s);
bool hopseal_session_next(struct hopseal_keymgmt *km, struct hopseal_session *s,
			  struct hopseal_message *message);

/* hello.c: key confirmation, liveness and broadcast keys. */

/* Sends HELLO now, and again until the peer answers under the current key. */
void hopseal_hello_ask(struct hopseal_keymgmt *km, int link);
bool hopseal_hello_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message);
enum hopseal_reason hopseal_hello_receive(struct hopseal_keymgmt *km, int link,
					  enum hopseal_key_slot key, struct hopseal_reader *r,
					  struct hopseal_greeting *greeting);
void hopseal_hello_new_broadcast_key(struct hopseal_keymgmt *km);

/* links.c: the table of links and the keys in it. */

/* Whether a handshake with peer could end in a link. */
bool hopseal_links_admits(const struct hopseal_keymgmt *km, const struct hopseal_addr *peer,
			  bool initiator, bool urgent);
/* Takes the key of a handshake that has verified. Only the initiator starts to send under it. */
enum hopseal_reason hopseal_links_install(struct hopseal_keymgmt *km,
					  const struct hopseal_session *s);
/* Makes the link's next key from next_prk_out. */
bool hopseal_links_derive(struct hopseal_keymgmt *km, int link, enum hopseal_key_source source);
/* Starts to send under the next key, which the peer is known to have. */
void hopseal_links_switch(struct hopseal_keymgmt *km, int link);
void hopseal_links_close(struct hopseal_keymgmt *km, int link, enum hopseal_reason reason);
void hopseal_links_service(struct hopseal_keymgmt *km, int link);

/* handshake.c: the steps of a handshake. */

void hopseal_handshake_take_ephemeral(struct hopseal_keymgmt *km, struct hopseal_session *s,
				      const struct hopseal_ephemeral *ephemeral);
/* Acts on the complete message in s->in. */
void hopseal_handshake_take_message(struct hopseal_keymgmt *km, struct hopseal_session *s);
enum hopseal_reason hopseal_handshake_make_job(struct hopseal_keymgmt *km,
					       const struct hopseal_session *s,
					       struct hopseal_curve_job *job);
void hopseal_handshake_take_result(struct hopseal_keymgmt *km, struct hopseal_session *s,
				   const struct hopseal_curve_job *job);

/* rotation.c: both schedules. */

void hopseal_rotation_service(struct hopseal_keymgmt *km, int link);
bool hopseal_rotation_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message);
enum hopseal_reason hopseal_rotation_receive(struct hopseal_keymgmt *km, int link,
					     enum hopseal_key_slot key);

/* enforce.c: what follows from a verified object. */

void hopseal_enforce(struct hopseal_keymgmt *km);

/* renewal.c: a new signature on our own credential. */

#ifdef CONFIG_HOPSEAL_ORDERS
void hopseal_renewal_start_job(struct hopseal_keymgmt *km);
#else
#define hopseal_renewal_start_job(km) ((void)(km))
#endif

/* spreading.c: how objects spread. */

void hopseal_spreading_take_result(struct hopseal_keymgmt *km, int result);
void hopseal_spreading_service(struct hopseal_keymgmt *km);
bool hopseal_spreading_next(struct hopseal_keymgmt *km, int link, struct hopseal_message *message);
/* Writes the next request to a source that we have no link with, if one is due. */
bool hopseal_spreading_next_open(struct hopseal_keymgmt *km, struct hopseal_message *message);
enum hopseal_reason hopseal_spreading_receive(struct hopseal_keymgmt *km, int link,
					      enum hopseal_control type, struct hopseal_reader *r);
enum hopseal_reason hopseal_spreading_receive_open(struct hopseal_keymgmt *km,
						   const struct hopseal_fragment *fragment);

#endif /* HOPSEAL_KEYMGMT_INTERNAL_H_ */
