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
#define HOPSEAL_PIN_SIZE    16
#define HOPSEAL_CHARTER_MAX 264
#define HOPSEAL_ORDER_MAX   96

struct hopseal_identity {
	uint8_t private_key[HOPSEAL_SCALAR_SIZE];
	uint8_t authority[HOPSEAL_FULL_POINT_SIZE];
	struct hopseal_credential credential;
	/* A hash of the recovery key, or zeros. */
	uint8_t recovery[HOPSEAL_PIN_SIZE];
	/* Nothing older is taken. */
	uint32_t charter_version;
	uint32_t order_version;
	uint8_t channel;
};

/* The small signed things that spread from node to node. These numbers travel. */
enum hopseal_object_kind {
	HOPSEAL_OBJECT_LIST,
	HOPSEAL_OBJECT_CHARTER,
	HOPSEAL_OBJECT_ORDER,
};

#ifdef CONFIG_HOPSEAL_ORDERS
#define HOPSEAL_HAS_ORDERS   true
#define HOPSEAL_OBJECT_KINDS 3
#else
#define HOPSEAL_HAS_ORDERS   false
#define HOPSEAL_OBJECT_KINDS 1
#endif

/* What a node says that it holds, by hopseal_object_kind. */
struct hopseal_versions {
	uint32_t of[HOPSEAL_OBJECT_KINDS];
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
	struct hopseal_versions versions;
	uint32_t capabilities;
	/* One past the offset in an object of ours that the peer asked for, or 0; and its kind. */
	uint16_t request;
	uint8_t request_kind;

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
	/* Its credential was verified under an authority that has been replaced since. */
	bool by_former: 1;
	/* It may hold an object that we want. */
	bool has_news: 1;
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
	/* Which of the authorities that we accept has signed its credential, or is tried next. */
	uint8_t issuer;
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
	/* Of a part of an object, which is written when it is sent. */
	uint16_t offset;
	uint8_t kind;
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

/* Room for an object of any kind. */
struct hopseal_object {
	uint32_t version;
	uint16_t len;
	/* Where a revocation list's serials lie in bytes. */
	uint16_t serials_offset;
	uint16_t serials_len;
	uint8_t bytes[HOPSEAL_REVOCATION_MAX_SIZE];
};

enum hopseal_fetch_step {
	HOPSEAL_FETCH_IDLE,
	HOPSEAL_FETCH_ASKING,
	HOPSEAL_FETCH_VERIFYING,
};

/* What has changed since the node was enrolled. All but a move that is yet to come is stored. */
struct hopseal_trust {
	uint16_t charter_len;
	uint16_t order_len;
	uint8_t charter[HOPSEAL_CHARTER_MAX];
	uint8_t order[HOPSEAL_ORDER_MAX];
	/*
	 * Until a rotation ends, the credentials of these count too: the authority that the charter
	 * names, and any other that we had in its place, as a thief's would be. Unused ones are
	 * zeros.
	 */
	uint8_t former[2][HOPSEAL_POINT_SIZE];
	/* No later revocation list is taken meanwhile, since it would leave their revoked ones out.
	 */
	uint32_t last_list;
	/* The charter version under which our own credential was signed. */
	uint32_t issued_under;
	/* Of the order that we hold, and when and where it has us move; HOPSEAL_NEVER once we have.
	 */
	uint32_t order_version;
	uint64_t move_at;
	uint8_t move_to;
	/* A new signature for our credential waits to be verified. */
	bool renewing;
	uint8_t renewal[HOPSEAL_SIGNATURE_SIZE];
};

/* The one object that is being fetched or verified. */
struct hopseal_fetch {
	struct hopseal_object incoming;
	enum hopseal_object_kind kind;
	enum hopseal_fetch_step step;
	/* It is the revocation list in flash, and this many authorities have not signed that. */
	bool stored;
	uint8_t issuer;
	/* When the source says that a channel order's time comes. */
	uint64_t due_at;
	/* The link that it is fetched over, or HOPSEAL_NO_LINK if it is from the stranger. */
	int source;
	/* The link that the search for the next source starts at. One past the last is the herald.
	 */
	int turn;
	uint64_t retry_at;
	uint64_t give_up_at;

	/* Whose beacon, with no proof, named a newer object that we have yet to ask for. */
	struct hopseal_addr herald;
	struct hopseal_versions herald_versions;
	uint16_t herald_wake_ms;
	bool heralded;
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
	/* The revocation list in force. Its version is 0 if a former authority signed it. */
	struct hopseal_object list;
	struct hopseal_fetch fetch;
#ifdef CONFIG_HOPSEAL_ORDERS
	struct hopseal_trust trust;
#endif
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
