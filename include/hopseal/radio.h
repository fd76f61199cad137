/* SPDX-License-Identifier: Apache-2.0 */

/**
 * @file
 * @brief What an application can ask of the radio. The node goes on driving it.
 */

#ifndef HOPSEAL_RADIO_H_
#define HOPSEAL_RADIO_H_

#include <hopseal/port.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The longest measurement. The node is deaf meanwhile, and its neighbours' retries outlast it. */
#define HOPSEAL_MEASURE_MAX_MS 32

/** Called like the node's other callbacks. @p dbm may be HOPSEAL_NOT_MEASURED. */
typedef void (*hopseal_measured_t)(void *user, uint8_t channel, int8_t dbm);

/** @return 0, -ENETDOWN, or -ENOTSUP if the port does not say. */
int hopseal_node_radio(const struct hopseal_node *node,
		       struct hopseal_radio_capabilities *capabilities);

/**
 * @brief Set the level above which the channel is busy, until the next start.
 *
 * Steady noise raises it, though not past -75 dBm.
 *
 * @return 0, -ENETDOWN, -ENOTSUP, or -ERANGE past the radio's range.
 */
int hopseal_node_set_cca_threshold(struct hopseal_node *node, int8_t dbm);

/**
 * @brief Find the strongest signal on any channel, once the frames in progress have gone.
 *
 * @retval -EINVAL The radio has no such channel, @p done is NULL, or @p ms is not from 1 to
 *                 HOPSEAL_MEASURE_MAX_MS.
 * @retval -EBUSY Another measurement has not ended.
 * @retval -ENOTSUP The radio cannot.
 * @retval -ENETDOWN The node is not running.
 */
int hopseal_node_measure(struct hopseal_node *node, uint8_t channel, uint16_t ms,
			 hopseal_measured_t done, void *user);

#ifdef __cplusplus
}
#endif

#endif /* HOPSEAL_RADIO_H_ */
