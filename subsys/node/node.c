/* SPDX-License-Identifier: Apache-2.0 */

/* Starts a node, wires its subsystems together, and runs them after each call into it. */

#include "node/internal.h"

#include <errno.h>

static struct hopseal_node *node_of(struct hopseal_env *env)
{
	_Static_assert(offsetof(struct hopseal_node, env) == 0, "env must come first");
	return (struct hopseal_node *)env;
}

/* Every event passes here on its way up: through the layers above its source, to the application.
 */
static void emit(struct hopseal_env *env, const struct hopseal_event *raised, int link)
{
	struct hopseal_node *node = node_of(env);
	struct hopseal_event event = *raised;

	if (event.peer == NULL && link != HOPSEAL_NO_LINK) {
		event.peer = hopseal_linksec_peer(&node->linksec, link);
	}
	if (event.type == HOPSEAL_EVENT_LINK_DOWN) {
		hopseal_transmit_link_closed(node, link);
		hopseal_txpower_link_down(&node->txpower, link);
	}
	HOPSEAL_EACH_SERVICE(node, entry)
	{
		if (entry->service->event != NULL) {
			entry->service->event(entry->ctx, &event, link);
		}
	}
	if (node->callbacks.event != NULL) {
		node->callbacks.event(env->ctx, &event);
	}
	if (event.type == HOPSEAL_EVENT_LINK_UP) {
		hopseal_txpower_link_up(&node->txpower, link, event.peer);
	}
}

bool hopseal_node_enter(struct hopseal_node *node)
{
	if (node->running && node->depth++ == 0) {
		node->env.now = node->env.port->now(node->env.ctx);
	}
	return node->running;
}

/* Sets the receiver and the timer for what comes next. */
static void rest(struct hopseal_node *node)
{
	struct hopseal_env *env = &node->env;
	uint64_t at;

	hopseal_mac_service(&node->mac, hopseal_mac_sleeps(&node->mac) &&
						hopseal_keymgmt_awaits_peer(&node->keymgmt));
	at = HOPSEAL_MIN(env->wake_at, hopseal_mac_switch_at(&node->mac));
	if (at != node->timer_at) {
		node->timer_at = at;
		env->port->timer_set(env->ctx, at);
	}
	node->depth = 0;
}

void hopseal_node_leave(struct hopseal_node *node)
{
	struct hopseal_env *env = &node->env;

	if (node->depth > 1) {
		/* A callback changed something, perhaps after its subsystem's turn. */
		(void)hopseal_after(env, 0);
		node->depth--;
		return;
	}
	if (!node->unchanged || env->now >= env->wake_at) {
		env->wake_at = HOPSEAL_NEVER;
		hopseal_services_turn(node);
	}
	node->unchanged = false;
	hopseal_transmit_service(node);
	rest(node);
}

static int seed(struct hopseal_node *node)
{
	uint8_t random[8] = {0};
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(random, sizeof(random)));

	if (!hopseal_entropy(&node->env, random, sizeof(random))) {
		return -EIO;
	}
	node->boot_id = hopseal_get_le(&r, 4);
	node->env.jitter_state = hopseal_get_le(&r, 4) | 1U;
	node->sequence = (uint8_t)hopseal_random(&node->env, 1U << 8);
	return 0;
}

static int load(struct hopseal_node *node)
{
	struct hopseal_identity identity;
	int err = hopseal_settings_load(node, &identity);

	if (err == 0) {
		err = seed(node);
	}
	if (err == 0) {
		err = hopseal_keymgmt_init(&node->keymgmt, &node->env, &node->linksec, &node->mac,
					   &node->jobs, &identity);
	}
	hopseal_wipe(&identity, sizeof(identity));
	return err;
}

int hopseal_node_start(struct hopseal_node *node, const struct hopseal_port *port,
		       const struct hopseal_callbacks *callbacks, void *ctx)
{
	struct hopseal_env *env = &node->env;
	int err;

	hopseal_wipe(node, sizeof(*node));
	env->port = port;
	env->ctx = ctx;
	env->emit = emit;
	env->now = port->now(ctx);
	env->started_at = env->now;
	node->jobs.env = env;
	if (port->last_reset != NULL) {
		node->reset = port->last_reset(ctx);
	}
	if (callbacks != NULL) {
		node->callbacks = *callbacks;
	}
	err = load(node);
	if (err == 0) {
		hopseal_linksec_init(&node->linksec, env);
		err = hopseal_mac_init(&node->mac, env, &node->linksec, &node->meter,
				       hopseal_keymgmt_channel(&node->keymgmt));
	}
	if (err != 0) {
		hopseal_wipe(&node->keymgmt, sizeof(node->keymgmt));
		return err;
	}
	hopseal_txpower_init(&node->txpower, env, &node->mac);
	hopseal_mesh_init(&node->mesh, env, &node->linksec, &node->mac, &node->keymgmt,
			  &node->txpower);
	node->running = true;
	/* Keys come first, so that a confirmation precedes the data under its key. */
	(void)hopseal_service_add(node, &hopseal_keymgmt_entry, node);
	(void)hopseal_service_add(node, &hopseal_mesh_entry, node);
	(void)hopseal_service_add(node, &hopseal_reporter_entry, node);

	hopseal_txpower_service(&node->txpower);
	hopseal_mac_service(&node->mac, false);
	/* No callback is made before this call returns. */
	node->timer_at = env->now;
	port->timer_set(ctx, env->now);
	return 0;
}

void hopseal_node_timer(struct hopseal_node *node)
{
	if (!hopseal_node_enter(node)) {
		return;
	}
	/* The port's timer is spent, so it is set again even for the same time. */
	node->timer_at = HOPSEAL_NEVER;
	/* Nearly all of a sleeping router's calls only open or close its window. */
	if (node->depth == 1 && node->env.now < node->env.wake_at &&
	    node->env.now >= hopseal_mac_switch_at(&node->mac)) {
		rest(node);
	} else {
		hopseal_node_leave(node);
	}
}

void hopseal_node_curve_done(struct hopseal_node *node)
{
	if (!hopseal_node_enter(node)) {
		/* The node was reset while the port had the job. */
		hopseal_wipe(&node->jobs.job, sizeof(node->jobs.job));
		return;
	}
	if (!hopseal_jobs_is_free(&node->jobs)) {
		bool for_keys = node->jobs.owner->for_keys;

		hopseal_meter_curve(&node->meter, hopseal_jobs_finish(&node->jobs), for_keys);
	}
	hopseal_node_leave(node);
}
