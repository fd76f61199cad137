/* SPDX-License-Identifier: Apache-2.0 */

#include "medium.h"

#include <stdlib.h>

#include "alloc.h"

struct host_injection {
	struct host_timer timer;
	struct host_medium *medium;
	struct host_injection *next;
	struct host_injection **link;
	struct host_antenna from;
	struct host_frame frame;
};

static struct host_radio **bucket(struct host_medium *medium, const struct hopseal_addr *addr)
{
	uint64_t number;

	memcpy(&number, addr->bytes, sizeof(number));
	return &medium->by_address[host_mix(number) % HOST_ADDRESS_BUCKETS];
}

static void offer_to_listener(struct host_radio *radio, struct host_transmission *tx)
{
	if (radio->state == HOST_RADIO_LISTENING &&
	    (tx->header.pan_id == radio->pan_id || tx->header.pan_id == 0xffff)) {
		host_radio_offer(radio, tx);
	}
}

static void offer(struct host_medium *medium, struct host_transmission *tx)
{
	const struct hopseal_addr *to = &tx->header.destination;

	for (struct host_radio *radio = medium->waiting; radio != NULL;
	     radio = radio->next_waiting) {
		host_radio_offer(radio, tx);
	}
	if (tx->header.audience == HOST_FOR_ALL) {
		for (size_t i = 0; i < medium->radio_count; i++) {
			offer_to_listener(medium->radios[i], tx);
		}
	} else if (tx->header.audience == HOST_FOR_ONE) {
		for (struct host_radio *radio = *bucket(medium, to); radio != NULL;
		     radio = radio->next_in_bucket) {
			if (hopseal_addr_equal(&radio->addr, to)) {
				offer_to_listener(radio, tx);
			}
		}
	}
}

static struct host_transmission *transmit(struct host_medium *medium, struct host_radio *sender,
					  const struct host_antenna *from, struct host_frame frame)
{
	struct host_fate fate = {0};
	struct host_transmission *tx;

	medium->ops->transmit(medium->ctx, sender, &frame, &fate);
	if (frame.len > sizeof(frame.data)) {
		frame.len = sizeof(frame.data);
	}
	tx = host_air_add(&medium->air, medium->queue.now, from, &frame);
	tx->lost = fate.lost;
	if (fate.copy_after_us > 0) {
		host_medium_inject(medium, tx->start + fate.copy_after_us, from, &frame);
	}
	offer(medium, tx);
	return tx;
}

struct host_transmission *host_medium_transmit(struct host_radio *sender,
					       const struct host_frame *frame)
{
	return transmit(sender->medium, sender, &sender->antenna, *frame);
}

static void injection_due(struct host_timer *timer)
{
	struct host_injection *injection = HOST_CONTAINER(timer, struct host_injection, timer);

	*injection->link = injection->next;
	if (injection->next != NULL) {
		injection->next->link = injection->link;
	}
	(void)transmit(injection->medium, NULL, &injection->from, injection->frame);
	free(injection);
}

void host_medium_inject(struct host_medium *medium, uint64_t at, const struct host_antenna *from,
			const struct host_frame *frame)
{
	struct host_injection *injection = host_alloc(sizeof(*injection));

	*injection = (struct host_injection){
		.timer.fire = injection_due,
		.medium = medium,
		.next = medium->injections,
		.link = &medium->injections,
		.from = *from,
		.frame = *frame,
	};
	if (injection->next != NULL) {
		injection->next->link = &injection->next;
	}
	medium->injections = injection;
	host_queue_set(&medium->queue, &injection->timer, at);
}

void host_medium_readdress(struct host_radio *radio, const struct hopseal_addr *addr)
{
	struct host_radio **link = bucket(radio->medium, &radio->addr);

	while (*link != NULL && *link != radio) {
		link = &(*link)->next_in_bucket;
	}
	if (*link != NULL) {
		*link = radio->next_in_bucket;
	}

	radio->addr = *addr;
	link = bucket(radio->medium, addr);
	radio->next_in_bucket = *link;
	*link = radio;
}

void host_medium_wait(struct host_radio *radio, bool waiting)
{
	struct host_radio **link = &radio->medium->waiting;

	if (waiting) {
		radio->next_waiting = *link;
		*link = radio;
		return;
	}
	while (*link != radio) {
		link = &(*link)->next_waiting;
	}
	*link = radio->next_waiting;
}

void host_medium_free(struct host_medium *medium)
{
	while (medium->injections != NULL) {
		struct host_injection *injection = medium->injections;

		medium->injections = injection->next;
		free(injection);
	}
	host_air_free(&medium->air);
	free(medium->radios);
	free(medium->queue.heap);
}
