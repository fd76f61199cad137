/* SPDX-License-Identifier: Apache-2.0 */

/* Joins the service to the node and the device, and sorts what the gateway sends. */

#include "services/values/internal.h"

static enum hopseal_reason take(void *ctx, struct hopseal_delivery *d)
{
	struct hopseal_values *values = ctx;
	size_t len = d->body.left;

	if (d->link != HOPSEAL_NO_LINK &&
	    !hopseal_keymgmt_may_be_sink(&values->node->keymgmt, d->source)) {
		return HOPSEAL_REASON_ROLE;
	}
	if (len > sizeof(values->inbox)) {
		return HOPSEAL_REASON_TOO_BIG;
	}
	if (values->inbox_len != 0) {
		return HOPSEAL_REASON_PORT_OVERRUN;
	}
	hopseal_get(&d->body, values->inbox, len);
	values->inbox_len = (uint16_t)len;
	hopseal_values_wake(values);
	return len == 0 ? HOPSEAL_REASON_MESSAGE_MALFORMED : HOPSEAL_REASON_NONE;
}

static enum hopseal_reason sort(struct hopseal_values *values, struct hopseal_writer *plaintext,
				uint64_t now)
{
	struct hopseal_coap message;
	struct hopseal_span option;
	bool sealed;

	if (!hopseal_coap_parse(hopseal_span_of(values->inbox, values->inbox_len), &message)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	sealed = hopseal_coap_find(&message, HOPSEAL_COAP_OSCORE, &option) > 0;
	if (sealed && values->session.up) {
		return hopseal_coap_is_request(&message)
			       ? hopseal_orders_take(values, &message, plaintext)
			       : hopseal_reports_take(values, &message, plaintext);
	}
	if (!sealed && !hopseal_coap_is_request(&message)) {
		return hopseal_sealed_take(values, &message);
	}
	hopseal_sealed_hint(values, now);
	return sealed ? HOPSEAL_REASON_SEAL_BROKEN : HOPSEAL_REASON_NONE;
}

static void read_inbox(struct hopseal_values *values, uint64_t now)
{
	uint8_t buffer[HOPSEAL_SEALED_MAX];
	struct hopseal_writer plaintext = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_node_count(values->node, sort(values, &plaintext, now));
	hopseal_wipe(buffer, plaintext.len);
	values->inbox_len = 0;
}

static uint64_t poll(void *state, uint64_t now)
{
	struct hopseal_values *values = state;
	const struct hopseal_reporting *reporting = &values->reporting;
	uint64_t dues[3];

	/* A new poll interval is the one piece of news that nothing announces. */
	if (now < values->due &&
	    (!reporting->greeted ||
	     HOPSEAL_MS(reporting->told_poll_ms) == hopseal_mac_own_sleep(&values->node->mac))) {
		return values->due;
	}
	values->due = HOPSEAL_NEVER;
	if (values->inbox_len != 0) {
		read_inbox(values, now);
	}
	dues[0] = hopseal_manage_poll(values, now);
	dues[1] = hopseal_sealed_poll(values, now);
	dues[2] = hopseal_reports_poll(values, now);
	for (size_t i = 0; i < HOPSEAL_COUNT(dues); i++) {
		values->due = HOPSEAL_MIN(values->due, dues[i]);
	}
	return values->due;
}

static void event(void *state, const struct hopseal_event *event)
{
	struct hopseal_values *values = state;

	if (event->type == HOPSEAL_EVENT_CHARTER) {
		hopseal_sealed_check_charter(values, event->charter.version);
		hopseal_values_wake(values);
	}
	if (hopseal_prefix(&values->node->env) == NULL) {
		return;
	}
	if (event->type == HOPSEAL_EVENT_REVOCATION) {
		hopseal_sealed_check_revocation(values);
	} else if (event->type == HOPSEAL_EVENT_PARENT) {
		hopseal_reports_doubt(values, hopseal_values_now(values));
	} else if (event->type != HOPSEAL_EVENT_PREFIX) {
		return;
	}
	hopseal_values_wake(values);
}

static void start(void *state, struct hopseal_device *device, const struct hopseal_node_info *self)
{
	static const struct hopseal_claim claim = {
		.port = HOPSEAL_UDP_VALUES, .ways = HOPSEAL_WAY_ROUTED, .take = take};
	static const struct hopseal_service service = {
		.claims = &claim, .claim_count = 1, .start_job = hopseal_sealed_start_job};
	struct hopseal_values *values = state;

	values->device = device;
	values->node = device->node;
	values->message_id = (uint16_t)self->boot_id;
	values->session.charter = self->charter.version;
	hopseal_manage_init(values);
	hopseal_census_init(values);
	/* It fails only for a node that has not started. */
	(void)hopseal_service_add(values->node, &service, values);
}

bool hopseal_values_connected(struct hopseal_device *device)
{
	bool connected;

	(void)hopseal_device_lock(device);
	connected = device->services.values.session.up &&
		    hopseal_reports_are_answered(&device->services.values);
	hopseal_device_unlock(device);
	return connected;
}

bool hopseal_values_keep_up(const struct hopseal_values *values)
{
	return hopseal_values_have_reached(values) && hopseal_reports_are_answered(values) &&
	       !values->reporting.has_backlog;
}

void hopseal_values_flush(struct hopseal_values *values)
{
	if (!hopseal_values_are_stored(values) && values->reporting.tries == 0) {
		hopseal_reports_doubt(values, hopseal_values_now(values));
		hopseal_values_wake(values);
	}
}

static const struct hopseal_command command = {
	{"values", NULL}, NULL, "Print each value and its latest sample", hopseal_table_command};

const struct hopseal_component hopseal_values_component = {
	.start = start,
	.poll = poll,
	.event = event,
	.commands = &command,
	.command_count = 1,
};
