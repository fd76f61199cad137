/* SPDX-License-Identifier: Apache-2.0 */

/* What each node tells the sink: a status, which also renews its routes down, and alarms. */

#include "node/internal.h"

#include "common/cbor.h"

#define STATUS_INTERVAL HOPSEAL_SECONDS(CONFIG_HOPSEAL_STATUS_INTERVAL_S)
/* After a move a status follows soon, but spread out, since a whole subtree sends one. */
#define STATUS_SOON     HOPSEAL_SECONDS(2)
#define STATUS_SPACING  HOPSEAL_SECONDS(20)
#define STATUS_MAX      (67 + 7 * HOPSEAL_REASON_COUNT)

#define ALARM_WINDOW HOPSEAL_SECONDS(60)

static void tell_sink(struct hopseal_node *node, const struct hopseal_writer *w)
{
	const struct hopseal_udp udp = {.source_port = HOPSEAL_UDP_CONTROL,
					.destination_port = HOPSEAL_UDP_CONTROL,
					.payload = w->data,
					.len = w->len};

	/* A full queue is counted, and the counters go in the next status. */
	(void)hopseal_transmit_udp(node, &hopseal_addr_sink, &udp);
}

static void put_version(struct hopseal_writer *w, const struct hopseal_version *version)
{
	hopseal_cbor_put_int(w, version->major);
	hopseal_cbor_put_int(w, version->minor);
	hopseal_cbor_put_int(w, version->revision);
	hopseal_cbor_put_int(w, version->build);
}

static void get_version(struct hopseal_reader *r, struct hopseal_version *version)
{
	version->major = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	version->minor = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	version->revision = (uint16_t)hopseal_cbor_get_uint(r, UINT16_MAX);
	version->build = hopseal_cbor_get_uint(r, UINT32_MAX);
}

static void send_status(struct hopseal_node *node, int parent)
{
	const struct hopseal_addr *addr = hopseal_linksec_peer(&node->linksec, parent);
	const uint32_t *counters = node->env.counters;
	struct hopseal_energy_report energy = {0};
	struct hopseal_neighbor_info link;
	uint8_t buffer[STATUS_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	size_t raised = 0;

	hopseal_txpower_describe(&node->txpower, parent, &link);
	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_STATUS);
	hopseal_cbor_put_bytes(&w, addr->bytes, sizeof(addr->bytes));
	hopseal_cbor_put_int(&w, hopseal_mesh_offer(&node->mesh)->depth);
	hopseal_cbor_put_int(&w, link.dbm);
	hopseal_cbor_put_int(&w, link.quality);
	hopseal_cbor_put_int(&w, hopseal_keymgmt_list_version(&node->keymgmt));
	(void)hopseal_meter_read(&node->meter, &energy);
	hopseal_cbor_put_int(&w, energy.mean_nanowatts);
	hopseal_cbor_put_int(&w, energy.lifetime_hours);
	for (size_t i = 0; i < HOPSEAL_REASON_COUNT; i++) {
		raised += counters[i] > 0;
	}
	hopseal_cbor_put_map(&w, raised);
	for (size_t i = 0; i < HOPSEAL_REASON_COUNT; i++) {
		if (counters[i] > 0) {
			hopseal_cbor_put_int(&w, (int64_t)i);
			hopseal_cbor_put_int(&w, counters[i]);
		}
	}
	hopseal_cbor_put_int(&w, node->reset.cause);
	hopseal_cbor_put_int(&w, node->reset.faults);
	hopseal_cbor_put_bool(&w, energy.lifetime_capped);
	put_version(&w, &node->env.port->version);
	hopseal_cbor_put_int(&w, hopseal_mac_noise(&node->mac));
	if (hopseal_prefix(&node->env) != NULL) {
		hopseal_cbor_put_bytes(&w, node->env.prefix, HOPSEAL_PREFIX_SIZE);
	}
	tell_sink(node, &w);
}

static void announce_alarm(struct hopseal_node *node, const struct hopseal_addr *from,
			   uint32_t mic_failures)
{
	const struct hopseal_event event = {
		.type = HOPSEAL_EVENT_ALARM, .peer = from, .mic_failures = mic_failures};

	node->env.emit(&node->env, &event, HOPSEAL_NO_LINK);
}

static void send_alarm(struct hopseal_node *node)
{
	uint32_t mic_failures = node->env.counters[HOPSEAL_REASON_BAD_MIC];
	uint8_t buffer[6];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	if (node->env.role == HOPSEAL_ROLE_SINK) {
		announce_alarm(node, &node->env.addr, mic_failures);
		return;
	}
	hopseal_cbor_put_int(&w, HOPSEAL_CONTROL_ALARM);
	hopseal_cbor_put_int(&w, mic_failures);
	tell_sink(node, &w);
}

void hopseal_reporter_mic_failed(struct hopseal_node *node)
{
	struct hopseal_reporter *reporter = &node->reporter;

	if (node->env.now >= reporter->window_end) {
		reporter->window_end = node->env.now + ALARM_WINDOW;
		reporter->mic_failures = 0;
	}
	reporter->alarm_owed |= ++reporter->mic_failures == CONFIG_HOPSEAL_ALARM_MIC_FAILURES;
}

static void turn(void *ctx)
{
	struct hopseal_node *node = ctx;
	struct hopseal_reporter *reporter = &node->reporter;
	struct hopseal_env *env = &node->env;
	int parent = hopseal_mesh_parent(&node->mesh);
	uint8_t place = hopseal_mesh_place(&node->mesh);

	if (reporter->alarm_owed && (parent != HOPSEAL_NO_LINK || env->role == HOPSEAL_ROLE_SINK)) {
		reporter->alarm_owed = false;
		send_alarm(node);
	}
	if (parent == HOPSEAL_NO_LINK) {
		return;
	}
	if (place != reporter->place || reporter->status_at == 0) {
		uint64_t soon = HOPSEAL_MAX(env->now, reporter->spaced_until) + STATUS_SOON +
				hopseal_random(env, 2 * STATUS_SOON);

		reporter->place = place;
		reporter->status_at =
			reporter->status_at == 0 ? soon : HOPSEAL_MIN(reporter->status_at, soon);
	}
	if (hopseal_due(env, reporter->status_at)) {
		reporter->status_at = hopseal_after_about(env, STATUS_INTERVAL * 2 / 3);
		reporter->spaced_until = env->now + STATUS_SPACING;
		send_status(node, parent);
	}
}

static void get_status(struct hopseal_reader *r, struct hopseal_status *status)
{
	hopseal_cbor_get_fixed(r, status->parent.bytes, sizeof(status->parent.bytes));
	status->depth = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
	status->dbm = (int8_t)hopseal_cbor_get_int(r, INT8_MIN, INT8_MAX);
	status->quality = (uint8_t)hopseal_cbor_get_uint(r, 100);
	status->revocation_version = hopseal_cbor_get_uint(r, UINT32_MAX);
	status->mean_nanowatts = hopseal_cbor_get_uint(r, UINT32_MAX);
	status->lifetime_hours = hopseal_cbor_get_uint(r, UINT32_MAX);
	for (size_t pairs = hopseal_cbor_get_map(r); pairs > 0; pairs--) {
		uint32_t reason = hopseal_cbor_get_uint(r, UINT8_MAX);
		uint32_t count = hopseal_cbor_get_uint(r, UINT32_MAX);

		/* A later release may have more reasons. */
		if (reason != HOPSEAL_REASON_NONE && reason < HOPSEAL_REASON_COUNT) {
			status->counters[reason] = count;
		}
	}
	status->first_release = r->left == 0;
	if (!status->first_release) {
		uint32_t cause = hopseal_cbor_get_uint(r, UINT8_MAX);

		status->reset.cause = cause < HOPSEAL_RESET_CAUSE_COUNT
					      ? (enum hopseal_reset_cause)cause
					      : HOPSEAL_RESET_UNKNOWN;
		status->reset.faults = (uint8_t)hopseal_cbor_get_uint(r, UINT8_MAX);
		status->lifetime_capped = hopseal_cbor_get_bool(r);
		get_version(r, &status->version);
	}
	status->noise_dbm = (int8_t)(r->left > 0 ? hopseal_cbor_get_int(r, INT8_MIN, INT8_MAX)
						 : HOPSEAL_NOT_MEASURED);
	if (r->left > 0) {
		hopseal_cbor_get_fixed(r, status->prefix, sizeof(status->prefix));
	}
}

static bool is_whole_and_for_sink(const struct hopseal_delivery *d)
{
	return !d->body.failed && hopseal_addr_equal(d->destination, &hopseal_addr_sink);
}

static enum hopseal_reason take_status(void *ctx, struct hopseal_delivery *d)
{
	struct hopseal_node *node = ctx;
	struct hopseal_status status = {0};
	const struct hopseal_event event = {
		.type = HOPSEAL_EVENT_STATUS, .peer = d->source, .status = &status};

	get_status(&d->body, &status);
	if (!is_whole_and_for_sink(d)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	node->env.emit(&node->env, &event, HOPSEAL_NO_LINK);
	return HOPSEAL_REASON_NONE;
}

static enum hopseal_reason take_alarm(void *ctx, struct hopseal_delivery *d)
{
	uint32_t mic_failures = hopseal_cbor_get_uint(&d->body, UINT32_MAX);

	if (!is_whole_and_for_sink(d)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	announce_alarm(ctx, d->source, mic_failures);
	return HOPSEAL_REASON_NONE;
}

static const struct hopseal_claim claims[] = {
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_ROUTED, HOPSEAL_CONTROL_STATUS, HOPSEAL_CONTROL_STATUS,
	 take_status},
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_ROUTED, HOPSEAL_CONTROL_ALARM, HOPSEAL_CONTROL_ALARM,
	 take_alarm},
#ifdef CONFIG_HOPSEAL_PREFIX
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_ROUTED, HOPSEAL_CONTROL_PREFIX, HOPSEAL_CONTROL_PREFIX,
	 hopseal_prefix_take_offer},
	{HOPSEAL_UDP_CONTROL, HOPSEAL_WAY_ROUTED, HOPSEAL_CONTROL_HOLDING, HOPSEAL_CONTROL_HOLDING,
	 hopseal_prefix_take_holding},
#endif
};

const struct hopseal_service hopseal_reporter_entry = {
	.claims = claims,
	.claim_count = HOPSEAL_COUNT(claims),
	.turn = turn,
};
