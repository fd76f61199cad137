/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of subsys/mac call in one another. */

#ifndef HOPSEAL_MAC_INTERNAL_H_
#define HOPSEAL_MAC_INTERNAL_H_

#include "mac/mac.h"

/* How long a sleeper listens for its frame. Its parent starts one only in the first half. */
#define HOPSEAL_SLEEPER_WAIT HOPSEAL_MS(40)

static inline bool hopseal_mac_has_channel(const struct hopseal_mac *mac, uint8_t channel)
{
	return channel < 32 && (mac->radio.channels >> channel & 1U) != 0;
}

/* noise.c */

void hopseal_noise_init(struct hopseal_mac *mac);
/* Gives the radio the threshold for the noise that was last found. */
void hopseal_noise_apply(const struct hopseal_mac *mac);
/* The channel stays busy, so the noise may have risen. */
void hopseal_noise_suspect(struct hopseal_mac *mac);
void hopseal_noise_sampled(struct hopseal_mac *mac, int8_t dbm);

/* measure.c */

static inline bool hopseal_measure_is_wanted(const struct hopseal_mac *mac)
{
	return mac->measurement.done != NULL || mac->noise.wanted;
}

/* The receiver is on, and nothing else needs it. */
void hopseal_measure_begin(struct hopseal_mac *mac);

/* sleepers.c */

void hopseal_sleepers_heard(struct hopseal_mac *mac, int link, const struct hopseal_frame *frame,
			    uint64_t at);
/* A frame has gone to the link, after which a sleeper stops listening. */
void hopseal_sleepers_served(struct hopseal_mac *mac, int link);

/* receiver.c */

/* Whether a sleeping leaf is listening for a frame, which sending would make it miss. */
bool hopseal_receiver_is_waiting(const struct hopseal_mac *mac);
void hopseal_receiver_delivered(struct hopseal_mac *mac, const struct hopseal_transmission *tx,
				enum hopseal_tx_result result);
void hopseal_receiver_heard(struct hopseal_mac *mac);

#endif /* HOPSEAL_MAC_INTERNAL_H_ */
