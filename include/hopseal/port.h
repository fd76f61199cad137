/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief What the core needs from a platform, and how the platform drives it.
 *
 * The core is not thread-safe: a port makes one call into a node at a time, and never from inside
 * one of its own operations. No operation may wait for the radio or for a curve job.
 */

#ifndef HOPSEAL_PORT_H_
#define HOPSEAL_PORT_H_

#include <stddef.h>

#include <hopseal/address.h>
#include <hopseal/curve.h>
#include <hopseal/reset.h>
#include <hopseal/version.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hopseal_node;

/** The longest frame, without its FCS. */
#define HOPSEAL_FRAME_MAX 125

/** A time that never comes. */
#define HOPSEAL_NEVER UINT64_MAX

/** The longest stored record. */
#define HOPSEAL_RECORD_MAX 640

/** The most levels that a radio table may have. */
#define HOPSEAL_LEVELS_MAX 15

/** One transmit power of a radio. */
struct hopseal_radio_level {
	int8_t dbm;
	/** Supply current of the whole chip while it sends. */
	uint16_t microamps;
};

/** A radio's real levels, weakest first. */
struct hopseal_radio_table {
	const struct hopseal_radio_level *levels;
	uint8_t count;
	/** The signal strength at which about one short frame in ten is lost. */
	int8_t noise_dbm;
};

extern const struct hopseal_radio_table hopseal_radio_nrf52840;

/** What a node keeps in flash. */
enum hopseal_record {
	HOPSEAL_RECORD_IDENTITY = 1,
	HOPSEAL_RECORD_SETTINGS = 2,
	HOPSEAL_RECORD_REVOCATIONS = 3,
	/** Only with CONFIG_HOPSEAL_ORDERS. */
	HOPSEAL_RECORD_TRUST = 4,
	/** Only on a port that has the slots of <hopseal/update.h>. */
	HOPSEAL_RECORD_UPDATE = 5,
};

/** How one attempt to send a frame ended. */
enum hopseal_tx_result {
	/** Acknowledged, or sent if the frame asked for no ACK. */
	HOPSEAL_TX_DONE,
	/** Acknowledged with the frame pending bit set. */
	HOPSEAL_TX_DONE_PENDING,
	HOPSEAL_TX_NO_ACK,
	/** Nothing went on the air: the channel or the radio was busy. */
	HOPSEAL_TX_BUSY,
	/** Nothing went on the air, and trying again at once would not help. */
	HOPSEAL_TX_FAILED,
};

/** What a radio can do. */
struct hopseal_radio_capabilities {
	/** Bit n is set if it has channel n. */
	uint32_t channels;
	/** From a request until a radio that slept can listen or send. */
	uint16_t wake_us;
	/** How many addresses radio_pending can hold at once. */
	uint16_t pending_slots;
	/** The range of the clear channel threshold. */
	int8_t cca_min_dbm;
	int8_t cca_max_dbm;
	bool detects_energy;
};

/** The result of an energy detection that the radio could not make. */
#define HOPSEAL_NOT_MEASURED INT8_MAX

/** The rest of the radio's contract. Requests take effect in the order in which they are made. */
struct hopseal_radio_control {
	/** Always gives the same answer. */
	struct hopseal_radio_capabilities (*capabilities)(void *ctx);
	/** Change the channel, between attempts. */
	void (*tune)(void *ctx, uint8_t channel);
	/** Set the level above which the channel is busy. */
	void (*cca_threshold)(void *ctx, int8_t dbm);
	/**
	 * Find the strongest signal in @p ms milliseconds, and then call
	 * hopseal_node_energy_detected(). The core asks with the receiver on and between attempts,
	 * and until then neither sends nor tunes.
	 */
	void (*detect_energy)(void *ctx, uint16_t ms);
};

/** A platform. Each operation gets the context that was given to hopseal_node_start(). */
struct hopseal_port {
	const struct hopseal_radio_table *radio;

	/** Microseconds on a clock that never wraps or goes back. It may start at any value. */
	uint64_t (*now)(void *ctx);
	/** Call hopseal_node_timer() at or soon after @p at, in place of any earlier request. */
	void (*timer_set)(void *ctx, uint64_t at);
	/** Fill @p out with bytes fit for keys. Returns 0 or a negative errno. */
	int (*entropy)(void *ctx, uint8_t *out, size_t len);

	/** Tune the radio, and have it filter and acknowledge frames for this address and PAN. */
	void (*radio_configure)(void *ctx, const struct hopseal_addr *addr, uint16_t pan_id,
				uint8_t channel);
	/**
	 * Turn the receiver on or off. It starts off. A frame that has begun to arrive is finished
	 * first, with its ACK: a sleeping router's window is shorter than a long frame.
	 */
	void (*radio_listen)(void *ctx, bool on);
	/**
	 * Make one attempt: a clear channel assessment, the frame (add the FCS), and the wait for
	 * its ACK if it asks for one. Then call hopseal_node_sent(), until when @p frame stays
	 * valid and no other is given. Works with the receiver off, and leaves it as last asked.
	 * Keep the crystal running until that call returns, since it may turn the receiver on for
	 * an answer.
	 */
	void (*radio_send)(void *ctx, const uint8_t *frame, size_t len, int8_t dbm);
	/** Set the power of ACKs. */
	void (*radio_ack_power)(void *ctx, int8_t dbm);
	/** Say whether ACKs to @p addr have the frame pending bit. By default none has. */
	void (*radio_pending)(void *ctx, const struct hopseal_addr *addr, bool pending);

	/**
	 * Call hopseal_curve_run() at low priority, then hopseal_node_curve_done(). The core leaves
	 * @p job alone until then, and starts no other.
	 */
	void (*curve_start)(void *ctx, struct hopseal_curve_job *job);

	/** Read a record. Returns its length, -ENOENT if there is none, or another errno. */
	int (*load)(void *ctx, enum hopseal_record record, uint8_t *out, size_t size);
	/**
	 * Replace a record so that a power cut leaves the old or the new. An empty record is as
	 * good as none. Returns 0 or errno.
	 */
	int (*save)(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len);

	/** The voltage of a harvester's capacitor, or a negative errno. NULL if there is none. */
	int (*store_millivolts)(void *ctx);

	/** Why the chip last restarted. NULL if the port cannot tell. */
	struct hopseal_reset (*last_reset)(void *ctx);

	struct hopseal_version version;

	/** NULL for a radio that keeps the channel and the threshold that it was configured with.
	 */
	const struct hopseal_radio_control *radio_control;
};

/** A frame with a good FCS arrived. @p len leaves the FCS out. */
void hopseal_node_received(struct hopseal_node *node, const uint8_t *frame, size_t len,
			   int8_t rssi_dbm);

/** Likewise for a frame that has waited in the port. It ended at @p at, on the port's clock. */
void hopseal_node_received_at(struct hopseal_node *node, const uint8_t *frame, size_t len,
			      int8_t rssi_dbm, uint64_t at);

/** What detect_energy found, or HOPSEAL_NOT_MEASURED. */
void hopseal_node_energy_detected(struct hopseal_node *node, int8_t dbm);

/** The attempt that radio_send began has ended. */
void hopseal_node_sent(struct hopseal_node *node, enum hopseal_tx_result result);

/** The time given to timer_set has come. An early or extra call is harmless. */
void hopseal_node_timer(struct hopseal_node *node);

/** The job given to curve_start has run. */
void hopseal_node_curve_done(struct hopseal_node *node);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_PORT_H_ */
