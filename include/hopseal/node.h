/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief One node of a Hopseal network.
 *
 * Calls must not overlap with each other or with the port's; the callbacks may make any of them
 * but hopseal_node_start(). On Zephyr the L2 owns the node, and applications use sockets.
 */

#ifndef HOPSEAL_NODE_H_
#define HOPSEAL_NODE_H_

#include <hopseal/events.h>
#include <hopseal/port.h>
#include <hopseal/settings.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The longest IPv6 packet. */
#define HOPSEAL_MTU 1280

#define HOPSEAL_UDP_HANDSHAKE 61616
#define HOPSEAL_UDP_READINGS  61617
#define HOPSEAL_UDP_CONTROL   61618
/** Only with CONFIG_HOPSEAL_VALUES. */
#define HOPSEAL_UDP_VALUES    61620

/** The most that hopseal_node_sign() takes. */
#define HOPSEAL_SIGN_MAX_SIZE 64

/** The longest signed revocation list. */
#define HOPSEAL_REVOCATION_MAX_SIZE 608

/**
 * An IPv6 packet, compressed as in RFC 6282 without contexts or behind RFC 4944's 0x41 dispatch.
 * Elided addresses derive from source and destination.
 */
struct hopseal_datagram {
	struct hopseal_addr source;
	/** This node, hopseal_addr_sink or hopseal_addr_broadcast. */
	struct hopseal_addr destination;
	const uint8_t *data;
	size_t len;
};

/** The inside of a link-local UDP datagram. */
struct hopseal_udp {
	uint16_t source_port;
	uint16_t destination_port;
	const uint8_t *payload;
	size_t len;
};

/** Either may be NULL. Each gets the context that was given to hopseal_node_start(). */
struct hopseal_callbacks {
	void (*datagram)(void *ctx, const struct hopseal_datagram *datagram);
	void (*event)(void *ctx, const struct hopseal_event *event);
};

struct hopseal_node_info {
	struct hopseal_addr addr;
	enum hopseal_role role;
	uint32_t serial;
	uint16_t pan_id;
	uint8_t channel;
	/** Random, and new at each start. */
	uint32_t boot_id;
	uint32_t revocation_version;
	bool has_parent;
	struct hopseal_addr parent;
	/** Hops to the sink, if there is a parent. */
	uint8_t depth;
	/** Frames that wait to be sent. */
	uint16_t queued;
	struct hopseal_reset reset;
	struct hopseal_version version;
	/** A bit for each hopseal_setting whose stored value is beyond this image, and not used. */
	uint32_t ignored_settings;
	/** Its global address is this and the last 64 bits of its link-local one. */
	uint8_t prefix[HOPSEAL_PREFIX_SIZE];
	/** All 0 without CONFIG_HOPSEAL_ORDERS. */
	struct hopseal_event_charter charter;
	uint32_t channel_version;
};

/** Its status reports carry the cause of its last reset and the version of its firmware. */
#define HOPSEAL_CAPABILITY_VERSION   (UINT32_C(1) << 0)
/** It takes back a frame for which its neighbour had no room. */
#define HOPSEAL_CAPABILITY_PUSH_BACK (UINT32_C(1) << 1)
/** It can send into the listening window of a router that sleeps. */
#define HOPSEAL_CAPABILITY_WINDOWS   (UINT32_C(1) << 2)

struct hopseal_neighbor_info {
	struct hopseal_addr addr;
	enum hopseal_role role;
	uint32_t serial;
	bool parent;
	bool child;
	uint8_t key_index;
	uint32_t key_age_s;
	int8_t dbm;
	int8_t margin_db;
	/** Percentage of attempts that it acknowledged. */
	uint8_t quality;
	/** What its firmware says that it can do, as HOPSEAL_CAPABILITY_ bits. */
	uint32_t capabilities;
};

/** @return The bytes that hopseal_node_place() needs in this build, at any alignment. */
size_t hopseal_node_size(void);

/** @return A stopped node in @p storage, or NULL if @p size is below hopseal_node_size(). */
struct hopseal_node *hopseal_node_place(void *storage, size_t size);

/**
 * @brief Load the identity and join the network.
 *
 * The node's storage is the caller's, from hopseal_node_place(). After an error the node sends
 * nothing, ignores the port's calls, and answers the others with -ENETDOWN.
 *
 * @retval -ENOENT The node is not provisioned.
 * @retval -EBADMSG The identity or the revocation list is damaged, or of a later format.
 * @retval -ERANGE The stored security level is beyond what this build allows.
 * @retval -EIO The entropy source or the flash failed.
 * @retval -ENOTSUP The radio lacks the network's channel.
 */
int hopseal_node_start(struct hopseal_node *node, const struct hopseal_port *port,
		       const struct hopseal_callbacks *callbacks, void *ctx);

/**
 * @brief Queue a compressed IPv6 packet, whole or not at all. It waits for a key and a parent.
 *
 * @retval -EMSGSIZE It is past the MTU.
 * @retval -EINVAL Its header is malformed, or it is for this node.
 * @retval -EACCES It is UDP for one of Hopseal's own ports.
 * @retval -EHOSTUNREACH This is the sink and it knows no way there.
 * @retval -ENOBUFS The queue has no room.
 */
int hopseal_node_send(struct hopseal_node *node, const struct hopseal_addr *to, const uint8_t *data,
		      size_t len);

/**
 * @brief Like hopseal_node_send() for a whole IPv6 packet, which the node compresses and routes.
 *
 * One from the network's prefix to a global address goes to the gateway. Any other goes to the node
 * that the last 64 bits of its destination name.
 *
 * @retval -EBADMSG Its version or one of its lengths is wrong.
 */
int hopseal_node_send_ipv6(struct hopseal_node *node, const uint8_t *packet, size_t len);

/** @brief Like hopseal_node_send() for link-local UDP, on a platform with no IP stack. */
int hopseal_node_send_udp(struct hopseal_node *node, const struct hopseal_addr *to,
			  const struct hopseal_udp *udp);

/**
 * @brief Find the link-local UDP in a datagram and check its checksum.
 *
 * @return 0, or -EBADMSG if it is damaged or something else.
 */
int hopseal_udp_parse(const struct hopseal_datagram *datagram, struct hopseal_udp *udp);

/**
 * @brief Start a handshake with a node in radio range. A link event gives the outcome.
 *
 * @return 0, -EALREADY if there is a link or a handshake, -ENOSPC if the neighbour table is full,
 *         -EINVAL if no other node can have this address, or -EBUSY.
 */
int hopseal_node_connect(struct hopseal_node *node, const struct hopseal_addr *peer);

/**
 * @brief Replace the key of a link now, or of every link if @p peer is NULL.
 *
 * @param full A handshake if true, a key update if false.
 * @return 0 or -ENOTCONN.
 */
int hopseal_node_rekey(struct hopseal_node *node, const struct hopseal_addr *peer, bool full);

/**
 * @brief Offer a signed revocation list. HOPSEAL_EVENT_REVOCATION follows if its signature holds,
 *        and HOPSEAL_REASON_REVOCATION_INVALID is counted if not.
 *
 * @return 0, -EBADMSG, -EMSGSIZE, -EALREADY if it is no newer than the one in force, or -EBUSY.
 */
int hopseal_node_revoke(struct hopseal_node *node, const uint8_t *list, size_t len);

/**
 * @brief Offer a signed charter. HOPSEAL_EVENT_CHARTER follows if its signature holds, and
 *        HOPSEAL_REASON_ORDER_INVALID is counted if not.
 *
 * @return As hopseal_node_revoke(), or -ENOTSUP without CONFIG_HOPSEAL_ORDERS.
 */
int hopseal_node_offer_charter(struct hopseal_node *node, const uint8_t *charter, size_t len);

/** @brief Likewise for a channel order whose time comes in @p in_ms, and HOPSEAL_EVENT_CHANNEL. */
int hopseal_node_offer_channel(struct hopseal_node *node, const uint8_t *order, size_t len,
			       uint32_t in_ms);

/**
 * @brief Copy the signed revocation list that the node's flash holds.
 *
 * It is the one in force, unless it failed to verify or a newer one could not be stored.
 *
 * @return Its length, which is 0 if there is none, -ENETDOWN, -EMSGSIZE or the flash's error.
 */
int hopseal_node_stored_list(const struct hopseal_node *node, uint8_t *out, size_t size);

/**
 * @brief Sign a payload with the node's key, with "hopseal reading" as COSE's external_aad.
 *
 * HOPSEAL_EVENT_SIGNED follows, once the harvest gate allows and no handshake needs the CPU.
 *
 * @return 0, -EMSGSIZE if it is empty or too long, -EBUSY while the last is waiting, or -ENOTSUP
 *         without CONFIG_HOPSEAL_SIGNING.
 */
int hopseal_node_sign(struct hopseal_node *node, const uint8_t *payload, size_t len);

/** @return A setting's value, or 0 if there is no such setting. */
int32_t hopseal_node_get(const struct hopseal_node *node, enum hopseal_setting setting);

/**
 * @brief Store a setting and apply it.
 *
 * @return 0, -EINVAL if there is no such setting, -ERANGE, or the flash's error.
 */
int hopseal_node_set(struct hopseal_node *node, enum hopseal_setting setting, int32_t value);

/** @return 0 or -ENETDOWN. */
int hopseal_node_info(const struct hopseal_node *node, struct hopseal_node_info *info);

/** @return 0, or -ENOENT if @p slot, below CONFIG_HOPSEAL_NEIGHBOR_SLOTS, holds no link. */
int hopseal_node_neighbor(const struct hopseal_node *node, size_t slot,
			  struct hopseal_neighbor_info *info);

/** @return 0, or -ENOENT if @p slot, below CONFIG_HOPSEAL_ROUTES, holds no route down. */
int hopseal_node_route(const struct hopseal_node *node, size_t slot, struct hopseal_addr *to,
		       struct hopseal_addr *via);

/** @return How often the node has refused or dropped something for @p reason since it started. */
uint32_t hopseal_node_counter(const struct hopseal_node *node, enum hopseal_reason reason);

/** @brief Count something that the port or the application dropped. */
void hopseal_node_count(struct hopseal_node *node, enum hopseal_reason reason);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_NODE_H_ */
