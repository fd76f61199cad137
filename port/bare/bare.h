/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The port's drivers. Those that take a context are operations of struct hopseal_port or struct
 * hopseal_platform, and ignore it. Only the core's context calls a driver, but for its handler.
 */

#ifndef BARE_BARE_H_
#define BARE_BARE_H_

#include <hopseal/encoder.h>
#include <hopseal/port.h>

/* main.c: the core runs in PendSV, above curve jobs and below every device. */
void core_handler(void);
_Noreturn void curve_thread(void);

/* startup.c */
_Noreturn void hopseal_bare_reset(void);
/* Have core_handler() run once no device's handler does. Any context may call it. */
void core_wake(void);
void stacks_record(struct hopseal_encoder *out);
/* Waits for the console, then resets the chip. */
void reboot(void *ctx);

/* recovery.c */
/* The core wakes at least this often, so that thread mode gets to feed the watchdog. */
#define FEED_PERIOD_S 15U
void recovery_init(void);
/* False while the node backs off from repeated faults; the core is woken when that ends. */
bool recovery_may_start(void);
void recovery_check_stable(void);
/* From thread mode, which runs only if no handler hangs. */
void recovery_feed(void);
void recovery_note_fault(void);
struct hopseal_reset recovery_last_reset(void *ctx);

/* clock.c */
void clock_init(void);
void clock_handler(void);
uint64_t clock_now(void *ctx);
/* Call core_wake() when @p at has come, and perhaps before. */
void clock_wake_at(uint64_t at);

/* console.c */
void console_init(void);
void console_handler(void);
void console_attach_handler(void);
/* Never waits. After a refusal the core is woken as room comes, and asks console_take_room(). */
bool console_write_line(void *ctx, const char *line, size_t len);
bool console_take_room(void);
/* These wait for room, so they are only for a fault. */
void console_print(const char *text);
void console_print_number(uint32_t number);
/* Send all that was printed, with no need of interrupts. */
void console_flush(void);
bool console_read(char *byte);

/* entropy.c */
void entropy_init(void);
void entropy_handler(void);
int entropy_read(void *ctx, uint8_t *out, size_t len);

/* flash.c */
int flash_load(void *ctx, enum hopseal_record record, uint8_t *out, size_t size);
int flash_save(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len);

/* board.c */
int board_supply(void *ctx, int32_t *millivolts);
int board_led(void *ctx, bool on);

/* temperature.c */
int temperature_read(void *ctx, int32_t *centi_celsius);

/* radio.c */
extern const struct hopseal_radio_control radio_control;

void radio_handler(void);
void radio_configure(void *ctx, const struct hopseal_addr *addr, uint16_t pan_id, uint8_t channel);
void radio_listen(void *ctx, bool on);
void radio_send(void *ctx, const uint8_t *frame, size_t len, int8_t dbm);
void radio_ack_power(void *ctx, int8_t dbm);
/* Tell the node what the radio has received and sent since the last call. */
void radio_deliver(struct hopseal_node *node);

/* filter.c: decisions on a frame's header. A frame has no length byte and no FCS here. */
#define FILTER_BYTES 13
void filter_configure(const struct hopseal_addr *addr, uint16_t pan_id);
void filter_set_pending(void *ctx, const struct hopseal_addr *addr, bool pending);
/* Reads no more than FILTER_BYTES of the frame. */
bool filter_accepts(const uint8_t *frame, size_t len);
bool filter_wants_ack(const uint8_t *frame);
/* Whether data waits for the sender of an accepted frame that wants an ACK. */
bool filter_has_pending(const uint8_t *frame, size_t len);

#endif /* BARE_BARE_H_ */
