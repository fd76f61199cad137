/* SPDX-License-Identifier: Apache-2.0 */

/* A collection tree rooted at the sink, and RFC 4944 forwarding over it. */

#ifndef HOPSEAL_MESH_MESH_H_
#define HOPSEAL_MESH_MESH_H_

#include "mesh/lowpan.h"
#include "mesh/state.h"

void hopseal_mesh_init(struct hopseal_mesh *mesh, struct hopseal_env *env,
		       struct hopseal_linksec *linksec, struct hopseal_mac *mac,
		       struct hopseal_keymgmt *keymgmt, struct hopseal_txpower *txpower);

void hopseal_mesh_service(struct hopseal_mesh *mesh);

/* Takes key management's events. */
void hopseal_mesh_link_event(struct hopseal_mesh *mesh, const struct hopseal_event *event,
			     int link);

/* The first HELLO after a handshake outside the link: the peer may have rebooted. */
void hopseal_mesh_greeted(struct hopseal_mesh *mesh, int link, uint64_t booted_at);

/* Each writes something that is owed, if it has anything. */
bool hopseal_mesh_next_message(struct hopseal_mesh *mesh, struct hopseal_message *message);
bool hopseal_mesh_next_data(struct hopseal_mesh *mesh, struct hopseal_message *message);

/* Whether anything else waits for a neighbour. */
bool hopseal_mesh_has_more(struct hopseal_mesh *mesh, int link);

/* Whether a neighbour sends us a copy of its multicasts, because we sleep. */
bool hopseal_mesh_gets_copy(const struct hopseal_mesh *mesh, int link);

/* The wake interval has changed. */
void hopseal_mesh_restate(struct hopseal_mesh *mesh);

/* Has a sleeping router listen at the shortest interval, for at least so long. */
static inline void hopseal_mesh_be_brisk(struct hopseal_mesh *mesh, uint64_t time)
{
	mesh->brisk_until = HOPSEAL_MAX(mesh->brisk_until, mesh->env->now + time);
}

/* How a frame ended, whatever it held. */
void hopseal_mesh_sent(struct hopseal_mesh *mesh, const struct hopseal_transmission *tx,
		       enum hopseal_mac_outcome outcome);

/* A data message could not be secured, and never will be. */
void hopseal_mesh_unsendable(struct hopseal_mesh *mesh, const struct hopseal_message *message);

/* Takes the rest of a BEACON. Without a link it is only a hint. */
enum hopseal_reason hopseal_mesh_beacon(struct hopseal_mesh *mesh, int link,
					const struct hopseal_addr *from, struct hopseal_reader *r,
					int8_t rssi_dbm);

/* An authentic poll has come. */
void hopseal_mesh_polled(struct hopseal_mesh *mesh, int link);

/* Takes the rest of a REPORT. */
enum hopseal_reason hopseal_mesh_report(struct hopseal_mesh *mesh, int link,
					struct hopseal_reader *r);

/* Takes the rest of a PUSH_BACK. */
enum hopseal_reason hopseal_mesh_push_back(struct hopseal_mesh *mesh, int link,
					   struct hopseal_reader *r);

/* Whether a datagram was sent only so that routers learn the way to its source. */
bool hopseal_mesh_is_presence(const struct hopseal_datagram *datagram);

/*
 * Takes an authenticated data frame. If that completes a datagram for this node, its len is set,
 * and it stays valid until the next frame.
 */
enum hopseal_reason hopseal_mesh_receive(struct hopseal_mesh *mesh, const struct hopseal_rx *rx,
					 struct hopseal_datagram *datagram);

/* Queues a datagram, given as its headers and the rest. Errors are those of hopseal_node_send(). */
int hopseal_mesh_send(struct hopseal_mesh *mesh, const struct hopseal_addr *to,
		      struct hopseal_span head, struct hopseal_span rest, size_t full_size);

static inline int hopseal_mesh_parent(const struct hopseal_mesh *mesh)
{
	return mesh->parent;
}

static inline const struct hopseal_offer *hopseal_mesh_offer(const struct hopseal_mesh *mesh)
{
	return &mesh->offer;
}

/* A number that changes whenever we have a new parent, or it has rebooted. */
static inline uint8_t hopseal_mesh_place(const struct hopseal_mesh *mesh)
{
	return mesh->place;
}

static inline bool hopseal_mesh_is_child(const struct hopseal_mesh *mesh, int link)
{
	return mesh->links[link].child;
}

static inline uint16_t hopseal_mesh_queued(const struct hopseal_mesh *mesh)
{
	return mesh->waiting;
}

/* Whether the air, or the way to the sink, is so busy that whatever can wait should. */
bool hopseal_mesh_is_crowded(const struct hopseal_mesh *mesh);

/* How many frames wait for one destination. */
size_t hopseal_mesh_queued_for(const struct hopseal_mesh *mesh, const struct hopseal_addr *final);

/* Lets every other frame pass the one that was queued last. */
void hopseal_mesh_demote_newest(struct hopseal_mesh *mesh);

/* A distrusted parent is kept only for want of any other. */
void hopseal_mesh_distrust_parent(struct hopseal_mesh *mesh, bool distrusted);

/* The bytes of a datagram, compressed headers included, that one frame carries that far. */
size_t hopseal_piece_room(const struct hopseal_mesh *mesh, const struct hopseal_addr *final);

/* The link of the route in a slot, or HOPSEAL_NO_LINK. */
int hopseal_mesh_route_at(const struct hopseal_mesh *mesh, size_t slot, struct hopseal_addr *to);

#endif /* HOPSEAL_MESH_MESH_H_ */
