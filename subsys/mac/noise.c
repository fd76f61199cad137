/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The noise floor of our channel, and the clear channel threshold that follows it.
 *
 * Frames and Wi-Fi come and go, and a sender should wait for them. So the floor is the least of
 * several samples, and rises only if most of them agree.
 */

#include "mac/internal.h"

#define SAMPLES        8
#define SAMPLE_SPACING HOPSEAL_MS(8)
#define STEADY_DB      2

/* IEEE 802.15.4 allows 10 dB above the sensitivity that it requires, which is -85 dBm. */
#define THRESHOLD_MAX_DBM (-75)
#define HEADROOM_DB       5

#define SURVEY_FIRST   HOPSEAL_SECONDS(1)
#define SURVEY_EVERY   HOPSEAL_SECONDS(400)
#define SURVEY_SPACING HOPSEAL_SECONDS(30)

void hopseal_noise_init(struct hopseal_mac *mac)
{
	int8_t dbm = HOPSEAL_MAX(CONFIG_HOPSEAL_CCA_THRESHOLD_DBM, mac->radio.cca_min_dbm);

	mac->noise = (struct hopseal_noise){
		.sample_at =
			mac->radio.detects_energy ? mac->env->now + SURVEY_FIRST : HOPSEAL_NEVER,
		.floor_dbm = HOPSEAL_NOT_MEASURED,
		.chosen_dbm = HOPSEAL_MIN(dbm, mac->radio.cca_max_dbm),
	};
}

void hopseal_noise_apply(const struct hopseal_mac *mac)
{
	int8_t dbm = mac->noise.chosen_dbm;

	if (hopseal_mac_is_noisy(mac)) {
		int8_t most = HOPSEAL_MIN(THRESHOLD_MAX_DBM, mac->radio.cca_max_dbm);

		dbm = (int8_t)HOPSEAL_MAX(dbm,
					  HOPSEAL_MIN(mac->noise.floor_dbm + HEADROOM_DB, most));
	}
	mac->env->port->radio_control->cca_threshold(mac->env->ctx, dbm);
}

void hopseal_noise_suspect(struct hopseal_mac *mac)
{
	struct hopseal_noise *noise = &mac->noise;

	if (mac->radio.detects_energy) {
		uint64_t soon = HOPSEAL_MAX(mac->env->now, noise->surveyed_at + SURVEY_SPACING);

		noise->sample_at = HOPSEAL_MIN(noise->sample_at, soon);
	}
}

#ifdef CONFIG_HOPSEAL_ORDERS

#define SLEEPER_VISITS_EVERY 8

/* With a gateway to tell, one other channel is sampled after our own, while the radio is on. */
static void plan_visit(struct hopseal_mac *mac)
{
	struct hopseal_noise *noise = &mac->noise;

	if (hopseal_prefix(mac->env) == NULL ||
	    (hopseal_mac_sleeps(mac) && ++noise->unvisited % SLEEPER_VISITS_EVERY != 0)) {
		return;
	}
	noise->visited =
		(uint8_t)(HOPSEAL_FIRST_CHANNEL +
			  (noise->visited != 0 ? noise->visited + 1U - HOPSEAL_FIRST_CHANNEL
					       : hopseal_random(mac->env, HOPSEAL_CHANNELS)) %
				  HOPSEAL_CHANNELS);
	if (hopseal_mac_has_channel(mac, noise->visited)) {
		noise->visit = noise->visited;
		noise->sample_at = mac->env->now;
	}
}

void hopseal_survey_sampled(struct hopseal_mac *mac, int8_t dbm)
{
	int8_t *usual = &mac->noise.survey[mac->noise.visit - HOPSEAL_FIRST_CHANNEL];

	if (dbm < 0) {
		*usual = (int8_t)(*usual == 0 ? dbm : (*usual + dbm) / 2);
	}
	mac->noise.visit = 0;
	mac->noise.sample_at = hopseal_after_about(mac->env, SURVEY_EVERY);
}

#else

#define plan_visit(mac) ((void)(mac))

#endif /* CONFIG_HOPSEAL_ORDERS */

void hopseal_noise_sampled(struct hopseal_mac *mac, int8_t dbm)
{
	struct hopseal_noise *noise = &mac->noise;
	uint64_t spacing;
	bool ends;

	if (noise->samples++ == 0 || dbm < noise->least_dbm - STEADY_DB) {
		noise->least_dbm = dbm;
		noise->steady = 0;
	}
	noise->least_dbm = HOPSEAL_MIN(noise->least_dbm, dbm);
	noise->steady += dbm <= noise->least_dbm + STEADY_DB;
	/* Nothing can be quieter than the least that the radio tells apart. */
	ends = noise->samples == SAMPLES || dbm <= mac->radio.cca_min_dbm ||
	       dbm == HOPSEAL_NOT_MEASURED;
	/* A call to sleeping routers is as steady as noise, so a survey outlasts it. */
	spacing = SAMPLE_SPACING + HOPSEAL_MS(hopseal_window_longest_ms(mac)) / 2;
	noise->sample_at = hopseal_after_about(mac->env, ends ? SURVEY_EVERY : spacing);
	if (!ends) {
		return;
	}
	noise->samples = 0;
	noise->surveyed_at = mac->env->now;
	plan_visit(mac);
	if (noise->steady > SAMPLES / 2 || noise->least_dbm <= mac->radio.cca_min_dbm ||
	    (hopseal_mac_is_noisy(mac) && noise->least_dbm < noise->floor_dbm)) {
		noise->floor_dbm = noise->least_dbm;
		hopseal_noise_apply(mac);
	}
}
