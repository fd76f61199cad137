/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Two budgets bound the time for which others can keep a sleeping router awake. One is for what it
 * does at a stranger's request. The other is for its own calls, searches and handshakes, which
 * noise, a jammer or forged offers could otherwise make endless.
 */

#include "mac/internal.h"

/* Each refills at one part in so many of real time. */
static const uint16_t shares[] = {[HOPSEAL_BUDGET_STRANGERS] = 500, [HOPSEAL_BUDGET_REPAIR] = 600};

/*
 * How many milliseconds each purpose may draw ahead, usually and in a flood. A frame that is
 * admitted leaves some for its answer, and searches leave some for the handshake that they lead to.
 */
static const struct {
	uint8_t budget;
	uint16_t ms[2];
} limits[] = {
	[HOPSEAL_FOR_STRANGER] = {HOPSEAL_BUDGET_STRANGERS, {3000, 3000}},
	[HOPSEAL_FOR_ANSWER] = {HOPSEAL_BUDGET_STRANGERS, {3100, 3100}},
	[HOPSEAL_FOR_LOOKING] = {HOPSEAL_BUDGET_REPAIR, {16000, 1000}},
	[HOPSEAL_FOR_CALLING] = {HOPSEAL_BUDGET_REPAIR, {18000, 2000}},
	[HOPSEAL_FOR_JOINING] = {HOPSEAL_BUDGET_REPAIR, {24000, 2000}},
};

/* While a whole network forms at once, many calls and handshakes are in vain. */
#define FORMING          HOPSEAL_SECONDS(300)
#define FORMING_DISCOUNT 4

#define FLOOD_DRAWN     HOPSEAL_MS(2500)
#define LULL            HOPSEAL_SECONDS(8)
#define HANDSHAKE_WORTH HOPSEAL_SECONDS(1)

static uint64_t debt(const struct hopseal_mac *mac, enum hopseal_budget_kind kind)
{
	uint64_t full_at = mac->windows.budgets[kind].full_at;

	return full_at - HOPSEAL_MIN(full_at, mac->env->now);
}

bool hopseal_budget_is_flooded(const struct hopseal_mac *mac)
{
	return mac->windows.budgets[HOPSEAL_BUDGET_STRANGERS].full_at >
	       mac->env->now + FLOOD_DRAWN * shares[HOPSEAL_BUDGET_STRANGERS];
}

static bool has_credit(const struct hopseal_mac *mac, enum hopseal_purpose purpose)
{
	enum hopseal_budget_kind kind = (enum hopseal_budget_kind)limits[purpose].budget;
	/* Other orphans' calls can draw as much as a flood does, but they leave gaps. */
	bool lull = purpose >= HOPSEAL_FOR_CALLING &&
		    mac->env->now > mac->windows.strangers.heard_at + LULL;
	uint16_t ms = limits[purpose].ms[hopseal_budget_is_flooded(mac) && !lull];

	return debt(mac, kind) < HOPSEAL_MS(ms) * shares[kind];
}

bool hopseal_budget_allows(const struct hopseal_mac *mac, enum hopseal_purpose purpose)
{
	return hopseal_window_own_ms(mac) == 0 || has_credit(mac, purpose);
}

void hopseal_budget_charge(struct hopseal_mac *mac, enum hopseal_budget_kind kind, uint64_t us)
{
	if (mac->env->now < mac->env->started_at + FORMING) {
		us /= FORMING_DISCOUNT;
	}
	if (hopseal_window_own_ms(mac) != 0 && mac->env->now >= mac->windows.open_until &&
	    !mac->windows.held_open) {
		mac->windows.budgets[kind].full_at =
			mac->env->now + debt(mac, kind) + us * shares[kind];
	}
}

void hopseal_budget_refund(struct hopseal_mac *mac, enum hopseal_budget_kind kind, uint64_t us)
{
	mac->windows.budgets[kind].full_at -= HOPSEAL_MIN(debt(mac, kind), us * shares[kind]);
}

void hopseal_budget_spend(struct hopseal_mac *mac, enum hopseal_budget_kind kind, bool spending)
{
	uint64_t *since = &mac->windows.budgets[kind].spending_since;

	if (*since != 0) {
		hopseal_budget_charge(mac, kind, mac->env->now - *since);
	}
	*since = spending ? mac->env->now : 0;
}

void hopseal_budget_proved(struct hopseal_mac *mac, bool initiator)
{
	hopseal_budget_refund(mac, initiator ? HOPSEAL_BUDGET_REPAIR : HOPSEAL_BUDGET_STRANGERS,
			      HANDSHAKE_WORTH);
}
