/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The 802.15.4 radio. Only radio_handler() changes its state: the core leaves requests and raises
 * the interrupt. Each activity ends with the radio disabled, and then the next one is chosen.
 */

#include <hopseal/node.h>

#include "bare.h"
#include "nrf52840.h"

#define SHORT_END_DISABLE       BIT(1)
#define SHORT_ADDRESS_RSSISTART BIT(4)
#define SHORT_ADDRESS_BCSTART   BIT(6)
#define SHORT_RXREADY_CCASTART  BIT(11)
#define SHORT_CCAIDLE_TXEN      BIT(12)
#define SHORT_CCABUSY_DISABLE   BIT(13)
#define SHORT_READY_EDSTART     BIT(15)
#define SHORT_EDEND_DISABLE     BIT(16)
#define SHORT_TXREADY_START     BIT(18)
#define SHORT_RXREADY_START     BIT(19)
#define SHORT_PHYEND_DISABLE    BIT(20)

#define SHORTS_RECEIVE  (SHORT_RXREADY_START | SHORT_ADDRESS_RSSISTART | SHORT_END_DISABLE)
#define SHORTS_TRANSMIT (SHORT_TXREADY_START | SHORT_PHYEND_DISABLE)
#define SHORTS_CCA      (SHORT_RXREADY_CCASTART | SHORT_CCAIDLE_TXEN | SHORT_CCABUSY_DISABLE)

#define MODE_IEEE802154   15
/* An 8-bit length that counts the FCS, after a preamble of 32 zero bits. */
#define PCNF0_IEEE802154  (8U | 2U << 24 | BIT(26))
#define CRCCNF_IEEE802154 (2U | 2U << 8)
#define CRCPOLY_ITU_T     0x11021
#define MODECNF0_FAST     1
#define STATE_DISABLED    0
#define ENERGY_ZERO_DBM   (-92)
#define ENERGY_SAMPLE_US  128
#define CRYSTAL_US        1400
#define BITMODE_32        3

#define FCS_SIZE      2
#define PSDU_MAX      (HOPSEAL_FRAME_MAX + FCS_SIZE)
#define ACK_SIZE      5
#define TYPE_MASK     0x07U
#define TYPE_ACK      2
#define FRAME_PENDING BIT(4)
#define SEQUENCE_AT   2

/*
 * An ACK begins no sooner than 192 us after its frame. END comes 23 us late, the ramp-up takes
 * 40 us, and the timer's first tick may be short.
 */
#define ACK_DELAY_US (192 - 23 - 40 + 1)
#define ACK_WAIT_US  864

#define INBOX_SIZE 8U

enum timer_channel {
	CC_FRAME_END,
	CC_ACK_START,
	CC_ACK_TIMEOUT,
	CC_NOW,
};

enum ppi_channel {
	PPI_FRAME_END,
	PPI_ACK_START,
};

/* As the radio reads and writes it, and then the signal strength. */
struct packet {
	uint8_t length;
	uint8_t psdu[PSDU_MAX];
	int8_t rssi_dbm;
};

static enum {
	OFF,
	STARTING_CRYSTAL,
	IDLE,
	LISTENING,
	ACKNOWLEDGING,
	SENDING,
	AWAITING_ACK,
	DETECTING,
} state;

/* From the core. */
static volatile bool listen_wanted, send_wanted;
static volatile int8_t send_dbm, ack_dbm;
static struct packet outgoing;
/* The channel, until the radio has been tuned to it, and how long to detect energy. Else 0. */
static volatile uint8_t channel_wanted;
static volatile uint16_t detect_ms;

/* To the core. The slot that the radio fills is never among those that wait. */
static struct packet inbox[INBOX_SIZE];
static volatile uint32_t received, delivered, overruns;
static volatile enum hopseal_tx_result result;
static volatile bool result_ready;
static volatile int8_t energy_dbm;
static volatile bool energy_ready;
/* Until the core has had the result, which may turn the receiver on, the crystal keeps running. */
static volatile bool result_pending;

static struct packet ack;

static size_t frame_len(const struct packet *packet)
{
	return packet->length < FCS_SIZE || packet->length > PSDU_MAX ? 0
								      : packet->length - FCS_SIZE;
}

static struct packet *arriving(void)
{
	return &inbox[received % INBOX_SIZE];
}

static void prepare(struct packet *packet, uint32_t shorts, int8_t dbm)
{
	barrier();
	RADIO_EVENTS_ADDRESS = 0;
	RADIO_EVENTS_CRCOK = 0;
	RADIO_EVENTS_CCABUSY = 0;
	RADIO_PACKETPTR = address_of(packet);
	RADIO_TXPOWER = (uint8_t)dbm;
	RADIO_SHORTS = shorts;
}

/* Ends an activity at once. A receiver needs under a microsecond. */
static void stop(void)
{
	RADIO_SHORTS = 0;
	RADIO_TASKS_DISABLE = 1;
	while (RADIO_STATE != STATE_DISABLED) {
	}
	(void)take_event(&RADIO_EVENTS_DISABLED);
	(void)take_event(&RADIO_EVENTS_BCMATCH);
	state = IDLE;
}

static void report(enum hopseal_tx_result outcome)
{
	send_wanted = false;
	result = outcome;
	result_ready = true;
	result_pending = true;
	core_wake();
}

static void acknowledge(const struct packet *packet)
{
	ack.length = ACK_SIZE;
	ack.psdu[0] = filter_has_pending(packet->psdu, frame_len(packet)) ? TYPE_ACK | FRAME_PENDING
									  : TYPE_ACK;
	ack.psdu[1] = 0;
	ack.psdu[SEQUENCE_AT] = packet->psdu[SEQUENCE_AT];
	prepare(&ack, SHORTS_TRANSMIT, ack_dbm);
	TIMER_CC(CC_ACK_START) = TIMER_CC(CC_FRAME_END) + ACK_DELAY_US;
	PPI_CHENSET = BIT(PPI_ACK_START);
	state = ACKNOWLEDGING;

	/* After a flash erase the moment may be gone. The sender will try again. */
	TIMER_TASKS_CAPTURE(CC_NOW) = 1;
	if (TIMER_CC(CC_NOW) - TIMER_CC(CC_FRAME_END) >= ACK_DELAY_US) {
		PPI_CHENCLR = BIT(PPI_ACK_START);
		stop();
	}
}

/* A frame for which there is no room gets no ACK, so that its sender keeps it. */
static void on_frame(void)
{
	struct packet *packet = arriving();

	if (RADIO_EVENTS_CRCOK == 0 || !filter_accepts(packet->psdu, frame_len(packet))) {
		return;
	}
	if (received - delivered == INBOX_SIZE - 1) {
		overruns++;
		return;
	}
	packet->rssi_dbm = (int8_t) - (int32_t)RADIO_RSSISAMPLE;
	if (filter_wants_ack(packet->psdu)) {
		acknowledge(packet);
	}
	barrier();
	received++;
	core_wake();
}

static void on_sent(void)
{
	if (RADIO_EVENTS_CCABUSY != 0) {
		report(HOPSEAL_TX_BUSY);
	} else if (!filter_wants_ack(outgoing.psdu)) {
		report(HOPSEAL_TX_DONE);
	} else {
		TIMER_TASKS_CAPTURE(CC_NOW) = 1;
		TIMER_CC(CC_ACK_TIMEOUT) = TIMER_CC(CC_NOW) + ACK_WAIT_US;
		(void)take_event(&TIMER_EVENTS_COMPARE(CC_ACK_TIMEOUT));
		prepare(&ack, SHORTS_RECEIVE, 0);
		RADIO_TASKS_RXEN = 1;
		state = AWAITING_ACK;
	}
}

static void on_answer(void)
{
	if (RADIO_EVENTS_CRCOK == 0 || ack.length != ACK_SIZE ||
	    (ack.psdu[0] & TYPE_MASK) != TYPE_ACK ||
	    ack.psdu[SEQUENCE_AT] != outgoing.psdu[SEQUENCE_AT]) {
		report(HOPSEAL_TX_NO_ACK);
	} else {
		report((ack.psdu[0] & FRAME_PENDING) != 0 ? HOPSEAL_TX_DONE_PENDING
							  : HOPSEAL_TX_DONE);
	}
}

static void on_disabled(void)
{
	int ended = state;

	PPI_CHENCLR = BIT(PPI_ACK_START);
	state = IDLE;
	if (ended == LISTENING) {
		on_frame();
	} else if (ended == SENDING) {
		on_sent();
	} else if (ended == AWAITING_ACK) {
		on_answer();
	} else if (ended == DETECTING) {
		energy_dbm = (int8_t)(ENERGY_ZERO_DBM + (int32_t)RADIO_EDSAMPLE);
		detect_ms = 0;
		energy_ready = true;
		core_wake();
	}
}

static void begin_next(void)
{
	if (channel_wanted != 0) {
		/* Megahertz above 2400: channel 11 is at 2405. */
		RADIO_FREQUENCY = 5U * (channel_wanted - 10U);
		channel_wanted = 0;
	}
	if (detect_ms != 0) {
		RADIO_EDCNT = detect_ms * 1000U / ENERGY_SAMPLE_US;
		prepare(&ack, SHORT_READY_EDSTART | SHORT_EDEND_DISABLE, 0);
		RADIO_TASKS_RXEN = 1;
		state = DETECTING;
	} else if (send_wanted) {
		prepare(&outgoing, SHORTS_CCA | SHORTS_TRANSMIT, send_dbm);
		RADIO_TASKS_RXEN = 1;
		state = SENDING;
	} else if (listen_wanted) {
		prepare(arriving(), SHORTS_RECEIVE | SHORT_ADDRESS_BCSTART, 0);
		RADIO_TASKS_RXEN = 1;
		state = LISTENING;
	} else if (!result_pending) {
		TIMER_TASKS_SHUTDOWN = 1;
		CLOCK_TASKS_HFCLKSTOP = 1;
		state = OFF;
	}
}

static void serve_requests(void)
{
	if (state == LISTENING && RADIO_EVENTS_ADDRESS != 0 && channel_wanted == 0) {
		if (send_wanted) {
			report(HOPSEAL_TX_BUSY);
		}
	} else if (state == LISTENING &&
		   (send_wanted || channel_wanted != 0 || detect_ms != 0 || !listen_wanted)) {
		stop();
	}
	if (state == IDLE) {
		begin_next();
	} else if (state == OFF && (send_wanted || listen_wanted)) {
		CLOCK_TASKS_HFCLKSTART = 1;
		TIMER_TASKS_START = 1;
		state = STARTING_CRYSTAL;
	}
}

void radio_handler(void)
{
	if (take_event(&CLOCK_EVENTS_HFCLKSTARTED) && state == STARTING_CRYSTAL) {
		state = IDLE;
	}
	if (take_event(&RADIO_EVENTS_BCMATCH) && state == LISTENING &&
	    !filter_accepts(arriving()->psdu, frame_len(arriving()))) {
		stop();
	}
	if (take_event(&RADIO_EVENTS_DISABLED)) {
		on_disabled();
	}
	if (take_event(&TIMER_EVENTS_COMPARE(CC_ACK_TIMEOUT)) && state == AWAITING_ACK) {
		stop();
		report(HOPSEAL_TX_NO_ACK);
	}
	serve_requests();
}

void radio_configure(void *ctx, const struct hopseal_addr *addr, uint16_t pan_id, uint8_t channel)
{
	filter_configure(addr, pan_id);
	RADIO_MODE = MODE_IEEE802154;
	RADIO_MODECNF0 = MODECNF0_FAST;
	RADIO_PCNF0 = PCNF0_IEEE802154;
	RADIO_PCNF1 = PSDU_MAX;
	RADIO_CRCCNF = CRCCNF_IEEE802154;
	RADIO_CRCPOLY = CRCPOLY_ITU_T;
	RADIO_BCC = 8 * (1 + FILTER_BYTES);
	channel_wanted = channel;

	TIMER_BITMODE = BITMODE_32;
	PPI_EEP(PPI_FRAME_END) = address_of(&RADIO_EVENTS_END);
	PPI_TEP(PPI_FRAME_END) = address_of(&TIMER_TASKS_CAPTURE(CC_FRAME_END));
	PPI_EEP(PPI_ACK_START) = address_of(&TIMER_EVENTS_COMPARE(CC_ACK_START));
	PPI_TEP(PPI_ACK_START) = address_of(&RADIO_TASKS_TXEN);
	PPI_CHENSET = BIT(PPI_FRAME_END);

	INTENSET(CLOCK) = INT(CLOCK_EVENTS_HFCLKSTARTED);
	INTENSET(RADIO) = INT(RADIO_EVENTS_DISABLED) | INT(RADIO_EVENTS_BCMATCH);
	INTENSET(TIMER0) = INT(TIMER_EVENTS_COMPARE(CC_ACK_TIMEOUT));
	irq_enable(CLOCK, PRIORITY_RADIO);
	irq_enable(RADIO, PRIORITY_RADIO);
	irq_enable(TIMER0, PRIORITY_RADIO);
}

void radio_listen(void *ctx, bool on)
{
	listen_wanted = on;
	irq_raise(RADIO);
}

void radio_send(void *ctx, const uint8_t *frame, size_t len, int8_t dbm)
{
	if (len > HOPSEAL_FRAME_MAX) {
		report(HOPSEAL_TX_FAILED);
		return;
	}
	outgoing.length = (uint8_t)(len + FCS_SIZE);
	memcpy(outgoing.psdu, frame, len);
	send_dbm = dbm;
	barrier();
	send_wanted = true;
	irq_raise(RADIO);
}

void radio_ack_power(void *ctx, int8_t dbm)
{
	ack_dbm = dbm;
}

static struct hopseal_radio_capabilities capabilities(void *ctx)
{
	return (struct hopseal_radio_capabilities){.channels = 0xffffU << 11,
						   .wake_us = CRYSTAL_US,
						   .pending_slots = CONFIG_HOPSEAL_NEIGHBOR_SLOTS,
						   .cca_min_dbm = ENERGY_ZERO_DBM,
						   .cca_max_dbm = -20,
						   .detects_energy = true};
}

static void tune(void *ctx, uint8_t channel)
{
	channel_wanted = channel;
	irq_raise(RADIO);
}

static void set_cca_threshold(void *ctx, int8_t dbm)
{
	RADIO_CCACTRL = (uint32_t)(dbm - ENERGY_ZERO_DBM) << 8;
}

static void detect_energy(void *ctx, uint16_t ms)
{
	detect_ms = ms;
	irq_raise(RADIO);
}

const struct hopseal_radio_control radio_control = {
	.capabilities = capabilities,
	.tune = tune,
	.cca_threshold = set_cca_threshold,
	.detect_energy = detect_energy,
};

/* The result of a send goes first, as it must come before the answer to that frame. */
void radio_deliver(struct hopseal_node *node)
{
	static uint32_t overruns_counted;

	for (; overruns_counted != overruns; overruns_counted++) {
		hopseal_node_count(node, HOPSEAL_REASON_PORT_OVERRUN);
	}
	for (;;) {
		bool frame_waits = delivered != received;

		if (result_ready) {
			result_ready = false;
			hopseal_node_sent(node, result);
			result_pending = false;
			if (!listen_wanted) {
				irq_raise(RADIO);
			}
		} else if (energy_ready) {
			energy_ready = false;
			hopseal_node_energy_detected(node, energy_dbm);
		} else if (frame_waits) {
			const struct packet *packet = &inbox[delivered % INBOX_SIZE];

			barrier();
			hopseal_node_received(node, packet->psdu, frame_len(packet),
					      packet->rssi_dbm);
			barrier();
			delivered++;
		} else {
			return;
		}
	}
}
