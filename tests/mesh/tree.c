/* SPDX-License-Identifier: Apache-2.0 */

#include "tree.h"

#include <stdlib.h>

#include "mesh/internal.h"
#include "node/node.h"
#include "services/readings/format.h"
#include "support/record.h"

/* The member on a link, if it has power and holds the key that a frame would go under. */
static struct member *across(const struct member *member, int link)
{
	const struct hopseal_linksec *ours = &member_core(member)->linksec;
	const struct hopseal_linksec *theirs;
	struct member *peer;
	int back;

	if (link == HOPSEAL_NO_LINK) {
		return NULL;
	}
	peer = record_member_at(member->story, hopseal_linksec_peer(ours, link));
	if (!peer->node->powered) {
		return NULL;
	}
	theirs = &member_core(peer)->linksec;
	back = hopseal_linksec_find(theirs, &member->addr);
	for (int slot = 0; back != HOPSEAL_NO_LINK && slot < HOPSEAL_KEY_BROADCAST; slot++) {
		if (memcmp(theirs->links[back].keys[slot].bytes,
			   ours->links[link].keys[HOPSEAL_KEY_CURRENT].bytes,
			   HOPSEAL_KEY_SIZE) == 0) {
			return peer;
		}
	}
	return NULL;
}

struct member *tree_sink_of(const struct member *member)
{
	struct member *at = member->story->members[member->node->index];

	for (size_t hops = 0; at != NULL && at->node->powered; hops++) {
		const struct hopseal_node *node = member_core(at);
		int parent = node->mesh.parent;

		if (node->env.role == HOPSEAL_ROLE_SINK) {
			return at;
		}
		if (hops > member->story->member_count) {
			fail_msg("a loop above node %zu at %.3f s", member->node->index,
				 (double)story_now(member->story) / 1e6);
		}
		if (parent == HOPSEAL_NO_LINK || node->mesh.links[parent].unvetted ||
		    !node->keymgmt.links[parent].greeted) {
			return NULL;
		}
		at = across(at, parent);
	}
	return NULL;
}

bool tree_leads_down(const struct member *sink, const struct member *member)
{
	const struct member *at = sink;

	for (size_t hops = 0; at != NULL && hops < member->story->member_count; hops++) {
		const struct member *next =
			across(at, hopseal_route_next_hop(&member_core(at)->mesh, &member->addr));

		if (next == member) {
			return member_core(member)->env.role != HOPSEAL_ROLE_LEAF ||
			       member_parent(member) == at;
		}
		at = next;
	}
	return false;
}

static bool is_missing(const struct member *origin, const struct hopseal_udp *udp)
{
	struct hopseal_reading reading;

	if (hopseal_reading_decode(udp->payload, udp->len, &reading) != 0) {
		return false;
	}
	for (const struct made_reading *r = origin->readings; r < &origin->readings[origin->made];
	     r++) {
		if (r->boot_id == reading.boot_id && r->seq == reading.seq) {
			return member_missing(origin, r->time, r->time + 1) > 0;
		}
	}
	return false;
}

size_t tree_readings_held(const struct member *holder, const struct member *origin)
{
	size_t count = 0;

	HOPSEAL_EACH_PIECE(&member_core(holder)->mesh, piece) {
		const struct hopseal_datagram datagram = {piece->originator, piece->final,
							  piece->data, piece->len};
		struct hopseal_udp udp;
		bool unread =
			piece->state == HOPSEAL_PIECE_SENT && across(holder, piece->link) == NULL;

		count += (hopseal_piece_waits(piece) || unread) &&
			 hopseal_addr_equal(&piece->originator, &origin->addr) &&
			 hopseal_udp_parse(&datagram, &udp) == 0 && is_missing(origin, &udp);
	}
	return count;
}

void tree_run_seeds(void (*run_trial)(uint64_t seed), uint64_t last)
{
	const char *seeds = getenv("HOPSEAL_SEEDS");
	uint64_t first = 1;

	if (seeds != NULL) {
		char *dash;

		first = strtoull(seeds, &dash, 10);
		last = *dash == '-' ? strtoull(&dash[1], NULL, 10) : first;
	}
	for (uint64_t seed = first; seed <= last; seed++) {
		run_trial(seed);
	}
}
