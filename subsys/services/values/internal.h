/* SPDX-License-Identifier: Apache-2.0 */

/* What the files of the values' service call in one another. All need the node locked. */

#ifndef HOPSEAL_SERVICES_VALUES_INTERNAL_H_
#define HOPSEAL_SERVICES_VALUES_INTERNAL_H_

#include <errno.h>

#include "device/device.h"
#include "node/node.h"
#include "services/values/senml.h"

static inline uint64_t hopseal_values_now(const struct hopseal_values *values)
{
	return values->node->env.port->now(values->node->env.ctx);
}

static inline uint32_t hopseal_values_ticks(const struct hopseal_values *values, uint64_t at)
{
	return (uint32_t)((at - values->node->env.started_at) / HOPSEAL_TICK_US);
}

/* Has the service polled soon. */
static inline void hopseal_values_wake(struct hopseal_values *values)
{
	values->due = 0;
	hopseal_device_wake(values->device);
}

/* A time that is from once to one and a half times the wait away. */
static inline uint64_t hopseal_values_after(struct hopseal_values *values, uint64_t now,
					    uint64_t wait)
{
	return now + wait + wait / 512 * hopseal_random(&values->node->env, 256);
}

static inline int hopseal_values_send(struct hopseal_values *values, const struct hopseal_writer *w)
{
	return w->failed ? -EMSGSIZE
			 : hopseal_ipv6_send_to_gateway(values->node, HOPSEAL_UDP_VALUES,
							hopseal_written(w));
}

/* Whether there is a way to the sink. An event tells when one returns. */
static inline bool hopseal_values_has_way(const struct hopseal_values *values)
{
	return values->node->env.role == HOPSEAL_ROLE_SINK ||
	       hopseal_mesh_parent(&values->node->mesh) != HOPSEAL_NO_LINK;
}

/* What sleeping routers may add to the way to the gateway and back. */
static inline uint64_t hopseal_values_lag(const struct hopseal_values *values)
{
	const struct hopseal_node *node = values->node;
	uint64_t hop = 4 * HOPSEAL_MS(hopseal_window_longest_ms(&node->mac));

	return hop * HOPSEAL_MIN(hopseal_mesh_offer(&node->mesh)->depth, HOPSEAL_DEPTH_MAX);
}

/* table.c */

/* Keeps a sample unless it is within the value's `change`. Returns 0 or -EALREADY. */
int hopseal_table_keep(struct hopseal_values *values, size_t index, int32_t sample, bool always);
void hopseal_table_count_dropped(struct hopseal_values *values);
int hopseal_table_command(struct hopseal_request *request);

/* session.c. Each poll here and below returns when it next has work. */

uint64_t hopseal_sealed_poll(struct hopseal_values *values, uint64_t now);
void hopseal_sealed_start_job(void *ctx, struct hopseal_jobs *jobs);
/* Takes a response that is not sealed. */
enum hopseal_reason hopseal_sealed_take(struct hopseal_values *values,
					const struct hopseal_coap *response);
/* Something that proves nothing says that the gateway has no keys for us. This removes none. */
void hopseal_sealed_hint(struct hopseal_values *values, uint64_t now);
void hopseal_sealed_check_revocation(struct hopseal_values *values);
/* A gateway counts only under the present authority, so a new one ends the session. */
void hopseal_sealed_check_charter(struct hopseal_values *values, uint32_t version);

/* reports.c */

void hopseal_reports_restart(struct hopseal_values *values);
uint64_t hopseal_reports_poll(struct hopseal_values *values, uint64_t now);
enum hopseal_reason hopseal_reports_take(struct hopseal_values *values,
					 struct hopseal_coap *response,
					 struct hopseal_writer *plaintext);
/* The way may have been broken, or is mended: find out soon what has arrived. */
void hopseal_reports_doubt(struct hopseal_values *values, uint64_t now);
bool hopseal_reports_are_answered(const struct hopseal_values *values);

/* orders.c */

enum hopseal_reason hopseal_orders_take(struct hopseal_values *values, struct hopseal_coap *request,
					struct hopseal_writer *plaintext);

/* manage.c */

void hopseal_manage_init(struct hopseal_values *values);
void hopseal_manage_begin(struct hopseal_values *values, struct hopseal_span line);
/* Writes as much of the answer as fits. */
void hopseal_manage_put_page(struct hopseal_values *values, struct hopseal_writer *w);
uint64_t hopseal_manage_poll(struct hopseal_values *values, uint64_t now);

/* census.c */

#ifdef CONFIG_HOPSEAL_ORDERS
void hopseal_census_init(struct hopseal_values *values);
#else
#define hopseal_census_init(values) ((void)(values))
#endif

/* What to count for an error of OSCORE's. */
static inline enum hopseal_reason hopseal_values_refusal(int err)
{
	return err == -EBADMSG ? HOPSEAL_REASON_MESSAGE_MALFORMED : HOPSEAL_REASON_SEAL_BROKEN;
}

#endif /* HOPSEAL_SERVICES_VALUES_INTERNAL_H_ */
