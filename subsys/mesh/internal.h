/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of subsys/mesh call in one another: each, only those listed before it. */

#ifndef HOPSEAL_MESH_INTERNAL_H_
#define HOPSEAL_MESH_INTERNAL_H_

#include "mesh/mesh.h"

/* Costs stay below this, so that two can be added. */
#define HOPSEAL_COST_MAX (UINT32_MAX / 2)

/*
 * A frame starts with enough hops to climb the deepest tree and stay above HOPSEAL_HOPS_TURNED.
 * Once it has gone down or sideways it keeps at most that many: enough to go up and down again,
 * and a sign that its originator may not lie below.
 */
#define HOPSEAL_HOPS_FIRST  (3 * HOPSEAL_DEPTH_MAX)
#define HOPSEAL_HOPS_TURNED (2 * HOPSEAL_DEPTH_MAX)

static inline bool hopseal_mesh_is_sink(const struct hopseal_mesh *mesh)
{
	return mesh->env->role == HOPSEAL_ROLE_SINK;
}

static inline enum hopseal_role hopseal_mesh_role_of(const struct hopseal_mesh *mesh, int link)
{
	return (enum hopseal_role)hopseal_keymgmt_claims(mesh->keymgmt, link)->role;
}

/* Whether the neighbour is a sleeping leaf. */
static inline bool hopseal_mesh_sleeps(const struct hopseal_mesh *mesh, int link)
{
	return hopseal_mac_peer_sleep(mesh->mac, link) != 0;
}

static inline bool hopseal_mesh_is_asleep(const struct hopseal_mesh *mesh)
{
	return hopseal_mac_own_sleep(mesh->mac) != 0;
}

/* Whether we are a sleeping router, and whether the neighbour is. */
static inline bool hopseal_mesh_dozes(const struct hopseal_mesh *mesh)
{
	return hopseal_window_own_ms(mesh->mac) != 0;
}

static inline bool hopseal_mesh_peer_dozes(const struct hopseal_mesh *mesh, int link)
{
	return hopseal_window_peer_ms(mesh->mac, link) != 0;
}

/* Whether the neighbour can reach a sleeping router. The first release cannot. */
static inline bool hopseal_mesh_knows_windows(const struct hopseal_mesh *mesh, int link)
{
	return (hopseal_keymgmt_capabilities(mesh->keymgmt, link) & HOPSEAL_CAPABILITY_WINDOWS) !=
	       0;
}

static inline bool hopseal_mesh_has_route(const struct hopseal_mesh *mesh)
{
	return mesh->offer.depth != HOPSEAL_NO_DEPTH;
}

/* After so many searches, the last at full power, a node tries even a faint or full neighbour. */
#define HOPSEAL_SEARCHES_STRANDED 4

static inline bool hopseal_mesh_is_stranded(const struct hopseal_mesh *mesh)
{
	return !hopseal_mesh_has_route(mesh) && mesh->search.sent >= HOPSEAL_SEARCHES_STRANDED;
}

/* A parent that has not been heard for about this long is polled, in case it has died. */
#define HOPSEAL_PROBE_AFTER  HOPSEAL_SECONDS(14)
#define HOPSEAL_PROBE_JITTER HOPSEAL_SECONDS(4)

/* Frames in a row after which a neighbour is not relied on. */
#define HOPSEAL_FAILURES_SHAKY 3

/* Whether we have a parent that works. In a crowd, lost frames are no sign that it does not. */
static inline bool hopseal_mesh_is_settled(const struct hopseal_mesh *mesh)
{
	return mesh->parent != HOPSEAL_NO_LINK &&
	       (mesh->links[mesh->parent].failures < HOPSEAL_FAILURES_SHAKY ||
		hopseal_mac_is_crowded(mesh->mac));
}

/* Whether a sleeping child has let so many polls pass without a frame. */
static inline bool hopseal_mesh_has_missed(const struct hopseal_mesh *mesh, int link,
					   uint32_t polls)
{
	return mesh->env->now > hopseal_keymgmt_heard_at(mesh->keymgmt, link) +
					polls * hopseal_mac_peer_sleep(mesh->mac, link) +
					HOPSEAL_SECONDS(2);
}

static inline uint32_t hopseal_mesh_uptime_s(const struct hopseal_mesh *mesh)
{
	return (uint32_t)((mesh->env->now - mesh->env->started_at) / HOPSEAL_SECONDS(1));
}

static inline uint32_t hopseal_cost_sum(uint32_t a, uint32_t b)
{
	return (uint32_t)HOPSEAL_MIN((uint64_t)a + b, HOPSEAL_COST_MAX);
}

/* A time-out, in percent of the MAC's longest delivery to the neighbour. */
static inline uint64_t hopseal_mesh_time(const struct hopseal_mesh *mesh, int link,
					 uint32_t percent)
{
	return hopseal_mac_delivery(mesh->mac, link) * percent / 100;
}

/* Something that the choice of parent depends on has changed. */
static inline void hopseal_parent_reconsider(struct hopseal_mesh *mesh)
{
	mesh->choose_at = hopseal_after(mesh->env, 0);
}

/* Whether a time has come; if not, the choice is made again when it does. */
static inline bool hopseal_parent_has_come(struct hopseal_mesh *mesh, uint64_t at)
{
	if (hopseal_due(mesh->env, at)) {
		return true;
	}
	mesh->choose_at = HOPSEAL_MIN(mesh->choose_at, at);
	return false;
}

/* header.c */

/* Of the first two bytes of a fragment. */
#define HOPSEAL_FRAGMENT_MASK  0xf800
#define HOPSEAL_FRAGMENT_FIRST 0xc000
#define HOPSEAL_FRAGMENT_LATER 0xe000
#define HOPSEAL_FRAGMENT_SIZE  0x07ff

#define HOPSEAL_FIRST_HEADER 4
#define HOPSEAL_LATER_HEADER 5

bool hopseal_is_mesh_header(uint8_t dispatch);
bool hopseal_is_fragment(uint8_t dispatch);
void hopseal_header_put(struct hopseal_writer *w, const struct hopseal_piece *piece);
/* Sets the datagram's addresses, and returns the hops left. */
uint8_t hopseal_header_get(struct hopseal_reader *r, struct hopseal_datagram *datagram);

/* offer.c */

#define HOPSEAL_PACE_MAX_MS 30000

/* A hidden offer reads as none. */
void hopseal_offer_put(const struct hopseal_mesh *mesh, struct hopseal_writer *w, bool hidden);
struct hopseal_offer hopseal_offer_get(struct hopseal_reader *r);

/* What follows the items of the first release: the offer's number, and the pace. */
void hopseal_offer_put_news(const struct hopseal_mesh *mesh, struct hopseal_writer *w);
/* Returns the pace. The reader fails if the items are absent, which spoils no message. */
uint16_t hopseal_offer_get_news(struct hopseal_reader *rest, struct hopseal_offer *offer);

/* routes.c: the ways down the tree. */

void hopseal_route_learn(struct hopseal_mesh *mesh, const struct hopseal_addr *to, int link);
int hopseal_route_find(const struct hopseal_mesh *mesh, const struct hopseal_addr *to);
void hopseal_route_forget_to(struct hopseal_mesh *mesh, const struct hopseal_addr *to);
/* Forgets the routes through a link, or all of them for no link. */
void hopseal_route_forget(struct hopseal_mesh *mesh, int link);
/* How many nodes below have sent something in so many seconds. */
uint32_t hopseal_route_count_active(const struct hopseal_mesh *mesh, uint32_t seconds);
/* The link on which a frame for final should go, or HOPSEAL_NO_LINK. */
int hopseal_route_next_hop(const struct hopseal_mesh *mesh, const struct hopseal_addr *final);

/* dozing.c: what the mesh does differently in a sleeping router. */

/* What a sleeping router with nobody below it adds to its cost. */
uint32_t hopseal_dozing_least_surcharge(const struct hopseal_mesh *mesh);
/* What we add to our cost, and to that of a neighbour that would keep us awake. */
uint32_t hopseal_dozing_surcharge(const struct hopseal_mesh *mesh);
uint32_t hopseal_dozing_penalty(const struct hopseal_mesh *mesh, bool knows_windows);
/* Whether we can afford to call sleeping routers for so long, and listen for their answers. */
bool hopseal_dozing_may_call(const struct hopseal_mesh *mesh, uint16_t ms);
/* We have just booted, or begun to sleep. */
void hopseal_dozing_stay_awake(struct hopseal_mesh *mesh);
/* We have a route again, or for the first time. */
void hopseal_dozing_attached(struct hopseal_mesh *mesh);
void hopseal_dozing_heard_orphan(struct hopseal_mesh *mesh);
/* A frame has been pushed back, by us or to us. */
void hopseal_dozing_note_jam(struct hopseal_mesh *mesh);
void hopseal_dozing_service(struct hopseal_mesh *mesh);

/* sequence.c: which offers cannot make a loop. */

bool hopseal_sequence_allows(const struct hopseal_mesh *mesh, const struct hopseal_addr *addr,
			     const struct hopseal_offer *offer);
/* Our offer has just been worked out from the parent's. */
void hopseal_sequence_follow(struct hopseal_mesh *mesh);
/* Asks a neighbour for the number that would make its offer allowed. */
void hopseal_sequence_ask(struct hopseal_mesh *mesh, int link);
/* A neighbour has asked us for a number, and has stated an offer. */
void hopseal_sequence_asked(struct hopseal_mesh *mesh, int link, uint16_t number);
void hopseal_sequence_offered(struct hopseal_mesh *mesh, int link);

/* hints.c */

struct hopseal_hint *hopseal_hint_find(struct hopseal_mesh *mesh, const struct hopseal_addr *addr);
void hopseal_hint_take(struct hopseal_mesh *mesh, const struct hopseal_addr *addr,
		       const struct hopseal_offer *offer, int loss_db);
/* Whether it holds a recent offer from a node that is not banned. */
bool hopseal_hint_is_usable(const struct hopseal_mesh *mesh, const struct hopseal_hint *hint);
/* Voids their offers, and keeps their bans. */
void hopseal_hints_forget(struct hopseal_mesh *mesh);
/* A handshake with its node has failed. */
void hopseal_hint_ban(struct hopseal_mesh *mesh, struct hopseal_hint *hint,
		      enum hopseal_reason reason);

/* beacons.c: those of a node that offers a route. */

/* What a beacon's sender is looking for. */
enum hopseal_seeks {
	/* It has searched in vain, and asks even a neighbour that is full. */
	HOPSEAL_SEEKS_ANYONE = 1,
	/* It listens only for HOPSEAL_BRIEF_WINDOW. */
	HOPSEAL_SEEKS_BRIEFLY = 2,
	HOPSEAL_SEEKS_AS_ROUTER = 4,
	/* Its parent does not answer. It keeps up its offer only so that its children stay. */
	HOPSEAL_SEEKS_REPAIR = 8,
	/* It is a router with a parent, and wants to hear only of a better one. */
	HOPSEAL_SEEKS_BETTER = 16,
};

/* False if we have no broadcast key. */
bool hopseal_beacon_write(struct hopseal_mesh *mesh, struct hopseal_message *message, int8_t dbm,
			  unsigned int seeks);
void hopseal_beacons_reset(struct hopseal_mesh *mesh);
/* We have a route again. Those that wait for one are told at once, however far they are. */
void hopseal_beacons_restart(struct hopseal_mesh *mesh);
/* So many of the next are announced, if any sleeping router has been heard of. */
void hopseal_beacons_announce(struct hopseal_mesh *mesh, uint8_t count);
/* One beacon soon, for news that only children need. */
void hopseal_beacons_tell_children(struct hopseal_mesh *mesh);
/* Our cost has moved; neighbours are told soon if it moved far. */
void hopseal_beacons_cost_changed(struct hopseal_mesh *mesh);
bool hopseal_beacons_next(struct hopseal_mesh *mesh, struct hopseal_message *message);
/* An authenticated beacon with an offer was heard, which may stand in for ours. */
void hopseal_beacons_count(struct hopseal_mesh *mesh);
/* Answers a search that was sent at this power. */
void hopseal_beacons_answer(struct hopseal_mesh *mesh, int dbm, bool brief);
/* The low bytes of an address, by which a beacon names its sender's parent. */
uint32_t hopseal_short_name(const struct hopseal_addr *addr);

/* search.c: the beacons of a node that looks for a parent, or a sleeper for a better one. */

void hopseal_search_start(struct hopseal_mesh *mesh, uint64_t delay);
/* A sleeper that has a parent looks round after about this long, unless it will do so sooner. */
void hopseal_search_look(struct hopseal_mesh *mesh, uint64_t delay);
bool hopseal_search_next(struct hopseal_mesh *mesh, struct hopseal_message *message);
/* A node that sleeps has a new parent, and will call sleeping routers to look for a better one. */
void hopseal_search_plan_survey(struct hopseal_mesh *mesh, bool soon);
bool hopseal_search_next_survey(struct hopseal_mesh *mesh, struct hopseal_message *message);

/* queue.c: the pool of frames that wait for the radio. */

/* NOLINTBEGIN(bugprone-macro-parentheses): p is a name to declare. */
#define HOPSEAL_EACH_PIECE(mesh, p)                                                                \
	for (struct hopseal_piece *p = (mesh)->queue;                                              \
	     p < &(mesh)->queue[CONFIG_HOPSEAL_QUEUE_FRAMES]; p++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool hopseal_piece_waits(const struct hopseal_piece *piece)
{
	return piece->state == HOPSEAL_PIECE_WAITING || piece->state == HOPSEAL_PIECE_SENDING;
}

static inline bool hopseal_piece_is_for_sink(const struct hopseal_piece *piece)
{
	return hopseal_addr_equal(&piece->final, &hopseal_addr_sink);
}

static inline bool hopseal_piece_is_older(const struct hopseal_piece *piece,
					  const struct hopseal_piece *other)
{
	return (int32_t)(piece->ticket - other->ticket) < 0;
}

/* Whether two pieces are one, or fragments of one datagram. */
bool hopseal_pieces_belong_together(const struct hopseal_piece *a, const struct hopseal_piece *b);
void hopseal_queue_set_state(struct hopseal_mesh *mesh, struct hopseal_piece *piece,
			     enum hopseal_piece_state state);
/* Drops a piece and the waiting rest of its datagram, and counts that once. */
void hopseal_queue_drop(struct hopseal_mesh *mesh, struct hopseal_piece *piece,
			enum hopseal_reason reason);
/* Queues a copy of a piece, and sets its bookkeeping. The caller has made sure of the room. */
struct hopseal_piece *hopseal_queue_add(struct hopseal_mesh *mesh,
					const struct hopseal_piece *model);
/* Puts back a piece that the radio acknowledged and the node did not take. */
void hopseal_queue_recall(struct hopseal_mesh *mesh, struct hopseal_piece *piece);
/* Recalls what a link acknowledged since a time. */
void hopseal_queue_recall_since(struct hopseal_mesh *mesh, int link, uint64_t since);
void hopseal_queue_link_closed(struct hopseal_mesh *mesh, int link);

/* pace.c: how often each origin may send while the way to the sink is crowded. */

static inline uint16_t hopseal_pace_ms(const struct hopseal_mesh *mesh)
{
	return HOPSEAL_MAX(mesh->pace.own_ms, mesh->pace.parent_ms);
}

/* Whether another datagram of ours for the sink may wait for its turn. */
bool hopseal_pace_admits(struct hopseal_mesh *mesh);
/* Whether a piece for the sink may go now. */
bool hopseal_pace_allows(struct hopseal_mesh *mesh, const struct hopseal_piece *piece);
/* A frame for the sink has ended, and its piece has gone. */
void hopseal_pace_tried(struct hopseal_mesh *mesh, const struct hopseal_transmission *tx,
			bool delivered);
void hopseal_pace_sent(struct hopseal_mesh *mesh, const struct hopseal_piece *piece);
/* A neighbour has stated its pace. */
void hopseal_pace_heard(struct hopseal_mesh *mesh, int link, uint16_t ms);
void hopseal_pace_new_parent(struct hopseal_mesh *mesh);
void hopseal_pace_service(struct hopseal_mesh *mesh);

/* multicast.c: holding a multicast for sleeping children. */

/* The piece has been broadcast, or has reached the sleeper on a link. */
void hopseal_multicast_sent(struct hopseal_mesh *mesh, struct hopseal_piece *piece, int link);
/* The link of a sleeper that listens for the piece, or HOPSEAL_NO_LINK. */
int hopseal_multicast_next_hop(struct hopseal_mesh *mesh, struct hopseal_piece *piece);
void hopseal_multicast_link_closed(struct hopseal_mesh *mesh, int link);

/* push_back.c: a frame for which there is no room stays with its sender. */

bool hopseal_push_back_works(const struct hopseal_mesh *mesh, int link);
/* Returns whether the sender will be told; if not, the frame is lost. */
bool hopseal_push_back(struct hopseal_mesh *mesh, int link, uint8_t sequence);
/* A data frame has come, whose number may show that the one before did not. */
void hopseal_push_back_gap(struct hopseal_mesh *mesh, int link, uint8_t sequence);
void hopseal_push_back_write(struct hopseal_mesh *mesh, int link, struct hopseal_message *message);
void hopseal_push_back_sent(struct hopseal_mesh *mesh, int link, enum hopseal_mac_outcome outcome);
/* Counts what the neighbour will now never be told. */
void hopseal_push_back_abandon(struct hopseal_mesh *mesh, int link);
/* Recalls a piece that was refused, and holds back all that go where it does. */
void hopseal_push_back_obey(struct hopseal_mesh *mesh, struct hopseal_piece *piece);

/* admission.c: who gets room in the queue. */

/* Makes room for a datagram of ours, if that is fair. */
bool hopseal_admit_own(struct hopseal_mesh *mesh, const struct hopseal_addr *final, size_t pieces);
/* Queues a piece that came on a link with this sequence number, or says why not. */
enum hopseal_reason hopseal_admit_forwarded(struct hopseal_mesh *mesh, int link, uint8_t sequence,
					    const struct hopseal_piece *piece);

/* scheduler.c: which piece goes next, and what becomes of it. */

void hopseal_scheduler_sent(struct hopseal_mesh *mesh, const struct hopseal_transmission *tx,
			    enum hopseal_mac_outcome outcome);
void hopseal_scheduler_service(struct hopseal_mesh *mesh);

/* presence.c: renewing the ways down after a path has changed. */

#define HOPSEAL_PRESENCE_SIZE 3

static inline void hopseal_presence_path_changed(struct hopseal_mesh *mesh)
{
	mesh->epoch_owed = true;
}

void hopseal_presence_revoked(struct hopseal_mesh *mesh);
void hopseal_presence_service(struct hopseal_mesh *mesh);

/* candidates.c */

/* Which offers to consider. */
enum hopseal_scope {
	HOPSEAL_ALLOWED,
	/* Also those that a newer sequence number would allow. */
	HOPSEAL_ANY,
	/* Likewise, but only hints that were heard since our last search. */
	HOPSEAL_ANSWERS,
};

/* What our route would cost through each. */
uint32_t hopseal_link_total(const struct hopseal_mesh *mesh, int link);
uint32_t hopseal_hint_total(const struct hopseal_hint *hint);
int hopseal_best_link(const struct hopseal_mesh *mesh, enum hopseal_scope scope);
/* Among those that were heard so many times. */
struct hopseal_hint *hopseal_best_hint(struct hopseal_mesh *mesh, uint8_t samples,
				       enum hopseal_scope scope);

/* parent.c: taking a parent and losing one. */

/* Tells the layers below what the link is now needed for. */
void hopseal_neighbor_update_use(struct hopseal_mesh *mesh, int link);
void hopseal_parent_adopt(struct hopseal_mesh *mesh, int link);
/* Works our offer out from the parent's. */
void hopseal_parent_follow(struct hopseal_mesh *mesh);
/* The parent has begun to fail. */
void hopseal_parent_doubt(struct hopseal_mesh *mesh);
void hopseal_parent_lose(struct hopseal_mesh *mesh, bool unreachable);
/* Withdraws our offer. */
void hopseal_parent_detach(struct hopseal_mesh *mesh);

/* choice.c: which parent to take, and when. */

void hopseal_parent_handshake_ended(struct hopseal_mesh *mesh, const struct hopseal_addr *peer,
				    enum hopseal_reason reason);
void hopseal_parent_service(struct hopseal_mesh *mesh);

/* neighbors.c: what linked neighbours say and do. */

void hopseal_neighbor_set_child(struct hopseal_mesh *mesh, int link, bool child);
enum hopseal_reason hopseal_neighbor_take_offer(struct hopseal_mesh *mesh, int link,
						const struct hopseal_offer *offer,
						uint16_t pace_ms);
/* Whether it has stopped acknowledging frames. */
bool hopseal_neighbor_is_gone(const struct hopseal_mesh *mesh, int link);

/* reports.c */

/* A router near us has lost its route, and so may we have. */
void hopseal_reports_check_parent(struct hopseal_mesh *mesh);

/* fragments.c */

/* Queues our own datagram in as many pieces as it needs, or returns -ENOBUFS. */
int hopseal_fragments_queue(struct hopseal_mesh *mesh, const struct hopseal_addr *to,
			    struct hopseal_span head, struct hopseal_span rest, size_t full_size);
/* datagram holds the addresses, and gets its data if this fragment completes it. */
enum hopseal_reason hopseal_fragments_take(struct hopseal_mesh *mesh, struct hopseal_reader *r,
					   struct hopseal_datagram *datagram);
void hopseal_fragments_service(struct hopseal_mesh *mesh);

/* scan.c */

#ifdef CONFIG_HOPSEAL_ORDERS
#define hopseal_scan_is_away(mesh) ((mesh)->scan.away != 0)
void hopseal_scan_service(struct hopseal_mesh *mesh);
bool hopseal_scan_next(struct hopseal_mesh *mesh, struct hopseal_message *message);
/* A signed object has come, or has had us move. */
void hopseal_scan_note_object(struct hopseal_mesh *mesh, bool moved);
#else
#define hopseal_scan_is_away(mesh)            false
#define hopseal_scan_service(mesh)            ((void)(mesh))
#define hopseal_scan_next(mesh, message)      false
#define hopseal_scan_note_object(mesh, moved) ((void)(mesh))
#endif

#endif /* HOPSEAL_MESH_INTERNAL_H_ */
