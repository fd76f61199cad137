/* SPDX-License-Identifier: Apache-2.0 */

/* Joins the service to the node, the device and the session with the gateway. */

#include "services/update/internal.h"

/* Between two steps of a scan, in which the network has the processor. */
#define SCAN_GAP HOPSEAL_MS(10)

static enum hopseal_reason take(void *ctx, struct hopseal_delivery *d)
{
	uint8_t kind = hopseal_get_u8(&d->body);

	return kind == HOPSEAL_PAGE_GET ? hopseal_serve_take(ctx, d)
					: hopseal_fetch_take(ctx, kind, d);
}

static void put_state(const struct hopseal_update *update, struct hopseal_encoder *out)
{
	hopseal_encode_text(out, "state", hopseal_offer_state(update));
	hopseal_encode_uint(out, "pages", update->pages.have);
	hopseal_encode_uint(out, "of", update->pages.count);
	hopseal_encode_open(out, "from");
	hopseal_encode_uint(out, "parent", update->fetch.pages_from[HOPSEAL_FROM_PARENT]);
	hopseal_encode_uint(out, "above", update->fetch.pages_from[HOPSEAL_FROM_ABOVE]);
	hopseal_encode_uint(out, "gateway", update->fetch.pages_from[HOPSEAL_FROM_GATEWAY]);
	hopseal_encode_close(out);
}

static void print_change(struct hopseal_update *update)
{
	const char *state = hopseal_offer_state(update);

	if (strcmp(state, update->printed) != 0) {
		update->printed = state;
		put_state(update, hopseal_print_begin(update->device, "update"));
		hopseal_print_end(update->device);
	}
}

static uint64_t poll(void *state, uint64_t now)
{
	struct hopseal_update *update = state;
	uint64_t fetch_at;
	uint64_t install_at;

	if (update->slots == NULL) {
		return HOPSEAL_NEVER;
	}
	hopseal_pages_scan(&update->pages);
	fetch_at = hopseal_fetch_poll(update, now);
	install_at = hopseal_install_poll(update, now);
	print_change(update);
	if (update->pages.scanning) {
		fetch_at = now + SCAN_GAP;
	}
	return HOPSEAL_MIN(fetch_at, install_at);
}

static void event(void *state, const struct hopseal_event *event)
{
	struct hopseal_update *update = state;

	if (event->type == HOPSEAL_EVENT_PARENT && hopseal_fetch_is_on(update)) {
		hopseal_device_wake(update->device);
	}
}

static void start(void *state, struct hopseal_device *device, const struct hopseal_node_info *self)
{
	static const struct hopseal_claim claim = {
		.port = HOPSEAL_UDP_UPDATE, .ways = HOPSEAL_WAY_ROUTED, .take = take};
	static const struct hopseal_service service = {.claims = &claim,
						       .claim_count = 1,
						       .turn = hopseal_serve_turn,
						       .start_job = hopseal_install_start_job};
	const struct hopseal_slots *slots =
		device->ops->slots != NULL ? device->ops->slots(device->ctx) : NULL;
	struct hopseal_update *update = state;
	bool confirmed = slots == NULL || slots->is_confirmed(slots->ctx);

	update->device = device;
	update->node = device->node;
	if (slots == NULL || !device->running ||
	    hopseal_image_parse(hopseal_span_of(slots->running, slots->size), &update->running) !=
		    HOPSEAL_IMAGE_GOOD ||
	    hopseal_service_add(update->node, &service, update) != 0) {
		/* An image that cannot start has failed its trial. */
		if (!confirmed) {
			device->ops->reboot(device->ctx);
		} else if (slots != NULL && !device->running) {
			hopseal_offer_forget(update);
		}
		return;
	}
	update->slots = slots;
	update->printed = "idle";
	update->restart_at = HOPSEAL_NEVER;
	update->trial_ends_at = confirmed ? HOPSEAL_NEVER
					  : hopseal_update_now(update) +
						    HOPSEAL_SECONDS(CONFIG_HOPSEAL_UPDATE_TRIAL_S);
	update->resource = (struct hopseal_resource){
		.path = 'u', .answer = hopseal_offer_answer, .ctx = update};
	hopseal_values_serve(&device->services.values, &update->resource);
	hopseal_offer_load(update);
	if (!confirmed) {
		hopseal_update_note_busy(update);
	}
}

static int update_command(struct hopseal_request *request)
{
	const struct hopseal_update *update = request->state;

	if (update->slots == NULL) {
		return -ENOTSUP;
	}
	hopseal_encode_begin(request->out, "firmware");
	put_state(update, request->out);
	hopseal_encode_end(request->out);
	return 0;
}

static const struct hopseal_command command = {
	{"update", NULL}, NULL, "Print how far an update has come", update_command};

const struct hopseal_component hopseal_update_component = {
	.start = start,
	.poll = poll,
	.event = event,
	.commands = &command,
	.command_count = 1,
};
