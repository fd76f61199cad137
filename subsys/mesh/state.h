/* SPDX-License-Identifier: Apache-2.0 */

/* The state of the mesh. Only subsys/mesh reads it; others use mesh.h. */

#ifndef HOPSEAL_MESH_STATE_H_
#define HOPSEAL_MESH_STATE_H_

#include "keymgmt/keymgmt.h"
#include "txpower/txpower.h"

#define HOPSEAL_HINTS      8
#define HOPSEAL_DEPTH_MAX  32
#define HOPSEAL_NO_DEPTH   UINT8_MAX
/* What a frame at the weakest level holds after the shortest mesh header. */
#define HOPSEAL_PIECE_MAX  82
/* RFC 4944 counts offsets in these. */
#define HOPSEAL_BLOCK_SIZE 8

/* A node's way to the sink, as it states it. */
struct hopseal_offer {
	uint32_t cost;
	/* The sink's sequence number, which tells a fresh offer from a stale one. */
	uint16_t number;
	/* How often it listens, if it is a beacon's and its sender sleeps. */
	uint16_t wake_ms;
	/* HOPSEAL_NO_DEPTH if it has none. */
	uint8_t depth;
	/* Changes whenever its path does, so that nodes below it renew their routes down. */
	uint8_t epoch;
	/* The first release states no number. */
	bool numbered;
};

/* Data frames of one link, by their sequence numbers: bit n stands for first + n. */
struct hopseal_refused {
	uint32_t frames;
	uint8_t first;
};

struct hopseal_mesh_link {
	/* No data goes to it before this. */
	uint64_t hold_until;
	struct hopseal_offer offer;
	/* Identifies the last data frame from it, which a new counter would not show as a copy. */
	uint32_t last_digest;
	/* When it last greeted us after a handshake outside the link, in seconds of our uptime. */
	uint32_t greeted_s;
	/* Its frames that we had no room for, and what it last said of ours. */
	struct hopseal_refused refused;
	struct hopseal_refused returned;
	/* Which of the refused the message in progress names. */
	uint32_t telling;
	/* The number that we have asked it for, and the one that it waits for. */
	uint16_t asked;
	uint16_t awaited;
	/* The numbers of our next data frame, of its next, and of one of its that never came. */
	uint8_t sequence;
	uint8_t expected;
	uint8_t missed;
	/* Frames in a row that it never acknowledged. */
	uint8_t failures;
	bool child: 1;
	bool report_owed: 1;
	bool report_wanted: 1;
	/* Whether expected and missed hold, and whether the message in progress names that one. */
	bool expects: 1;
	bool misses: 1;
	bool tells_miss: 1;
	/* We gave it up as a child, and forgot the routes through it. */
	bool renew_owed: 1;
	bool asking: 1;
	bool awaiting: 1;
	/* It may have rebooted, and so may now lie below us. Its next offer will show. */
	bool unvetted: 1;
	/* A sleeping child, which we are to make known to the sink. */
	bool presence_owed: 1;
	/* As our parent, it has passed on something false. */
	bool distrusted: 1;
};

/* What unauthenticated beacons say of a node with which we have no link. */
struct hopseal_hint {
	struct hopseal_addr addr;
	uint64_t heard_at;
	uint64_t banned_until;
	struct hopseal_offer offer;
	struct hopseal_path path;
	uint32_t path_cost;
	uint8_t failures;
	/* It is at the edge of our range, and is tried only when searching finds no other. */
	bool faint;
};

struct hopseal_route {
	struct hopseal_addr to;
	uint32_t heard_s;
	/* One past the link, so that 0 is a free slot. */
	uint8_t via;
};

enum hopseal_piece_state {
	HOPSEAL_PIECE_FREE,
	HOPSEAL_PIECE_WAITING,
	HOPSEAL_PIECE_SENDING,
	/* Acknowledged by the radio, and kept in case the node had no key or no room for it. */
	HOPSEAL_PIECE_SENT,
};

/* The payload of one data frame, without its mesh header. */
struct hopseal_piece {
	/* When it was queued. */
	uint64_t since;
	/* While it waits, the earliest that it may go. Afterwards, when it was acknowledged. */
	uint64_t at;
	struct hopseal_addr originator;
	struct hopseal_addr final;
	uint32_t ticket;
	/* A bit for each sleeper that a multicast is held for. */
	uint8_t audience[(HOPSEAL_LINKS + 7) / 8];
	/* A hopseal_piece_state. */
	uint8_t state;
	/* The link that it was last sent on, and its sequence number there. */
	int8_t link;
	uint8_t sequence;
	uint8_t failures;
	/* How often the next hop had no room for it. */
	uint8_t refusals;
	/* Room that is kept for the rest of its datagram, for as long as it may not go. */
	uint8_t reserves;
	uint8_t hops_left;
	bool own: 1;
	/* Every other frame passes it, and it keeps no room once it has gone. */
	bool demoted: 1;
	/* It is a copy of one of ours, which a child has handed back. */
	bool returned: 1;
	/* It was made while the way to the sink was crowded, and waits for its turn. */
	bool paced: 1;
	/* A multicast that has been broadcast, and is held for its audience. */
	bool held: 1;
	/* The next hop had no room for it, and said so before our radio had heard an ACK. */
	bool refused: 1;
	/* When it last went, it was not acknowledged at the first attempt. */
	bool retried: 1;
	/* It waits again only in case the node that acknowledged it had no key. */
	bool unsure: 1;
	uint8_t len;
	uint8_t data[HOPSEAL_PIECE_MAX];
};

struct hopseal_reassembly {
	struct hopseal_addr originator;
	struct hopseal_addr final;
	uint64_t heard_at;
	uint16_t tag;
	/* 0 for a free buffer. */
	uint16_t size;
	uint16_t missing_blocks;
	/* Where in bytes the compressed datagram starts. */
	uint8_t start;
	uint8_t have[HOPSEAL_MTU / HOPSEAL_BLOCK_SIZE / 8];
	/* Offsets are shifted by one, for the dispatch byte of a header that is not compressed. */
	uint8_t bytes[1 + HOPSEAL_MTU];
};

struct hopseal_beacons {
	/* Trickle (RFC 6206): the end of the interval, the time to send in it, and what was heard.
	 */
	uint64_t interval_end;
	uint64_t send_at;
	uint8_t doublings;
	uint8_t heard;
	/* How many were sent on the timer. */
	uint8_t timed;
	/* The cost in the last beacon. */
	uint32_t stated_cost;

	uint64_t answer_at;
	/* Token buckets for answers to full and to brief searches. */
	uint64_t answers_full_at[2];
	int8_t answer_dbm;
	/* How many more go at full power. */
	uint8_t loud;
	/* How many more are announced to sleeping routers. */
	uint8_t announced;
};

struct hopseal_search {
	/* When the next full and the next brief search are due, and how each has backed off. */
	uint64_t full_at;
	uint64_t brief_at;
	uint8_t full_round;
	uint8_t brief_round;
	/* How many have gone since the route was lost, up to a limit, and when the last did. */
	uint8_t sent;
	uint64_t sent_at;
	/* When we next call sleeping routers to look for a better parent. */
	uint64_t survey_at;
	/* Until then the answers to that are enough to act on. */
	uint64_t surveyed_until;
	/* Searches that have called them since the route was lost. */
	uint8_t calls;
	uint8_t fulls;
};

/* A pace is the milliseconds from one frame of an origin to its next, or 0 for no limit. */
struct hopseal_pace {
	/* When our next frame for the sink may go, and the next paced one of our own. */
	uint64_t gap_end;
	uint64_t turn_at;
	/* That gap, times the number of nodes that send through us. */
	uint16_t spread_ms;
	/* The pace that our own queue needs, that the parent asks, and that we last stated. */
	uint16_t own_ms;
	uint16_t parent_ms;
	uint16_t stated_ms;
	/* Frames that went up in this period, and the running mean of that in 16ths. */
	uint64_t period_end;
	uint32_t drain;
	uint16_t forwarded;
	/* One found no room in this period. */
	bool overflowed;
	uint8_t crowded_periods;
};

/* Spaces something out: the wait doubles each time that it happens, until it has been quiet. */
struct hopseal_damper {
	uint64_t until;
	uint8_t doublings;
};

/* The search of other channels, by a node that finds no parent on its own. */
struct hopseal_scan {
	/* When the next visit begins, or the present one ends; 0 while we have a route. */
	uint64_t at;
	uint8_t sweeps;
	/* Channels that this sweep has been to. */
	uint8_t visits;
	/* The one that we are on, or 0 at home. */
	uint8_t away;
	bool search_owed;
};

struct hopseal_mesh {
	struct hopseal_env *env;
	struct hopseal_linksec *linksec;
	struct hopseal_mac *mac;
	struct hopseal_keymgmt *keymgmt;
	struct hopseal_txpower *txpower;

	struct hopseal_mesh_link links[HOPSEAL_LINKS];
	struct hopseal_hint hints[HOPSEAL_HINTS];
	struct hopseal_route routes[CONFIG_HOPSEAL_ROUTES];
	uint16_t route_end;
	struct hopseal_beacons beacons;
	struct hopseal_search search;
	struct hopseal_pace pace;
	struct hopseal_scan scan;

	int parent;
	/* Ours. Without a parent it stands until detach_at, while a repair may still succeed. */
	struct hopseal_offer offer;
	/* The least that its cost has been under its number, if it is numbered. */
	uint32_t least_cost;
	/* When a newer number may next be asked for, for us and for another node. */
	struct hopseal_damper asks;
	uint64_t relay_at;
	/* When a silent parent is polled, and since when it has seemed to lack our key. */
	uint64_t probe_at;
	uint64_t check_at;
	uint64_t doubted_at;
	/* A token bucket for the reports that power control asks for. */
	uint64_t asks_full_at;
	uint64_t detach_at;
	/* Only the link to the parent failed, so the repair is given all that time. */
	bool repairs;
	uint64_t adopted_at;
	/* Moves away from a parent that works. */
	struct hopseal_damper moves;
	/* We have made up our mind to move. */
	bool resolved;
	/* Changes with our parent. */
	uint8_t place;
	/* The earliest for our next epoch, and when the sink is next told who is here. */
	bool epoch_owed;
	bool presence_owed;
	uint64_t epoch_at;
	uint64_t presence_at;
	/* When we undo what a node that has been revoked may have said in our name. */
	uint64_t restate_at;
	/* The last parent was of a release that answers a brief search. */
	bool had_numbered_parent;
	bool had_sleeping_parent;
	/* For a sleeping router: when it lost its route, and a token bucket for staying on after.
	 */
	uint64_t detached_at;
	uint64_t welcomes_full_at;
	uint64_t welcome_ends_by;
	bool had_sleepers;
	/* It listens at the shortest interval until then, and a token bucket tells it of a jam. */
	uint64_t brisk_until;
	uint64_t jam_full_at;
	/* When to think about parents again, and the earliest for the next handshake with one. */
	uint64_t choose_at;
	uint64_t connect_at;
	uint8_t connect_failures;
	/* The node that we last began a handshake with, and what its route would cost. */
	struct hopseal_addr courted;
	uint32_t courted_cost;

	struct hopseal_piece queue[CONFIG_HOPSEAL_QUEUE_FRAMES];
	uint16_t waiting;
	uint32_t next_ticket;
	uint16_t next_tag;
	struct hopseal_reassembly reassemblies[CONFIG_HOPSEAL_REASSEMBLY_BUFFERS];
};

#endif /* HOPSEAL_MESH_STATE_H_ */
