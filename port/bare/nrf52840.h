/* SPDX-License-Identifier: Apache-2.0 */

/* The registers that this port uses, named as in the nRF52840 Product Specification. */

#ifndef BARE_NRF52840_H_
#define BARE_NRF52840_H_

#include <stdbool.h>
#include <stdint.h>

#define BIT(n) (1U << (n))

static inline volatile uint32_t *word_at(uint32_t address)
{
	return (volatile uint32_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline uint32_t address_of(const volatile void *object)
{
	return (uint32_t)(uintptr_t)object;
}

/* A peripheral's number gives both its address and its interrupt. */
enum peripheral {
	CLOCK = 0,
	RADIO = 1,
	UARTE0 = 2,
	GPIOTE = 6,
	SAADC = 7,
	TIMER0 = 8,
	TEMP = 12,
	RNG = 13,
	WDT = 16,
	RTC1 = 17,
	NVMC = 30,
	PPI = 31,
};

#define REG(peripheral, offset) (*word_at(0x40000000U + 0x1000U * (peripheral) + (offset)))

#define INTENSET(peripheral) REG(peripheral, 0x304)
/* The bit in INTENSET of an event register. */
#define INT(event)           BIT((address_of(&(event)) & 0xffU) / 4)

#define CLOCK_TASKS_HFCLKSTART    REG(CLOCK, 0x000)
#define CLOCK_TASKS_HFCLKSTOP     REG(CLOCK, 0x004)
#define CLOCK_TASKS_LFCLKSTART    REG(CLOCK, 0x008)
#define CLOCK_EVENTS_HFCLKSTARTED REG(CLOCK, 0x100)
#define CLOCK_EVENTS_LFCLKSTARTED REG(CLOCK, 0x104)
#define POWER_RESETREAS           REG(CLOCK, 0x400)
#define CLOCK_LFCLKSRC            REG(CLOCK, 0x518)

#define RADIO_TASKS_TXEN      REG(RADIO, 0x000)
#define RADIO_TASKS_RXEN      REG(RADIO, 0x004)
#define RADIO_TASKS_DISABLE   REG(RADIO, 0x010)
#define RADIO_EVENTS_ADDRESS  REG(RADIO, 0x104)
#define RADIO_EVENTS_END      REG(RADIO, 0x10c)
#define RADIO_EVENTS_DISABLED REG(RADIO, 0x110)
#define RADIO_EVENTS_BCMATCH  REG(RADIO, 0x128)
#define RADIO_EVENTS_CRCOK    REG(RADIO, 0x130)
#define RADIO_EVENTS_CCABUSY  REG(RADIO, 0x148)
#define RADIO_SHORTS          REG(RADIO, 0x200)
#define RADIO_PACKETPTR       REG(RADIO, 0x504)
#define RADIO_FREQUENCY       REG(RADIO, 0x508)
#define RADIO_TXPOWER         REG(RADIO, 0x50c)
#define RADIO_MODE            REG(RADIO, 0x510)
#define RADIO_PCNF0           REG(RADIO, 0x514)
#define RADIO_PCNF1           REG(RADIO, 0x518)
#define RADIO_CRCCNF          REG(RADIO, 0x534)
#define RADIO_CRCPOLY         REG(RADIO, 0x538)
#define RADIO_RSSISAMPLE      REG(RADIO, 0x548)
#define RADIO_STATE           REG(RADIO, 0x550)
#define RADIO_BCC             REG(RADIO, 0x560)
#define RADIO_MODECNF0        REG(RADIO, 0x650)
#define RADIO_EDCNT           REG(RADIO, 0x664)
#define RADIO_EDSAMPLE        REG(RADIO, 0x668)
#define RADIO_CCACTRL         REG(RADIO, 0x66c)

#define UARTE_TASKS_STARTRX REG(UARTE0, 0x000)
#define UARTE_TASKS_STOPRX  REG(UARTE0, 0x004)
#define UARTE_TASKS_STOPTX  REG(UARTE0, 0x00c)
#define UARTE_TASKS_STARTTX REG(UARTE0, 0x008)
#define UARTE_EVENTS_ENDRX  REG(UARTE0, 0x110)
#define UARTE_EVENTS_ENDTX  REG(UARTE0, 0x120)
#define UARTE_EVENTS_ERROR  REG(UARTE0, 0x124)
#define UARTE_EVENTS_RXTO   REG(UARTE0, 0x144)
#define UARTE_ENABLE        REG(UARTE0, 0x500)
#define UARTE_PSEL_TXD      REG(UARTE0, 0x50c)
#define UARTE_PSEL_RXD      REG(UARTE0, 0x514)
#define UARTE_BAUDRATE      REG(UARTE0, 0x524)
#define UARTE_RXD_PTR       REG(UARTE0, 0x534)
#define UARTE_RXD_MAXCNT    REG(UARTE0, 0x538)
#define UARTE_TXD_PTR       REG(UARTE0, 0x544)
#define UARTE_TXD_MAXCNT    REG(UARTE0, 0x548)

#define TIMER_TASKS_START       REG(TIMER0, 0x000)
#define TIMER_TASKS_SHUTDOWN    REG(TIMER0, 0x010)
#define TIMER_TASKS_CAPTURE(n)  REG(TIMER0, 0x040 + 4 * (n))
#define TIMER_EVENTS_COMPARE(n) REG(TIMER0, 0x140 + 4 * (n))
#define TIMER_BITMODE           REG(TIMER0, 0x508)
#define TIMER_CC(n)             REG(TIMER0, 0x540 + 4 * (n))

#define TEMP_TASKS_START    REG(TEMP, 0x000)
#define TEMP_TASKS_STOP     REG(TEMP, 0x004)
#define TEMP_EVENTS_DATARDY REG(TEMP, 0x100)
#define TEMP_TEMP           REG(TEMP, 0x508)

#define SAADC_TASKS_START    REG(SAADC, 0x000)
#define SAADC_TASKS_SAMPLE   REG(SAADC, 0x004)
#define SAADC_TASKS_STOP     REG(SAADC, 0x008)
#define SAADC_EVENTS_STARTED REG(SAADC, 0x100)
#define SAADC_EVENTS_END     REG(SAADC, 0x104)
#define SAADC_EVENTS_STOPPED REG(SAADC, 0x114)
#define SAADC_ENABLE         REG(SAADC, 0x500)
#define SAADC_CH0_PSELP      REG(SAADC, 0x510)
#define SAADC_RESOLUTION     REG(SAADC, 0x5f0)
#define SAADC_RESULT_PTR     REG(SAADC, 0x62c)
#define SAADC_RESULT_MAXCNT  REG(SAADC, 0x630)

#define RNG_TASKS_START   REG(RNG, 0x000)
#define RNG_TASKS_STOP    REG(RNG, 0x004)
#define RNG_EVENTS_VALRDY REG(RNG, 0x100)
#define RNG_CONFIG        REG(RNG, 0x504)
#define RNG_VALUE         REG(RNG, 0x508)

#define GPIOTE_EVENTS_PORT REG(GPIOTE, 0x17c)

#define WDT_TASKS_START REG(WDT, 0x000)
#define WDT_CRV         REG(WDT, 0x504)
#define WDT_RR0         REG(WDT, 0x600)

#define RTC_TASKS_START     REG(RTC1, 0x000)
#define RTC_EVENTS_OVRFLW   REG(RTC1, 0x104)
#define RTC_EVENTS_COMPARE0 REG(RTC1, 0x140)
#define RTC_COUNTER         REG(RTC1, 0x504)
#define RTC_CC0             REG(RTC1, 0x540)

#define NVMC_READY     REG(NVMC, 0x400)
#define NVMC_CONFIG    REG(NVMC, 0x504)
#define NVMC_ERASEPAGE REG(NVMC, 0x508)
#define NVMC_ICACHECNF REG(NVMC, 0x540)

#define PPI_CHENSET REG(PPI, 0x504)
#define PPI_CHENCLR REG(PPI, 0x508)
#define PPI_EEP(n)  REG(PPI, 0x510 + 8 * (n))
#define PPI_TEP(n)  REG(PPI, 0x514 + 8 * (n))

#define P0_OUTSET     (*word_at(0x50000508))
#define P0_OUTCLR     (*word_at(0x5000050c))
#define P0_IN         (*word_at(0x50000510))
#define P0_DIRSET     (*word_at(0x50000518))
#define P0_PIN_CNF(n) (*word_at(0x50000700 + 4 * (n)))

#define NVIC_ISER   (*word_at(0xe000e100))
#define NVIC_ISPR   (*word_at(0xe000e200))
#define NVIC_IPR(n) (*word_at(0xe000e400 + 4 * (n)))
#define SCB_ICSR    (*word_at(0xe000ed04))
#define SCB_AIRCR   (*word_at(0xe000ed0c))
#define SCB_SHPR3   (*word_at(0xe000ed20))

/* Most urgent first. Curve jobs run below all of these, in thread mode. */
enum priority {
	PRIORITY_RADIO = 0x20,
	PRIORITY_DEVICE = 0x40,
	PRIORITY_CORE = 0xe0,
};

/* Keeps the compiler from moving accesses to memory that DMA or an interrupt shares. */
static inline void barrier(void)
{
	__asm__ volatile("" ::: "memory");
}

/* Returns whether the event had happened, and clears it. */
static inline bool take_event(volatile uint32_t *event)
{
	if (*event == 0) {
		return false;
	}
	*event = 0;
	/* The write must land before a handler returns, or the interrupt comes again. */
	(void)*event;
	barrier();
	return true;
}

static inline void irq_enable(enum peripheral peripheral, enum priority priority)
{
	NVIC_IPR(peripheral / 4) |= (uint32_t)priority << (8 * (peripheral % 4));
	NVIC_ISER = BIT(peripheral);
}

static inline void irq_raise(enum peripheral peripheral)
{
	barrier();
	NVIC_ISPR = BIT(peripheral);
	__asm__ volatile("dsb\n\tisb" ::: "memory");
}

/* Masks all interrupts until irq_unlock(). The two do not nest. */
static inline void irq_lock(void)
{
	__asm__ volatile("cpsid i" ::: "memory");
}

static inline void irq_unlock(void)
{
	__asm__ volatile("cpsie i\n\tisb" ::: "memory");
}

static inline void wait_for_interrupt(void)
{
	__asm__ volatile("dsb\n\twfi" ::: "memory");
}

#endif /* BARE_NRF52840_H_ */
