/* SPDX-License-Identifier: Apache-2.0 */

/* Takes the place of the chip's header, so that the bare port's frame filter runs on the host. */

#ifndef BARE_NRF52840_H_
#define BARE_NRF52840_H_

#define BIT(n) (1U << (n))

static inline void irq_lock(void)
{
}

static inline void irq_unlock(void)
{
}

#endif /* BARE_NRF52840_H_ */
