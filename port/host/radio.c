/* SPDX-License-Identifier: Apache-2.0 */

#include "radio.h"

#include <math.h>
#include <stdlib.h>

#include "alloc.h"
#include "medium.h"

#define CRYSTAL_US    1400
#define RAMP_UP_US    40
#define CCA_US        128
#define CCA_TO_TX_US  20
#define TURNAROUND_US 192
#define SAMPLE_US     1000

/* The lowest level that the chip's energy detector tells apart. */
#define ENERGY_ZERO_DBM (-92)

/* Nordic's driver waits 210 us more than an ACK takes on the air. */
#define ACK_WAIT_US (210 + 352)

static uint64_t now(const struct host_radio *radio)
{
	return radio->medium->queue.now;
}

static bool sending(const struct host_radio *radio)
{
	return radio->state == HOST_RADIO_SENDING || radio->state == HOST_RADIO_SENDING_ACK;
}

bool host_radio_is_on(const struct host_radio *radio)
{
	return radio->state != HOST_RADIO_ASLEEP && radio->state != HOST_RADIO_WAKING;
}

struct host_radio_time host_radio_time(const struct host_radio *radio)
{
	struct host_radio_time time = radio->time;

	if (sending(radio)) {
		time.transmit_us += now(radio) - radio->state_since;
	} else if (host_radio_is_on(radio)) {
		time.listen_us += now(radio) - radio->state_since;
	}
	return time;
}

static void enter(struct host_radio *radio, enum host_radio_state state, uint64_t until)
{
	if (radio->state == HOST_RADIO_AWAITING_ACK || state == HOST_RADIO_AWAITING_ACK) {
		host_medium_wait(radio, state == HOST_RADIO_AWAITING_ACK);
	}
	radio->time = host_radio_time(radio);
	radio->state = state;
	radio->state_since = now(radio);
	if (until == HOPSEAL_NEVER) {
		host_queue_cancel(&radio->medium->queue, &radio->step);
	} else {
		host_queue_set(&radio->medium->queue, &radio->step, until);
	}
	if (radio->medium->ops->changed != NULL) {
		radio->medium->ops->changed(radio);
	}
}

static void ramp_up(struct host_radio *radio, enum host_radio_state state, uint64_t until)
{
	radio->current = NULL;
	radio->ready_at = now(radio) + RAMP_UP_US;
	enter(radio, state, until);
}

static void rest(struct host_radio *radio)
{
	ramp_up(radio, radio->listen ? HOST_RADIO_LISTENING : HOST_RADIO_ASLEEP, HOPSEAL_NEVER);
}

static void assess(struct host_radio *radio)
{
	ramp_up(radio, HOST_RADIO_ASSESSING, now(radio) + RAMP_UP_US + CCA_US);
}

/* A port keeps the crystal running until the core has said what follows an attempt. */
static bool is_cold(const struct host_radio *radio)
{
	return radio->state == HOST_RADIO_ASLEEP && now(radio) >= radio->cold_at;
}

static void wake(struct host_radio *radio)
{
	radio->wakeups++;
	enter(radio, HOST_RADIO_WAKING, now(radio) + CRYSTAL_US);
}

static void report(struct host_radio *radio, enum hopseal_tx_result result)
{
	radio->busy = false;
	radio->medium->ops->sent(radio, result);
}

static void finish(struct host_radio *radio, enum hopseal_tx_result result)
{
	radio->cold_at = now(radio) + 1;
	rest(radio);
	report(radio, result);
}

static void deliver(struct host_radio *radio, const struct host_transmission *tx)
{
	radio->waited_us = now(radio) - tx->end;
	rest(radio);
	radio->medium->ops->received(radio, &tx->frame, radio->rssi_dbm);
}

static size_t pending_slot(const struct host_radio *radio, const struct hopseal_addr *addr)
{
	size_t slot = 0;

	while (slot < radio->pending_count && !hopseal_addr_equal(&radio->pending[slot], addr)) {
		slot++;
	}
	return slot;
}

static void frame_received(struct host_radio *radio)
{
	if (!host_air_intact(&radio->medium->air, radio->current, &radio->antenna)) {
		rest(radio);
	} else if (radio->current->header.wants_ack) {
		enter(radio, HOST_RADIO_BEFORE_ACK, now(radio) + TURNAROUND_US);
	} else {
		deliver(radio, radio->current);
	}
}

static void start_sending(struct host_radio *radio, enum host_radio_state state,
			  const struct host_frame *frame)
{
	radio->own = host_medium_transmit(radio, frame);
	enter(radio, state, radio->own->end);
}

static void send_ack(struct host_radio *radio)
{
	const struct host_header *header = &radio->current->header;
	bool pending = pending_slot(radio, &header->source) < radio->pending_count;
	struct host_frame ack = host_frame_ack(header->sequence, pending, radio->ack_dbm);

	start_sending(radio, HOST_RADIO_SENDING_ACK, &ack);
}

static void channel_assessed(struct host_radio *radio)
{
	if (host_air_peak_dbm(&radio->medium->air, &radio->antenna, radio->ready_at, now(radio)) >
	    radio->cca_dbm) {
		finish(radio, HOPSEAL_TX_BUSY);
	} else {
		enter(radio, HOST_RADIO_BEFORE_FRAME, now(radio) + CCA_TO_TX_US);
	}
}

static void frame_sent(struct host_radio *radio)
{
	if (host_frame_header(&radio->outgoing).wants_ack) {
		ramp_up(radio, HOST_RADIO_AWAITING_ACK, now(radio) + ACK_WAIT_US);
	} else {
		finish(radio, HOPSEAL_TX_DONE);
	}
}

/* The first frame heard decides: anything but the right ACK, intact, ends the wait. */
static void wait_ended(struct host_radio *radio)
{
	const struct host_transmission *tx = radio->current;

	if (tx == NULL || tx->end > now(radio) || tx->header.audience != HOST_FOR_WAITING ||
	    tx->header.sequence != host_frame_header(&radio->outgoing).sequence ||
	    !host_air_intact(&radio->medium->air, tx, &radio->antenna)) {
		finish(radio, HOPSEAL_TX_NO_ACK);
	} else {
		finish(radio, tx->header.pending ? HOPSEAL_TX_DONE_PENDING : HOPSEAL_TX_DONE);
	}
}

static void step_due(struct host_timer *timer)
{
	struct host_radio *radio = HOST_CONTAINER(timer, struct host_radio, step);

	switch (radio->state) {
	case HOST_RADIO_WAKING:
		if (radio->busy) {
			assess(radio);
		} else {
			rest(radio);
		}
		break;
	case HOST_RADIO_RECEIVING:
		frame_received(radio);
		break;
	case HOST_RADIO_BEFORE_ACK:
		send_ack(radio);
		break;
	case HOST_RADIO_SENDING_ACK:
		deliver(radio, radio->current);
		break;
	case HOST_RADIO_ASSESSING:
		channel_assessed(radio);
		break;
	case HOST_RADIO_BEFORE_FRAME:
		start_sending(radio, HOST_RADIO_SENDING, &radio->outgoing);
		break;
	case HOST_RADIO_SENDING:
		frame_sent(radio);
		break;
	case HOST_RADIO_AWAITING_ACK:
		wait_ended(radio);
		break;
	default:
		break;
	}
}

static void refusal_due(struct host_timer *timer)
{
	struct host_radio *radio = HOST_CONTAINER(timer, struct host_radio, refusal);

	report(radio, radio->broken ? HOPSEAL_TX_FAILED : HOPSEAL_TX_BUSY);
}

static void sample_due(struct host_timer *timer)
{
	struct host_radio *radio = HOST_CONTAINER(timer, struct host_radio, sample);

	if (host_radio_is_on(radio)) {
		radio->peak_dbm = fmax(radio->peak_dbm,
				       host_air_peak_dbm(&radio->medium->air, &radio->antenna,
							 now(radio) - SAMPLE_US, now(radio)));
		radio->detecting_ms--;
	}
	if (radio->detecting_ms > 0) {
		host_queue_set(&radio->medium->queue, timer, now(radio) + SAMPLE_US);
	} else if (radio->broken) {
		radio->medium->ops->detected(radio, HOPSEAL_NOT_MEASURED);
	} else {
		radio->medium->ops->detected(radio, (int8_t)lround(fmin(radio->peak_dbm, 0)));
	}
}

static bool held(const struct host_radio *radio, const struct host_transmission *last)
{
	return radio->state == HOST_RADIO_LISTENING &&
	       host_air_holds(&radio->medium->air, last, &radio->antenna, radio->ready_at,
			      now(radio));
}

void host_radio_offer(struct host_radio *radio, struct host_transmission *tx)
{
	if (radio->current != NULL || radio->detecting_ms > 0 || tx->start < radio->ready_at ||
	    !host_air_locks(&radio->medium->air, tx, &radio->antenna, &radio->rssi_dbm) ||
	    held(radio, tx->older)) {
		return;
	}
	radio->current = tx;
	if (radio->state == HOST_RADIO_LISTENING) {
		enter(radio, HOST_RADIO_RECEIVING, tx->end);
	} else if (tx->end < radio->step.at) {
		host_queue_set(&radio->medium->queue, &radio->step, tx->end);
	}
}

void host_radio_attach(struct host_radio *radio, struct host_medium *medium,
		       struct host_position position)
{
	radio->medium = medium;
	radio->antenna.index = (int)medium->radio_count;
	radio->antenna.position = position;
	radio->step.fire = step_due;
	radio->refusal.fire = refusal_due;
	radio->sample.fire = sample_due;
	radio->cca_dbm = CONFIG_HOPSEAL_CCA_THRESHOLD_DBM;
	medium->radios = host_grow(medium->radios, medium->radio_count, sizeof(void *));
	medium->radios[medium->radio_count++] = radio;
}

void host_radio_free(struct host_radio *radio)
{
	free(radio->antenna.losses);
}

void host_radio_reset(struct host_radio *radio)
{
	if (sending(radio)) {
		radio->own->lost = true;
	}
	radio->listen = false;
	radio->busy = false;
	radio->ack_dbm = 0;
	radio->pending_count = 0;
	radio->detecting_ms = 0;
	host_queue_cancel(&radio->medium->queue, &radio->sample);
	host_queue_cancel(&radio->medium->queue, &radio->refusal);
	rest(radio);
}

void host_radio_configure(struct host_radio *radio, const struct hopseal_addr *addr,
			  uint16_t pan_id, uint8_t channel)
{
	host_medium_readdress(radio, addr);
	radio->pan_id = pan_id;
	radio->antenna.channel = channel;
}

void host_radio_listen(struct host_radio *radio, bool on)
{
	radio->listen = on;
	if (on && is_cold(radio)) {
		wake(radio);
	} else if (radio->state == (on ? HOST_RADIO_ASLEEP : HOST_RADIO_LISTENING)) {
		rest(radio);
	}
}

void host_radio_send(struct host_radio *radio, const struct host_frame *frame)
{
	bool idle = !host_radio_is_on(radio) || radio->state == HOST_RADIO_LISTENING;

	radio->busy = true;
	if (!idle || radio->broken || held(radio, radio->medium->air.newest)) {
		host_queue_set(&radio->medium->queue, &radio->refusal, now(radio) + RAMP_UP_US);
		return;
	}
	radio->outgoing = *frame;
	if (is_cold(radio)) {
		wake(radio);
	} else if (radio->state != HOST_RADIO_WAKING) {
		assess(radio);
	}
}

void host_radio_pending(struct host_radio *radio, const struct hopseal_addr *addr, bool pending)
{
	size_t slot = pending_slot(radio, addr);

	if (pending && slot == radio->pending_count && slot < HOST_PENDING_SLOTS) {
		radio->pending[radio->pending_count++] = *addr;
	} else if (!pending && slot < radio->pending_count) {
		radio->pending[slot] = radio->pending[--radio->pending_count];
	}
}

struct hopseal_radio_capabilities host_radio_capabilities(void)
{
	return (struct hopseal_radio_capabilities){.channels = 0xffffU << 11,
						   .wake_us = CRYSTAL_US,
						   .pending_slots = HOST_PENDING_SLOTS,
						   .cca_min_dbm = ENERGY_ZERO_DBM,
						   .cca_max_dbm = -20,
						   .detects_energy = true};
}

/* A frame that is coming in is lost; an ACK that is owed still goes, on the new channel. */
void host_radio_tune(struct host_radio *radio, uint8_t channel)
{
	radio->antenna.channel = channel;
	if (radio->state == HOST_RADIO_LISTENING || radio->state == HOST_RADIO_RECEIVING) {
		rest(radio);
	}
}

void host_radio_detect(struct host_radio *radio, uint16_t ms)
{
	radio->detecting_ms = ms;
	radio->peak_dbm = ENERGY_ZERO_DBM;
	host_queue_set(&radio->medium->queue, &radio->sample, now(radio) + SAMPLE_US);
}

void host_radio_loss(const struct host_radio *from, struct host_radio *to, double db)
{
	struct host_antenna *antenna = &to->antenna;
	size_t slot = 0;

	while (slot < antenna->loss_count && antenna->losses[slot].from != from->antenna.index) {
		slot++;
	}
	if (slot == antenna->loss_count) {
		antenna->losses =
			host_grow(antenna->losses, antenna->loss_count++, sizeof(*antenna->losses));
	}
	antenna->losses[slot] = (struct host_extra_loss){.from = from->antenna.index, .db = db};
}
