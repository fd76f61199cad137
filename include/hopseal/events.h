/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief What a node tells its application.
 */

#ifndef HOPSEAL_EVENTS_H_
#define HOPSEAL_EVENTS_H_

#include <stddef.h>

#include <hopseal/address.h>
#include <hopseal/counters.h>
#include <hopseal/reset.h>
#include <hopseal/version.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HOPSEAL_KEY_SIZE 16

enum hopseal_event_type {
	/** A neighbour that had no link has one. Uses link. */
	HOPSEAL_EVENT_LINK_UP,
	/** A handshake replaced the key of a link. Uses link. */
	HOPSEAL_EVENT_LINK_REKEYED,
	/** A key update replaced the key of a link. Uses link. */
	HOPSEAL_EVENT_LINK_UPDATED,
	/** A link closed. Uses reason. */
	HOPSEAL_EVENT_LINK_DOWN,
	/** A handshake failed; peer is only the address that it claimed. Uses reason. */
	HOPSEAL_EVENT_HANDSHAKE_FAILED,
	/** The parent is now peer, or none if peer is NULL. Uses route. */
	HOPSEAL_EVENT_PARENT,
	/** The power of a link changed. Uses power. */
	HOPSEAL_EVENT_POWER,
	/** A newer revocation list is in force. Uses revocation_version; peer is NULL. */
	HOPSEAL_EVENT_REVOCATION,
	/** On the sink: peer reported on itself. Uses status. */
	HOPSEAL_EVENT_STATUS,
	/** On the sink: peer saw too many MIC failures. Uses mic_failures. */
	HOPSEAL_EVENT_ALARM,
	/** With CONFIG_HOPSEAL_KEY_LOG: a new key; peer is NULL for a broadcast key. Uses key. */
	HOPSEAL_EVENT_KEY,
	/** What hopseal_node_sign() took has been signed. Uses signature; peer is NULL. */
	HOPSEAL_EVENT_SIGNED,
	/** The network's prefix changed. Uses prefix; peer is this node. */
	HOPSEAL_EVENT_PREFIX,
	/** A newer charter is in force, or this node has a new credential. Uses charter. */
	HOPSEAL_EVENT_CHARTER,
	/** A channel order has come, or its time has. Uses channel. */
	HOPSEAL_EVENT_CHANNEL,
};

/** A node's report on itself. */
struct hopseal_status {
	struct hopseal_addr parent;
	uint8_t depth;
	/** Power to the parent. */
	int8_t dbm;
	/** Percentage of attempts that the parent acknowledged. */
	uint8_t quality;
	uint32_t revocation_version;
	/** From its hopseal_energy_report; both 0 if it keeps no account. */
	uint32_t mean_nanowatts;
	uint32_t lifetime_hours;
	/** Counts since the node booted, by hopseal_reason. */
	uint32_t counters[HOPSEAL_REASON_COUNT];
	/** Its cause is unknown if the node's firmware does not say. */
	struct hopseal_reset reset;
	bool lifetime_capped;
	struct hopseal_version version;
	/** The noise floor of its channel, or HOPSEAL_NOT_MEASURED. */
	int8_t noise_dbm;
	/** The prefix that it holds. */
	uint8_t prefix[HOPSEAL_PREFIX_SIZE];
	/** It runs the first release, whose report ends after the counters. */
	bool first_release;
};

struct hopseal_event_link {
	enum hopseal_role role;
	uint8_t key_index;
};

struct hopseal_event_route {
	uint8_t depth;
	uint32_t cost;
};

struct hopseal_event_power {
	int8_t dbm;
	/** Expected signal at the peer, above the noise floor. */
	int8_t margin_db;
};

struct hopseal_event_key {
	const uint8_t *bytes;
	uint8_t index;
};

/** An untagged COSE_Sign1, and the credential that verifies it. */
struct hopseal_event_signature {
	const uint8_t *message;
	size_t message_len;
	const uint8_t *credential;
	size_t credential_len;
};

/** Valid only during the callback. */
struct hopseal_event_charter {
	uint32_t version;
	/** 1 for the network's first authority, and one more after each rotation. */
	uint32_t authority;
	/** Which of those signed this node's credential. */
	uint32_t issuer;
	/** Credentials of the former authority are still accepted. */
	bool open;
};

struct hopseal_event_channel {
	uint32_t version;
	uint8_t channel;
	/** Until the move, or 0 once it is made. */
	uint32_t in_ms;
};

struct hopseal_event {
	enum hopseal_event_type type;
	const struct hopseal_addr *peer;
	/** For a failed handshake: this node started it. Anyone in range can cause the others. */
	bool initiator;
	union {
		struct hopseal_event_link link;
		enum hopseal_reason reason;
		struct hopseal_event_route route;
		struct hopseal_event_power power;
		uint32_t revocation_version;
		const struct hopseal_status *status;
		uint32_t mic_failures;
		struct hopseal_event_key key;
		struct hopseal_event_signature signature;
		/** HOPSEAL_PREFIX_SIZE bytes. */
		const uint8_t *prefix;
		struct hopseal_event_charter charter;
		struct hopseal_event_channel channel;
	};
};

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_EVENTS_H_ */
