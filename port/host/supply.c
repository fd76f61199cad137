/* SPDX-License-Identifier: Apache-2.0 */

#include "supply.h"

#include <errno.h>
#include <math.h>

#include "alloc.h"
#include "network.h"
#include "node/node.h"

#define DAY_US         (UINT64_C(86400) * 1000000)
#define SUPPLY_VOLTS   (CONFIG_HOPSEAL_SUPPLY_MV / 1e3)
#define BROWNOUT_VOLTS (CONFIG_HOPSEAL_BROWNOUT_MV / 1e3)

static bool is_fitted(const struct host_node *node)
{
	return node->supply.harvester.farads > 0;
}

static double joules_at(const struct host_supply *supply, double volts)
{
	return supply->harvester.farads * volts * volts / 2;
}

static double send_microamps(int8_t dbm)
{
	const struct hopseal_radio_table *table = &hopseal_radio_nrf52840;
	size_t level = table->count - 1U;

	while (level > 0 && table->levels[level].dbm > dbm) {
		level--;
	}
	return table->levels[level].microamps;
}

static double load_microamps(const struct host_node *node)
{
	const struct host_radio *radio = &node->radio;
	double microamps = node->curve_timer.place != 0 ? CONFIG_HOPSEAL_CPU_UA : 0;

	if (!node->powered) {
		return 0;
	}
	if (radio->state == HOST_RADIO_SENDING) {
		microamps += send_microamps(radio->outgoing.dbm);
	} else if (radio->state == HOST_RADIO_SENDING_ACK) {
		microamps += send_microamps(radio->ack_dbm);
	} else if (host_radio_is_on(radio)) {
		microamps += CONFIG_HOPSEAL_LISTEN_UA;
	}
	return fmax(microamps, CONFIG_HOPSEAL_SLEEP_NA / 1e3);
}

static void settle(struct host_node *node)
{
	struct host_supply *supply = &node->supply;
	uint64_t now = host_network_now(node->network);
	double seconds = (double)(now - supply->since) / 1e6;

	supply->totals.powered_us += supply->microamps > 0 ? now - supply->since : 0;
	supply->totals.microcoulombs += supply->microamps * seconds;
	supply->since = now;
	if (is_fitted(node)) {
		supply->joules = fmax(0, fmin(supply->joules + supply->net_watts * seconds,
					      joules_at(supply, supply->harvester.full_volts)));
	}
}

/* Pays for work that takes no virtual time. */
static void spend(struct host_supply *supply, double microcoulombs)
{
	supply->totals.microcoulombs += microcoulombs;
	supply->joules -= microcoulombs / 1e6 * SUPPLY_VOLTS;
}

struct host_totals host_supply_totals(struct host_node *node)
{
	struct host_radio_time radio = host_radio_time(&node->radio);

	settle(node);
	node->supply.totals.radio_us = radio.listen_us + radio.transmit_us;
	return node->supply.totals;
}

static bool is_empty(const struct host_supply *supply)
{
	return supply->joules <= joules_at(supply, BROWNOUT_VOLTS);
}

static bool has_recovered(const struct host_supply *supply)
{
	return supply->joules >= joules_at(supply, supply->harvester.restart_volts);
}

/* Microseconds until the node browns out or boots at the present rate, which may be infinite. */
static double until_change(const struct host_node *node)
{
	const struct host_supply *supply = &node->supply;
	double volts = node->powered ? BROWNOUT_VOLTS : supply->harvester.restart_volts;

	if (node->powered ? is_empty(supply) : supply->waiting && has_recovered(supply)) {
		return 0;
	}
	if (node->powered ? supply->net_watts >= 0 : !supply->waiting || supply->net_watts <= 0) {
		return INFINITY;
	}
	return floor((joules_at(supply, volts) - supply->joules) / supply->net_watts * 1e6) + 1;
}

void host_supply_update(struct host_node *node)
{
	struct host_supply *supply = &node->supply;
	struct hopseal_node_info info;
	uint64_t phase;
	uint64_t until_turn;
	bool lit;

	settle(node);
	supply->microamps = load_microamps(node);
	spend(supply,
	      (double)(node->radio.wakeups - supply->wakeups) * CONFIG_HOPSEAL_WAKE_NC / 1e3);
	supply->wakeups = node->radio.wakeups;
	if (!is_fitted(node)) {
		return;
	}
	phase = supply->since % DAY_US;
	lit = phase < supply->harvester.daylight_us;
	until_turn = (lit ? supply->harvester.daylight_us : DAY_US) - phase;
	supply->net_watts =
		(lit ? supply->harvester.panel_watts : 0) - supply->microamps / 1e6 * SUPPLY_VOLTS;
	supply->signed_queued = supply->signed_queued && node->powered &&
				hopseal_node_info(host_node_core(node), &info) == 0 &&
				info.queued > 0 && info.has_parent;
	host_queue_set(&node->network->medium.queue, &supply->timer,
		       supply->since + (uint64_t)fmin((double)until_turn, until_change(node)));
}

/* A signature lasts from the start of its arithmetic until the parent has taken it. */
static const char *brownout_line(const struct host_node *node)
{
	const struct hopseal_keymgmt *km = &host_node_core(node)->keymgmt;

	for (size_t i = 0; i < HOPSEAL_SESSIONS; i++) {
		if (km->sessions[i].step != HOPSEAL_STEP_FREE &&
		    km->sessions[i].step != HOPSEAL_STEP_DONE) {
			return "{\"event\":\"brownout\",\"during\":\"handshake\"}";
		}
	}
	if ((km->jobs->owner != NULL && !km->jobs->owner->for_keys) || node->supply.signed_queued) {
		return "{\"event\":\"brownout\",\"during\":\"signature\"}";
	}
	return "{\"event\":\"brownout\",\"during\":null}";
}

static void change_due(struct host_timer *timer)
{
	struct host_node *node = HOST_CONTAINER(timer, struct host_node, supply.timer);
	const struct host_observer *observer = &node->network->observer;
	struct host_supply *supply = &node->supply;

	host_supply_update(node);
	if (node->powered && is_empty(supply)) {
		if (observer->line != NULL) {
			observer->line(observer->ctx, node, brownout_line(node));
		}
		host_node_power_off(node);
		supply->waiting = true;
	} else if (supply->waiting && has_recovered(supply)) {
		host_node_power_on(node);
	}
	host_supply_update(node);
}

bool host_supply_fit(struct host_node *node, const struct host_harvester *harvester)
{
	struct host_supply *supply = &node->supply;

	if (harvester->farads <= 0 || harvester->restart_volts <= BROWNOUT_VOLTS ||
	    harvester->full_volts < harvester->restart_volts || harvester->panel_watts < 0 ||
	    harvester->daylight_us > DAY_US) {
		return false;
	}
	settle(node);
	supply->harvester = *harvester;
	supply->joules = joules_at(supply, harvester->full_volts);
	supply->timer.fire = change_due;
	host_supply_update(node);
	return true;
}

int host_supply_millivolts(struct host_node *node)
{
	if (!is_fitted(node) || node->supply.unreadable) {
		return -EIO;
	}
	settle(node);
	return (int)(1e3 * sqrt(2 * node->supply.joules / node->supply.harvester.farads));
}

void host_supply_work(struct host_node *node, uint64_t us)
{
	settle(node);
	spend(&node->supply, (double)us / 1e6 * CONFIG_HOPSEAL_CPU_UA);
	host_supply_update(node);
}

void host_supply_frame(struct host_node *node)
{
	host_supply_work(node, CONFIG_HOPSEAL_FRAME_CPU_US);
}

bool host_supply_switch_on(struct host_node *node)
{
	if (!is_fitted(node)) {
		return true;
	}
	settle(node);
	node->supply.waiting = !has_recovered(&node->supply);
	host_supply_update(node);
	return !node->supply.waiting;
}
