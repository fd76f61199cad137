/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief Why a node refused or dropped something. Each reason has a counter.
 */

#ifndef HOPSEAL_COUNTERS_H_
#define HOPSEAL_COUNTERS_H_

#ifdef __cplusplus
extern "C" {
#endif

/** Status reports carry these by position, so a new reason goes at the end. */
#define HOPSEAL_REASONS(X)                                                                         \
	X(NONE, none)                                                                              \
	X(FRAME_MALFORMED, frame_malformed)                                                        \
	X(FRAME_MISADDRESSED, frame_misaddressed)                                                  \
	X(UNSECURED, unsecured)                                                                    \
	X(LEVEL_TOO_LOW, level_too_low)                                                            \
	X(UNKNOWN_KEY, unknown_key)                                                                \
	X(BAD_MIC, bad_mic)                                                                        \
	X(REPLAY, replay)                                                                          \
	X(DUPLICATE, duplicate)                                                                    \
	X(MESSAGE_MALFORMED, message_malformed)                                                    \
	X(HANDSHAKE_MALFORMED, handshake_malformed)                                                \
	X(HANDSHAKE_UNEXPECTED, handshake_unexpected)                                              \
	X(HANDSHAKE_UNPROVEN, handshake_unproven)                                                  \
	X(HANDSHAKE_TIMEOUT, handshake_timeout)                                                    \
	X(HANDSHAKE_BUSY, handshake_busy)                                                          \
	X(HANDSHAKE_REFUSED, handshake_refused)                                                    \
	X(COOKIE_NEEDED, cookie_needed)                                                            \
	X(RATE_LIMITED, rate_limited)                                                              \
	X(CREDENTIAL_DAMAGED, credential_damaged)                                                  \
	X(CREDENTIAL_FOREIGN, credential_foreign)                                                  \
	X(CREDENTIAL_REVOKED, credential_revoked)                                                  \
	X(CREDENTIAL_ADDRESS, credential_address)                                                  \
	X(CREDENTIAL_UNKNOWN, credential_unknown)                                                  \
	X(REVOCATION_INVALID, revocation_invalid)                                                  \
	X(TABLE_FULL, table_full)                                                                  \
	X(PEER_FULL, peer_full)                                                                    \
	X(EVICTED, evicted)                                                                        \
	X(LINK_SILENT, link_silent)                                                                \
	X(KEY_EXPIRED, key_expired)                                                                \
	X(NO_ENTROPY, no_entropy)                                                                  \
	X(CRYPTO_FAILED, crypto_failed)                                                            \
	X(STORAGE_FAILED, storage_failed)                                                          \
	X(TOO_BIG, too_big)                                                                        \
	X(QUEUE_FULL, queue_full)                                                                  \
	X(NO_ROUTE, no_route)                                                                      \
	X(UNDELIVERABLE, undeliverable)                                                            \
	X(PEER_REBOOTED, peer_rebooted)                                                            \
	X(HOP_LIMIT, hop_limit)                                                                    \
	X(LOOP, loop)                                                                              \
	X(ROLE, role)                                                                              \
	X(REASSEMBLY_FULL, reassembly_full)                                                        \
	X(REASSEMBLY_TIMEOUT, reassembly_timeout)                                                  \
	X(FRAGMENT_INVALID, fragment_invalid)                                                      \
	X(PORT_OVERRUN, port_overrun)                                                              \
	X(NO_ENERGY, no_energy)                                                                    \
	X(SETTING_IGNORED, setting_ignored)                                                        \
	X(RADIO_FAILED, radio_failed)                                                              \
	X(CONSOLE_OVERRUN, console_overrun)                                                        \
	X(CHANNEL_BUSY, channel_busy)                                                              \
	X(PUSHED_BACK, pushed_back)                                                                \
	X(ROUTE_EVICTED, route_evicted)                                                            \
	X(TOO_DEEP, too_deep)                                                                      \
	X(SAMPLE_DROPPED, sample_dropped)                                                          \
	X(SEAL_BROKEN, seal_broken)                                                                \
	X(PAGE_INVALID, page_invalid)                                                              \
	X(ORDER_INVALID, order_invalid)

#define HOPSEAL_REASON_ENUM(id, name) HOPSEAL_REASON_##id,

/** docs/counters.md explains each. HOPSEAL_REASON_NONE is never counted. */
enum hopseal_reason {
	HOPSEAL_REASONS(HOPSEAL_REASON_ENUM) HOPSEAL_REASON_COUNT
};

/** @return The reason's name in lower case, or NULL if there is no such reason. */
const char *hopseal_reason_name(enum hopseal_reason reason);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_COUNTERS_H_ */
