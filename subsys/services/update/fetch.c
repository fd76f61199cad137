/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Fetches one page at a time: from the parent, or else from a node further up, or else from the
 * gateway. None of them is trusted, since a page counts only if its hash holds.
 */

#include "services/update/internal.h"

#define REQUEST_SIZE 14

/* Compressed headers with both addresses under the prefix. */
#define GATEWAY_HEADERS 10U

/* For an answer, and so many wake intervals more among sleeping routers. */
#define PATIENCE           HOPSEAL_MS(1500)
#define PATIENCE_WINDOWS   8
#define PATIENCE_DOUBLINGS 5
/* A source that has never answered is passed over after so many requests. */
#define SILENCES_MAX       3
/* One that has is passed over after so long with no page. */
#define STALL              HOPSEAL_SECONDS(1200)
/* The parent may have the image by then. */
#define PAGES_FROM_AFAR    16

/* After being told to come back later. A sleeping leaf waits four times as long. */
#define LATER           HOPSEAL_MS(500)
#define LATER_DOUBLINGS 5
/* After a bad page, a failed write or a turn of all sources in vain. */
#define REST            HOPSEAL_SECONDS(2)
#define REST_DOUBLINGS  10
/* The gap between pages doubles at each sign of a crowd, and otherwise shrinks by a quarter. */
#define GAP_STEP_MS     250U
#define GAP_MAX_MS      4000U
/* A page's frames go in one burst, which drowns the windows near it. So it takes so many of them.
 */
#define GAP_WINDOWS     80U
#define GATE_RETRY      HOPSEAL_SECONDS(30)

static void wait_about(struct hopseal_update *update, uint64_t wait)
{
	update->fetch.due = hopseal_update_now(update) + wait +
			    wait / 256 * hopseal_random(&update->node->env, 256);
}

static void rest(struct hopseal_update *update)
{
	struct hopseal_update_fetch *f = &update->fetch;

	wait_about(update, REST << f->failures);
	f->failures += f->failures < REST_DOUBLINGS;
}

static void turn_to(struct hopseal_update *update, enum hopseal_update_source source)
{
	struct hopseal_update_fetch *f = &update->fetch;

	f->source = source;
	f->begun = false;
	f->silences = 0;
	f->waits = 0;
	f->pages_from_afar = 0;
	f->progress_at = hopseal_update_now(update);
	f->due = 0;
}

static void pass_over(struct hopseal_update *update)
{
	if (update->fetch.source != HOPSEAL_FROM_GATEWAY) {
		turn_to(update, update->fetch.source + 1);
	} else {
		turn_to(update, HOPSEAL_FROM_PARENT);
		rest(update);
	}
}

void hopseal_fetch_restart(struct hopseal_update *update)
{
	update->fetch.failures = 0;
	turn_to(update, HOPSEAL_FROM_PARENT);
}

bool hopseal_fetch_is_on(const struct hopseal_update *update)
{
	enum hopseal_update_task task = update->offer.task;

	/* On trial, the spare slot holds the image that we may go back to. */
	return (task == HOPSEAL_UPDATE_INSTALL || task == HOPSEAL_UPDATE_CARRY) &&
	       !hopseal_update_is_on_trial(update) && hopseal_pages_are_wanted(&update->pages);
}

static const struct hopseal_addr nobody;

/* Pages from further up crowd every link on their way, so they are the last resort. */
static bool trusts_in_parent(const struct hopseal_update_fetch *f)
{
	return f->source == HOPSEAL_FROM_PARENT && hopseal_addr_equal(&f->above, &nobody);
}

static bool may_ask(const struct hopseal_update_fetch *f, const struct hopseal_addr *addr)
{
	for (size_t i = 0; i < HOPSEAL_UPDATE_LIARS; i++) {
		if (hopseal_addr_equal(addr, &f->liars[i])) {
			return false;
		}
	}
	return !hopseal_addr_equal(addr, &nobody) && !hopseal_addr_equal(addr, &hopseal_addr_sink);
}

/* Settles on a source, from the one that we have come to, and gives its address. */
static struct hopseal_addr choose(struct hopseal_update *update)
{
	struct hopseal_update_fetch *f = &update->fetch;
	struct hopseal_node_info self = {0};

	(void)hopseal_node_info(update->node, &self);
	if (f->source == HOPSEAL_FROM_PARENT && !may_ask(f, &self.parent)) {
		f->source = HOPSEAL_FROM_ABOVE;
	}
	if (f->source == HOPSEAL_FROM_ABOVE && !may_ask(f, &f->above)) {
		f->source = HOPSEAL_FROM_GATEWAY;
	}
	if (f->source == HOPSEAL_FROM_GATEWAY) {
		return hopseal_addr_sink;
	}
	return f->source == HOPSEAL_FROM_PARENT ? self.parent : f->above;
}

/* Each part fits one frame. A sink's come over a wire. */
static uint8_t part_size(const struct hopseal_update *update)
{
	const struct hopseal_node *node = update->node;
	size_t headers = update->fetch.source == HOPSEAL_FROM_GATEWAY ? GATEWAY_HEADERS
								      : HOPSEAL_UDP_OVERHEAD;

	if (node->env.role == HOPSEAL_ROLE_SINK) {
		return UINT8_MAX;
	}
	return (uint8_t)(hopseal_piece_room(&node->mesh, &node->env.addr) - headers -
			 HOPSEAL_PART_HEADER);
}

static bool begin_page(struct hopseal_update *update, const struct hopseal_addr *source)
{
	struct hopseal_update_fetch *f = &update->fetch;

	f->asked = *source;
	f->part_size = part_size(update);
	f->missing = hopseal_parts_of(hopseal_pages_at(&update->pages, update->pages.have).len,
				      f->part_size);
	f->begun = hopseal_entropy(&update->node->env, (uint8_t *)&f->token, sizeof(f->token));
	return f->begun;
}

static void await_answer(struct hopseal_update *update)
{
	uint64_t windows = HOPSEAL_MS(hopseal_window_longest_ms(&update->node->mac));

	wait_about(update, (PATIENCE + PATIENCE_WINDOWS * windows)
				   << HOPSEAL_MIN(update->fetch.silences, PATIENCE_DOUBLINGS));
	hopseal_service_expect(update->node, true);
}

static void request(struct hopseal_update *update)
{
	struct hopseal_update_fetch *f = &update->fetch;
	const struct hopseal_addr source = choose(update);
	uint8_t buffer[REQUEST_SIZE];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	const struct hopseal_udp udp = {HOPSEAL_UDP_UPDATE, HOPSEAL_UDP_UPDATE, buffer,
					sizeof(buffer)};

	if (!(f->begun && hopseal_addr_equal(&source, &f->asked)) && !begin_page(update, &source)) {
		rest(update);
		return;
	}
	f->requested = f->source == HOPSEAL_FROM_PARENT
			       ? f->missing
			       : hopseal_first_parts(f->missing, HOPSEAL_PARTS_ROUTED);
	hopseal_put_u8(&w, HOPSEAL_PAGE_GET);
	hopseal_put_be(&w, f->token, 2);
	hopseal_put(&w, update->pages.root, HOPSEAL_IMAGE_ID);
	hopseal_put_be(&w, update->pages.have, 2);
	hopseal_put_u8(&w, f->part_size);
	hopseal_put_be(&w, f->requested, 4);
	await_answer(update);
	f->laboured |= f->silences > 0;
	f->silences += f->silences < UINT8_MAX;
	/* One that finds no room goes again like one that was lost. */
	if (f->source == HOPSEAL_FROM_GATEWAY) {
		(void)hopseal_ipv6_send_to_gateway(update->node, HOPSEAL_UDP_UPDATE,
						   hopseal_written(&w));
	} else {
		(void)hopseal_node_send_udp(update->node, &source, &udp);
	}
}

/* Whoever made the page, our parent has passed it on, so another way is worth trying too. */
static void blame(struct hopseal_update *update)
{
	struct hopseal_update_fetch *f = &update->fetch;

	hopseal_node_count(update->node, HOPSEAL_REASON_PAGE_INVALID);
	f->liars[f->next_liar++ % HOPSEAL_UPDATE_LIARS] = f->asked;
	hopseal_service_distrust_parent(update->node, true);
	rest(update);
}

static uint64_t least_gap(const struct hopseal_update *update)
{
	const struct hopseal_mac *mac = &update->node->mac;
	uint16_t parent_ms = hopseal_window_peer_ms(mac, hopseal_mesh_parent(&update->node->mesh));

	return GAP_WINDOWS *
	       HOPSEAL_MS(HOPSEAL_MIN(HOPSEAL_MAX(hopseal_window_own_ms(mac), parent_ms),
				      HOPSEAL_WAKE_MIN_MS)) *
	       2 / 3;
}

static void finish_page(struct hopseal_update *update, uint64_t now)
{
	struct hopseal_update_fetch *f = &update->fetch;
	int err = hopseal_pages_add(&update->pages, f->page);

	f->begun = false;
	if (err == -EBADMSG) {
		blame(update);
		return;
	}
	if (err != 0) {
		hopseal_node_count(update->node, HOPSEAL_REASON_STORAGE_FAILED);
		rest(update);
		return;
	}
	f->pages_from[f->source]++;
	hopseal_update_note_busy(update);
	f->failures = 0;
	f->waits = 0;
	f->progress_at = now;
	if (f->source == HOPSEAL_FROM_PARENT) {
		hopseal_service_distrust_parent(update->node, false);
	} else if (++f->pages_from_afar == PAGES_FROM_AFAR) {
		turn_to(update, HOPSEAL_FROM_PARENT);
	}
	if (update->node->env.role != HOPSEAL_ROLE_SINK &&
	    (f->laboured || hopseal_mesh_is_crowded(&update->node->mesh))) {
		f->gap_ms = (uint16_t)HOPSEAL_MIN(2 * f->gap_ms + GAP_STEP_MS, GAP_MAX_MS);
	} else {
		f->gap_ms -= (f->gap_ms + 3) / 4;
	}
	f->laboured = false;
	wait_about(update, least_gap(update) + HOPSEAL_MS(f->gap_ms) * 2 / 3);
}

static bool has_given_up(const struct hopseal_update_fetch *f, uint64_t now)
{
	bool speaks = trusts_in_parent(f) || (f->source == HOPSEAL_FROM_PARENT && f->parent_speaks);

	return now >= f->progress_at + STALL ||
	       (f->silences >= SILENCES_MAX && !speaks && f->source != HOPSEAL_FROM_GATEWAY);
}

uint64_t hopseal_fetch_poll(struct hopseal_update *update, uint64_t now)
{
	struct hopseal_update_fetch *f = &update->fetch;
	const struct hopseal_node *node = update->node;

	if (hopseal_fetch_is_on(update) && f->begun && f->missing == 0) {
		finish_page(update, now);
	}
	if (!hopseal_fetch_is_on(update) || (node->env.role != HOPSEAL_ROLE_SINK &&
					     hopseal_mesh_parent(&node->mesh) == HOPSEAL_NO_LINK)) {
		return HOPSEAL_NEVER;
	}
	if (f->place != hopseal_mesh_place(&node->mesh)) {
		f->place = hopseal_mesh_place(&node->mesh);
		f->parent_speaks = false;
		turn_to(update, HOPSEAL_FROM_PARENT);
	}
	if (now >= f->due && has_given_up(f, now)) {
		pass_over(update);
	}
	if (now < f->due) {
		return f->due;
	}
	if (hopseal_gate_allows_radio(&node->env, HOPSEAL_PAGE_RADIO_US)) {
		request(update);
	} else {
		f->due = now + GATE_RETRY;
		f->progress_at = now;
	}
	return f->due;
}

static enum hopseal_reason take_part(struct hopseal_update *update, uint8_t part,
				     struct hopseal_reader *r)
{
	struct hopseal_update_fetch *f = &update->fetch;
	size_t len = hopseal_pages_at(&update->pages, update->pages.have).len;
	uint32_t bit = UINT32_C(1) << part;

	if ((f->missing & bit) == 0) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	if (r->left != hopseal_part_of(hopseal_span_of(f->page, len), f->part_size, part).len) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	hopseal_get(r, &f->page[(size_t)part * f->part_size], r->left);
	f->missing &= ~bit;
	f->silences = 0;
	/* Parts come in order, so after the last one any other is lost. */
	if (f->missing == 0 || f->requested >> part == 1) {
		f->due = 0;
		hopseal_device_wake(update->device);
	} else {
		await_answer(update);
	}
	return HOPSEAL_REASON_NONE;
}

static bool comes_from_source(const struct hopseal_update *update, const struct hopseal_delivery *d)
{
	if (update->fetch.source != HOPSEAL_FROM_GATEWAY) {
		return hopseal_addr_equal(d->source, &update->fetch.asked);
	}
	return d->link == HOPSEAL_NO_LINK ||
	       hopseal_keymgmt_may_be_sink(&update->node->keymgmt, d->source);
}

enum hopseal_reason hopseal_fetch_take(struct hopseal_update *update, uint8_t kind,
				       struct hopseal_delivery *d)
{
	struct hopseal_update_fetch *f = &update->fetch;
	uint32_t token = hopseal_get_be(&d->body, 2);

	if (d->body.failed || (kind >= HOPSEAL_PARTS_MAX && kind != HOPSEAL_PAGE_LATER &&
			       kind != HOPSEAL_PAGE_NONE)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (!hopseal_fetch_is_on(update) || !f->begun || f->missing == 0 || token != f->token ||
	    !comes_from_source(update, d)) {
		return HOPSEAL_REASON_DUPLICATE;
	}
	f->parent_speaks |= f->source == HOPSEAL_FROM_PARENT;
	if (kind < HOPSEAL_PARTS_MAX) {
		return take_part(update, kind, &d->body);
	}
	if (kind == HOPSEAL_PAGE_NONE && !trusts_in_parent(f)) {
		pass_over(update);
	} else {
		wait_about(update,
			   least_gap(update) +
				   (hopseal_mac_own_sleep(&update->node->mac) != 0 ? 4 : 1) *
					   (LATER << f->waits));
		f->waits += f->waits < LATER_DOUBLINGS;
		f->silences = 0;
	}
	hopseal_service_expect(update->node, false);
	hopseal_device_wake(update->device);
	return HOPSEAL_REASON_NONE;
}
