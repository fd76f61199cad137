/* SPDX-License-Identifier: Apache-2.0 */

/* Sets the radio up, and hands what arrives to the parts of the MAC. */

#include "mac/internal.h"

#include <errno.h>

/* What a port with no radio_control is taken to have: an nRF52840's channels and crystal. */
static const struct hopseal_radio_capabilities assumed = {
	.channels = 0xffffU << 11,
	.wake_us = 1400,
	.pending_slots = HOPSEAL_LINKS,
};

int hopseal_mac_init(struct hopseal_mac *mac, struct hopseal_env *env,
		     const struct hopseal_linksec *linksec, struct hopseal_meter *meter,
		     uint8_t channel)
{
	const struct hopseal_radio_control *control = env->port->radio_control;

	mac->env = env;
	mac->linksec = linksec;
	mac->meter = meter;
	mac->channel = channel;
	mac->radio = control != NULL ? control->capabilities(env->ctx) : assumed;
	if (!hopseal_mac_has_channel(mac, channel)) {
		return -ENOTSUP;
	}
	hopseal_meter_init(meter, env, mac->radio.wake_us);
	env->port->radio_configure(env->ctx, &env->addr, env->pan_id, channel);
	hopseal_noise_init(mac);
	hopseal_window_configure(mac);
	if (control != NULL) {
		hopseal_noise_apply(mac);
	}
	return 0;
}

int hopseal_mac_radio(const struct hopseal_mac *mac,
		      struct hopseal_radio_capabilities *capabilities)
{
	if (mac->env->port->radio_control == NULL) {
		return -ENOTSUP;
	}
	*capabilities = mac->radio;
	return 0;
}

int hopseal_mac_set_cca_threshold(struct hopseal_mac *mac, int8_t dbm)
{
	if (mac->env->port->radio_control == NULL) {
		return -ENOTSUP;
	}
	if (dbm < mac->radio.cca_min_dbm || dbm > mac->radio.cca_max_dbm) {
		return -ERANGE;
	}
	mac->noise.chosen_dbm = dbm;
	hopseal_noise_apply(mac);
	return 0;
}

void hopseal_mac_set_ack_power(struct hopseal_mac *mac, int8_t dbm)
{
	mac->ack_dbm = dbm;
	mac->env->port->radio_ack_power(mac->env->ctx, dbm);
}

void hopseal_mac_received(struct hopseal_mac *mac, const struct hopseal_frame *frame, bool for_keys)
{
	hopseal_meter_received(mac->meter, frame->ack_request, mac->ack_dbm, for_keys);
	if (frame->level != 0 && hopseal_frame_is_broadcast(frame)) {
		hopseal_strangers_broadcast_came(mac);
	}
}

void hopseal_mac_heard(struct hopseal_mac *mac, int link, const struct hopseal_frame *frame,
		       size_t len, uint64_t at)
{
	hopseal_sleepers_heard(mac, link, frame, at);
	hopseal_receiver_heard(mac);
	hopseal_window_heard(mac, link, frame, at - hopseal_air_us(len));
}

void hopseal_mac_heard_again(struct hopseal_mac *mac, int link)
{
	hopseal_window_heard_again(mac, link);
}
