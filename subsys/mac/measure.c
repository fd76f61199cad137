/* SPDX-License-Identifier: Apache-2.0 */

/* Energy detection. It takes the radio to another channel between two frames, and brings it back.
 */

#include "mac/internal.h"

#include <errno.h>

/* Long enough to meet a burst of Wi-Fi. */
#define SURVEY_MS 2

bool hopseal_mac_tune(struct hopseal_mac *mac, uint8_t channel)
{
	const struct hopseal_radio_control *control = mac->env->port->radio_control;

	if (channel != mac->channel && control != NULL && hopseal_mac_has_channel(mac, channel) &&
	    mac->sending == NULL && !mac->measurement.running && !mac->noise.running) {
		mac->channel = channel;
		control->tune(mac->env->ctx, channel);
	}
	return channel == mac->channel;
}

int hopseal_mac_measure(struct hopseal_mac *mac, uint8_t channel, uint16_t ms,
			hopseal_measured_t done, void *user)
{
	if (!mac->radio.detects_energy) {
		return -ENOTSUP;
	}
	if (!hopseal_mac_has_channel(mac, channel) || done == NULL || ms == 0 ||
	    ms > HOPSEAL_MEASURE_MAX_MS) {
		return -EINVAL;
	}
	if (mac->measurement.done != NULL) {
		return -EBUSY;
	}
	mac->measurement = (struct hopseal_measurement){
		.done = done, .user = user, .ms = ms, .channel = channel};
	return 0;
}

void hopseal_measure_begin(struct hopseal_mac *mac)
{
	const struct hopseal_radio_control *control = mac->env->port->radio_control;

	if (mac->measurement.running || mac->noise.running) {
		return;
	}
	if (mac->measurement.done == NULL) {
		mac->noise.running = true;
		if (hopseal_survey_visit(mac) != 0) {
			control->tune(mac->env->ctx, hopseal_survey_visit(mac));
		}
		control->detect_energy(mac->env->ctx,
				       hopseal_survey_visit(mac) != 0 ? SURVEY_MS : 1);
	} else {
		mac->measurement.running = true;
		control->tune(mac->env->ctx, mac->measurement.channel);
		control->detect_energy(mac->env->ctx, mac->measurement.ms);
	}
}

void hopseal_mac_measured(struct hopseal_mac *mac, int8_t dbm)
{
	const struct hopseal_measurement ended = mac->measurement;

	if (mac->noise.running) {
		mac->noise.running = false;
		mac->noise.wanted = false;
		if (hopseal_survey_visit(mac) != 0) {
			mac->env->port->radio_control->tune(mac->env->ctx, mac->channel);
			hopseal_survey_sampled(mac, dbm);
		} else {
			hopseal_noise_sampled(mac, dbm);
		}
	}
	if (!ended.running) {
		return;
	}
	mac->measurement = (struct hopseal_measurement){0};
	mac->env->port->radio_control->tune(mac->env->ctx, mac->channel);
	if (dbm == HOPSEAL_NOT_MEASURED) {
		hopseal_count(mac->env, HOPSEAL_REASON_RADIO_FAILED);
	}
	ended.done(ended.user, ended.channel, dbm);
}
