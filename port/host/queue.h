/* SPDX-License-Identifier: Apache-2.0 */

/* Virtual time: a binary heap of timers. Those due together fire in the order they were set. */

#ifndef HOST_QUEUE_H_
#define HOST_QUEUE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_timer {
	void (*fire)(struct host_timer *timer);
	uint64_t at;
	uint64_t order;
	/* One more than its place in the heap, or 0 if it is not set. */
	size_t place;
};

/* Starts zeroed. */
struct host_queue {
	uint64_t now;
	uint64_t orders;
	struct host_timer **heap;
	size_t count;
	size_t capacity;
};

/* Sets or moves a timer. A time in the past means now. */
void host_queue_set(struct host_queue *queue, struct host_timer *timer, uint64_t at);

void host_queue_cancel(struct host_queue *queue, struct host_timer *timer);

/* Fires the first timer if it is due before `until`; if not, moves there and returns false. */
bool host_queue_step(struct host_queue *queue, uint64_t until);

#endif /* HOST_QUEUE_H_ */
