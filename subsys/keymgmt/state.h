/* SPDX-License-Identifier: Apache-2.0 */

/* The state of key management. Only subsys/keymgmt reads it; others use keymgmt.h. */

#ifndef HOPSEAL_KEYMGMT_STATE_H_
#define HOPSEAL_KEYMGMT_STATE_H_

#include "common/jobs.h"
#include "keymgmt/credential.h"
#include "keymgmt/edhoc.h"
#include "mac/mac.h"

#define HOPSEAL_SESSIONS    CONFIG_HOPSEAL_HANDSHAKES
#define HOPSEAL_FLIGHT_MAX  280
#define HOPSEAL_COOKIE_SIZE 8
#define HOPSEAL_NOTICES     4

struct hopseal_identity {
	uint8_t private_key[HOPSEAL_SCALAR_SIZE];
	uint8_t authority[HOPSEAL_FULL_POINT_SIZE];
	struct hopseal_credential credential;
};

/* What the mesh needs a link for. Only a spare one is evicted for a newcomer. */
enum hopseal_link_use {
	HOPSEAL_LINK_SPARE,
	HOPSEAL_LINK_CHILD,
	HOPSEAL_LINK_PARENT,
};

/* Where a link's next key came from. */
enum hopseal_key_source {
	HOPSEAL_SOURCE_NONE,
	HOPSEAL_SOURCE_UPDATE,
	/* A handshake inside the link. */
	HOPSEAL_SOURCE_REKEY,
	/* A handshake outside it: one side may have forgotten the other. */
	HOPSEAL_SOURCE_CONTACT,
};

struct hopseal_keymgmt_link {
	/* The last authenticated unicast frame. */
	uint64_t heard_at;
	/* When the current key came into use, and when the last handshake's did. */
	uint64_t keyed_at;
	uint64_t shaken_at;
	/* No rotation is started or repeated, and no hint acted on, before these. */
	uint64_t rotate_at;
	uint64_t doubt_at;
	/* When an unanswered HELLO is repeated. */
	uint64_t hello_at;
	/* When the peer's ration of handshakes will be full again. */
	uint64_t ration_full_at;

	uint8_t prk_out[HOPSEAL_HASH_SIZE];
	uint8_t next_prk_out[HOPSEAL_HASH_SIZE];
	/* From the credential that was verified when the link was made. */
	struct hopseal_claims claims;
	/* The sink of the peer's tree, as its last HELLO gave it; zeros if that gave none. */
	struct hopseal_addr sink;
	/* Key updates since the handshake. */
	uint32_t generation;
	/* The revocation list that the peer says it has. */
	uint32_t list_version;
	uint32_t capabilities;
	/* One past the offset in our list that the peer asked for, or 0. */
	uint16_t list_request;

	/* When in their intervals the rotations fall, in 128ths. */
	uint8_t phase;
	uint8_t rotate_tries;
	uint8_t hello_tries;
	uint8_t doubt_tries;
	/* A hopseal_link_use and a hopseal_key_source. */
	uint8_t use;
	uint8_t next_source;

	/* We started the handshake, and so start the rotations; the peer is the fallback. */
	bool leads: 1;
	bool greeted: 1;
	bool hello_owed: 1;
	bool hello_wanted: 1;
	/* A hint said that the peer has lost our key, and nothing authentic has come since. */
	bool doubted: 1;
	bool update_asked: 1;
	bool handshake_asked: 1;
};

/* The first four bits of a handshake datagram. */
enum hopseal_handshake_type {
	HOPSEAL_MESSAGE_1 = 1,
	HOPSEAL_MESSAGE_2 = 2,
	HOPSEAL_MESSAGE_3 = 3,
	HOPSEAL_MESSAGE_4 = 4,
	HOPSEAL_NOTICE_COOKIE = 5,
	HOPSEAL_NOTICE_WAIT = 6,
	HOPSEAL_NOTICE_REFUSAL = 7,
	HOPSEAL_NOTICE_HINT = 8,
	HOPSEAL_NOTICE_ABORT = 9,
	/* As the control messages of these names, between nodes that have no link. */
	HOPSEAL_OPEN_LIST_GET = 10,
	HOPSEAL_OPEN_LIST_PART = 11,
};

/* In the order of the protocol; each role passes over some. */
enum hopseal_step {
	HOPSEAL_STEP_FREE,
	HOPSEAL_STEP_EPHEMERAL,
	HOPSEAL_STEP_WAIT_2,
	HOPSEAL_STEP_ECDH,
	HOPSEAL_STEP_WAIT_3,
	HOPSEAL_STEP_VERIFY_CREDENTIAL,
	HOPSEAL_STEP_VERIFY_SIGNATURE,
	HOPSEAL_STEP_SIGN,
	HOPSEAL_STEP_WAIT_4,
	/* The responder keeps message_4 until the new key is used. */
	HOPSEAL_STEP_DONE,
};

/* Why a handshake began. */
enum hopseal_cause {
	HOPSEAL_CAUSE_PEER,
	HOPSEAL_CAUSE_OURS,
	/* We need this link more than we need a child's. */
	HOPSEAL_CAUSE_URGENT,
	/* A hint, which anybody can forge, named a neighbour that is not our parent. */
	HOPSEAL_CAUSE_HINT,
};

/* One message, kept whole so that a resend repeats its bytes. */
struct hopseal_flight {
	uint8_t type;
	/* The next fragment, and where it starts. */
	uint8_t fragment;
	uint16_t offset;
	uint16_t len;
	uint8_t bytes[HOPSEAL_FLIGHT_MAX];
};

/* Names a handshake, and says where its datagrams go. */
struct hopseal_exchange {
	struct hopseal_addr peer;
	uint8_t id;
	/* It travels inside the link with this peer. */
	bool secured;
};

struct hopseal_ephemeral {
	uint8_t scalar[HOPSEAL_SCALAR_SIZE];
	uint8_t x[HOPSEAL_EDHOC_X_SIZE];
};

struct hopseal_session {
	enum hopseal_step step;
	struct hopseal_exchange exchange;
	bool initiator;
	/* A hopseal_cause. */
	uint8_t cause;
	uint8_t resends;
	uint64_t started_at;
	/* When our last message was made, and when the initiator sends it again. */
	uint64_t flight_at;
	uint64_t resend_at;
	/* Time spent on curve operations. */
	uint32_t cost_us;
	/* The serial of our credential that the peer says it holds. */
	uint32_t peer_holds;

	struct hopseal_edhoc edhoc;
	struct hopseal_ephemeral ephemeral;
	uint8_t peer_x[HOPSEAL_EDHOC_X_SIZE];
	/* What the peer claims, and its proof; trusted only once both have verified. */
	struct hopseal_credential credential;
	uint8_t digest[HOPSEAL_HASH_SIZE];
	uint8_t signature[HOPSEAL_SIGNATURE_SIZE];

	struct hopseal_flight in;
	struct hopseal_flight out;
};

/* An answer that needs no session. */
struct hopseal_notice {
	struct hopseal_exchange exchange;
	uint8_t type;
	uint8_t len;
	uint8_t body[HOPSEAL_COOKIE_SIZE];
	/* Of a list part, which is written when it is sent. */
	uint16_t list_offset;
};

struct hopseal_guard {
	uint8_t cookie_key[HOPSEAL_AES_KEY_SIZE];
	/* Token buckets, each kept as the time at which it will be full again. */
	uint64_t curve_full_at[2];
	uint64_t notices_full_at;
	uint64_t parts_full_at;
	struct hopseal_notice notices[HOPSEAL_NOTICES];
	uint8_t notice_count;
};

/* The next ephemeral key, which is made in idle time. */
struct hopseal_spare {
	struct hopseal_ephemeral key;
	bool ready;
	uint32_t cost_us;
	uint64_t retry_at;
};

struct hopseal_list {
	uint32_t version;
	uint16_t len;
	/* Where the serials lie in bytes. */
	uint16_t serials_offset;
	uint16_t serials_len;
	uint8_t bytes[HOPSEAL_REVOCATION_MAX_SIZE];
};

enum hopseal_list_step {
	HOPSEAL_LIST_IDLE,
	HOPSEAL_LIST_FETCHING,
	HOPSEAL_LIST_VERIFYING,
};

struct hopseal_revocation {
	struct hopseal_list current;
	struct hopseal_list incoming;
	enum hopseal_list_step step;
	/* The incoming list is the one in flash. */
	bool stored;
	/* The link that a list is fetched over, or HOPSEAL_NO_LINK if it is from the stranger. */
	int source;
	/* The link that the search for the next source starts at. One past the last is the herald.
	 */
	int turn;
	uint64_t retry_at;
	uint64_t give_up_at;

	/* Whose beacon, with no proof, named a newer list that we have yet to ask for. */
	struct hopseal_addr herald;
	uint32_t herald_version;
	uint16_t herald_wake_ms;
	/* The last herald that we asked, and when we may ask another. */
	struct hopseal_addr stranger;
	uint64_t stranger_at;
};

struct hopseal_signer {
	uint64_t retry_at;
	/* The harvest gate has held this payload back. */
	bool held;
	/* 0 if nothing is waiting. */
	uint8_t len;
	uint8_t payload[HOPSEAL_SIGN_MAX_SIZE];
};

struct hopseal_keymgmt {
	struct hopseal_env *env;
	struct hopseal_linksec *linksec;
	struct hopseal_mac *mac;
	struct hopseal_jobs *jobs;
	struct hopseal_identity identity;
	struct hopseal_keymgmt_link links[HOPSEAL_LINKS];
	struct hopseal_session sessions[HOPSEAL_SESSIONS];
	struct hopseal_guard guard;
	/* The last node to say, with no proof, that it is a router and finds no parent. */
	struct hopseal_addr stranded;
	uint64_t stranded_until;
	/* That of our latest parent's link. */
	struct hopseal_addr sink;
	uint64_t declines_until;
	struct hopseal_spare spare;
	/* The session that the running job is for, or NULL if that has ended. */
	struct hopseal_session *computing;
	struct hopseal_revocation revocation;
#ifdef CONFIG_HOPSEAL_SIGNING
	struct hopseal_signer signer;
#endif
	/* When the harvest gate next looks at the handshakes in progress. */
	uint64_t gate_at;
	/* When a rotation interval was last changed. */
	uint64_t rescheduled_at;
	uint64_t broadcast_at;
	uint8_t broadcast_index;
};

#endif /* HOPSEAL_KEYMGMT_STATE_H_ */
