/* SPDX-License-Identifier: Apache-2.0 */

#include "queue.h"

#include "alloc.h"

static bool before(const struct host_timer *a, const struct host_timer *b)
{
	return a->at != b->at ? a->at < b->at : a->order < b->order;
}

static void put(struct host_queue *queue, size_t at, struct host_timer *timer)
{
	queue->heap[at] = timer;
	timer->place = at + 1;
}

/* Moves the hole at `at` up or down to where the timer belongs. */
static void settle(struct host_queue *queue, size_t at, struct host_timer *timer)
{
	while (at > 0 && before(timer, queue->heap[(at - 1) / 2])) {
		put(queue, at, queue->heap[(at - 1) / 2]);
		at = (at - 1) / 2;
	}
	for (size_t child = 2 * at + 1; child < queue->count; child = 2 * at + 1) {
		if (child + 1 < queue->count &&
		    before(queue->heap[child + 1], queue->heap[child])) {
			child++;
		}
		if (!before(queue->heap[child], timer)) {
			break;
		}
		put(queue, at, queue->heap[child]);
		at = child;
	}
	put(queue, at, timer);
}

void host_queue_set(struct host_queue *queue, struct host_timer *timer, uint64_t at)
{
	timer->at = at > queue->now ? at : queue->now;
	timer->order = queue->orders++;
	if (timer->place == 0) {
		if (queue->count == queue->capacity) {
			queue->heap = host_grow(queue->heap, queue->capacity++, sizeof(void *));
		}
		timer->place = ++queue->count;
	}
	settle(queue, timer->place - 1, timer);
}

void host_queue_cancel(struct host_queue *queue, struct host_timer *timer)
{
	struct host_timer *last;

	if (timer->place == 0) {
		return;
	}
	last = queue->heap[--queue->count];
	if (last != timer) {
		settle(queue, timer->place - 1, last);
	}
	timer->place = 0;
}

bool host_queue_step(struct host_queue *queue, uint64_t until)
{
	struct host_timer *timer;

	if (queue->count == 0 || queue->heap[0]->at >= until) {
		queue->now = until > queue->now ? until : queue->now;
		return false;
	}
	timer = queue->heap[0];
	host_queue_cancel(queue, timer);
	queue->now = timer->at;
	timer->fire(timer);
	return true;
}
