/* SPDX-License-Identifier: Apache-2.0 */

/* Gives the pages that we have checked to other nodes, a few frames at a time. */

#include "services/update/internal.h"

/* A sleeper stays awake only if the next part already waits when one goes. */
#define QUEUED_EACH  2
/* Readings and commands keep the rest of the queue. */
#define QUEUED_MAX   (CONFIG_HOPSEAL_QUEUE_FRAMES / 2)
/* A client that takes nothing for so long gives up its place. */
#define CLIENT_LIFE  HOPSEAL_SECONDS(10)
/* From one part to the next, which leaves the air free for three quarters of the time. */
#define PART_GAP     HOPSEAL_MS(20)
#define CROWD_FACTOR 3
#define PART_MIN     (HOPSEAL_PAGE_SIZE / HOPSEAL_PARTS_MAX)
#define DATAGRAM_MAX HOPSEAL_PAYLOAD_MAX

static int send_to(struct hopseal_update *update, const struct hopseal_update_client *client,
		   uint8_t kind, struct hopseal_span part)
{
	uint8_t buffer[DATAGRAM_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_put_u8(&w, kind);
	hopseal_put_be(&w, client->token, 2);
	hopseal_put(&w, part.data, part.len);
	return hopseal_service_send_last(update->node, &client->addr, HOPSEAL_UDP_UPDATE,
					 hopseal_written(&w));
}

static bool has_room(const struct hopseal_update *update, const struct hopseal_addr *to)
{
	const struct hopseal_mesh *mesh = &update->node->mesh;

	return hopseal_mesh_queued(mesh) < QUEUED_MAX &&
	       hopseal_mesh_queued_for(mesh, to) < QUEUED_EACH;
}

static void send_part(struct hopseal_update *update, struct hopseal_update_client *client)
{
	struct hopseal_span page = hopseal_pages_at(&update->pages, client->page);
	uint8_t part = 0;

	while ((client->parts >> part & 1) == 0) {
		part++;
	}
	client->parts &= client->parts - 1;
	client->until = update->node->env.now + CLIENT_LIFE;
	if (send_to(update, client, part, hopseal_part_of(page, client->part_size, part)) != 0) {
		client->parts = 0;
	}
}

static bool sleeps(const struct hopseal_update *update, const struct hopseal_addr *addr)
{
	const struct hopseal_mac *mac = &update->node->mac;
	int link = hopseal_linksec_find(&update->node->linksec, addr);

	return hopseal_mac_peer_sleep(mac, link) != 0 || hopseal_window_peer_ms(mac, link) != 0;
}

void hopseal_serve_turn(void *ctx)
{
	struct hopseal_update *update = ctx;
	struct hopseal_env *env = &update->node->env;
	struct hopseal_update_client *next = NULL;

	for (size_t i = 0; i < HOPSEAL_UPDATE_CLIENTS; i++) {
		struct hopseal_update_client *client = &update->clients[i];

		if (env->now >= client->until || client->page >= update->pages.have) {
			client->parts = 0;
		}
		while (client->parts != 0 && has_room(update, &client->addr) &&
		       sleeps(update, &client->addr)) {
			send_part(update, client);
		}
		if (client->parts != 0 && has_room(update, &client->addr) &&
		    (next == NULL || client->until < next->until)) {
			next = client;
		}
	}
	if (next != NULL && hopseal_due(env, update->part_at)) {
		send_part(update, next);
		update->part_at = hopseal_after_about(
			env,
			PART_GAP * 2 / 3 *
				(hopseal_mac_is_crowded(&update->node->mac) ? CROWD_FACTOR : 1));
	}
}

/* A node has one place at most. */
static struct hopseal_update_client *place_for(struct hopseal_update *update,
					       const struct hopseal_addr *addr)
{
	struct hopseal_update_client *found = NULL;

	for (size_t i = 0; i < HOPSEAL_UPDATE_CLIENTS; i++) {
		struct hopseal_update_client *client = &update->clients[i];

		if (hopseal_addr_equal(&client->addr, addr)) {
			return client;
		}
		if (client->parts == 0 || update->node->env.now >= client->until) {
			found = client;
		}
	}
	return found;
}

static bool is_neighbor(const struct hopseal_update *update, const struct hopseal_delivery *d)
{
	return d->link != HOPSEAL_NO_LINK &&
	       hopseal_addr_equal(hopseal_linksec_peer(&update->node->linksec, d->link), d->source);
}

static void refuse(struct hopseal_update *update, const struct hopseal_update_client *client,
		   uint8_t kind)
{
	if (has_room(update, &client->addr)) {
		(void)send_to(update, client, kind, hopseal_span_of(NULL, 0));
	}
}

enum hopseal_reason hopseal_serve_take(struct hopseal_update *update, struct hopseal_delivery *d)
{
	const struct hopseal_pages *pages = &update->pages;
	struct hopseal_update_client wish = {.addr = *d->source,
					     .until = update->node->env.now + CLIENT_LIFE};
	struct hopseal_update_client *place = place_for(update, d->source);
	struct hopseal_span id;
	bool ours;

	wish.token = (uint16_t)hopseal_get_be(&d->body, 2);
	id = hopseal_take(&d->body, HOPSEAL_IMAGE_ID);
	wish.page = (uint16_t)hopseal_get_be(&d->body, 2);
	wish.part_size = hopseal_get_u8(&d->body);
	wish.parts = hopseal_get_be(&d->body, 4);
	if (d->body.failed || wish.part_size < PART_MIN ||
	    wish.part_size > DATAGRAM_MAX - HOPSEAL_PART_HEADER ||
	    !hopseal_addr_equal(d->destination, &update->node->env.addr)) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	ours = wish.page < pages->count && memcmp(id.data, pages->root, id.len) == 0;
	if (!ours ||
	    (wish.page >= pages->have && !pages->scanning && !hopseal_fetch_is_on(update))) {
		refuse(update, &wish, HOPSEAL_PAGE_NONE);
	} else if (wish.page >= pages->have || place == NULL ||
		   !hopseal_gate_allows_radio(&update->node->env, HOPSEAL_PAGE_RADIO_US)) {
		refuse(update, &wish, HOPSEAL_PAGE_LATER);
	} else {
		wish.parts &=
			hopseal_parts_of(hopseal_pages_at(pages, wish.page).len, wish.part_size);
		wish.parts = hopseal_first_parts(wish.parts, is_neighbor(update, d)
								     ? HOPSEAL_PARTS_MAX
								     : HOPSEAL_PARTS_ROUTED);
		*place = wish;
	}
	return HOPSEAL_REASON_NONE;
}
