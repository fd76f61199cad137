/* SPDX-License-Identifier: Apache-2.0 */

/* The identity and the settings: their records, their ranges, and the defaults from Kconfig. */

#include "node/internal.h"

#include <errno.h>

#include "common/cbor.h"

#define FORMAT         1
#define IDENTITY_ITEMS 7
#define CHANNEL_MIN    11
#define CHANNEL_MAX    26
#define PAN_ID_MAX     0xfffe
#define INTERVAL_MAX   (24 * 24 * 3600 * 1000)
#define LEVEL_NO_MIC   4

_Static_assert(CONFIG_HOPSEAL_SECURITY_LEVEL != LEVEL_NO_MIC, "Level 4 authenticates nothing");

#if defined(CONFIG_HOPSEAL_TXPOWER_POLICY_FIXED)
#define POLICY HOPSEAL_TXPOWER_FIXED
#elif defined(CONFIG_HOPSEAL_TXPOWER_POLICY_THRESHOLD)
#define POLICY HOPSEAL_TXPOWER_THRESHOLD
#elif defined(CONFIG_HOPSEAL_TXPOWER_POLICY_THRESHOLD_FLOOR)
#define POLICY HOPSEAL_TXPOWER_THRESHOLD_FLOOR
#else
#define POLICY HOPSEAL_TXPOWER_MARGIN
#endif

#ifdef CONFIG_HOPSEAL_TXPOWER_WITH_THRESHOLD
#define POLICY_MAX HOPSEAL_TXPOWER_THRESHOLD_FLOOR
#else
#define POLICY_MAX HOPSEAL_TXPOWER_MARGIN
#endif

#ifdef CONFIG_HOPSEAL_TXPOWER_OBJECTIVE_RADIATED
#define OBJECTIVE HOPSEAL_OBJECTIVE_RADIATED
#else
#define OBJECTIVE HOPSEAL_OBJECTIVE_BATTERY
#endif

#ifdef CONFIG_HOPSEAL_HARVEST_GATE
#define STORE_UF     CONFIG_HOPSEAL_STORE_UF
#define STORE_UF_MAX 1000000000
#else
#define STORE_UF     0
#define STORE_UF_MAX 0
#endif

static const struct {
	const char *name;
	int32_t initial;
	int32_t min;
	int32_t max;
	/* 0 is allowed too. */
	bool can_be_off;
} table[HOPSEAL_SETTING_COUNT] = {
	{"reading_interval", CONFIG_HOPSEAL_READING_INTERVAL_S * 1000, 100, INTERVAL_MAX, true},
	{"key_update_interval", CONFIG_HOPSEAL_KEY_UPDATE_INTERVAL_S * 1000, 1000, INTERVAL_MAX,
	 false},
	{"handshake_interval", CONFIG_HOPSEAL_HANDSHAKE_INTERVAL_S * 1000, 5000, INTERVAL_MAX,
	 false},
	{"security_level", CONFIG_HOPSEAL_SECURITY_LEVEL, 1, 7, false},
	{"max_neighbors", CONFIG_HOPSEAL_MAX_NEIGHBORS, 1, HOPSEAL_LINKS, false},
	{"poll_interval", CONFIG_HOPSEAL_POLL_INTERVAL_S * 1000, 100, HOPSEAL_POLL_MAX_MS, true},
	{"txpower_policy", POLICY, 0, POLICY_MAX, false},
	{"txpower_objective", OBJECTIVE, 0, HOPSEAL_OBJECTIVE_RADIATED, false},
	{"txpower_fixed_dbm", CONFIG_HOPSEAL_TXPOWER_FIXED_DBM, -40, 20, false},
	{"txpower_max_dbm", CONFIG_HOPSEAL_TXPOWER_MAX_DBM, -40, 20, false},
	{"store_capacitance", STORE_UF, 0, STORE_UF_MAX, false},
	{"signed_interval", 0, 1000, INTERVAL_MAX, true},
};

static bool exists(enum hopseal_setting setting)
{
	return (unsigned int)setting < HOPSEAL_SETTING_COUNT;
}

static bool allows(enum hopseal_setting setting, int64_t value)
{
	if (setting == HOPSEAL_SETTING_SECURITY_LEVEL && value == LEVEL_NO_MIC) {
		return false;
	}
	return (value >= table[setting].min && value <= table[setting].max) ||
	       (value == 0 && table[setting].can_be_off);
}

const char *hopseal_setting_name(enum hopseal_setting setting)
{
	return exists(setting) ? table[setting].name : NULL;
}

/* Reads the map that ends a record. A setting that this release lacks is passed over. */
static int get_settings(struct hopseal_node *node, struct hopseal_reader *r, uint32_t *seen)
{
	bool in_range = true;

	for (size_t pairs = hopseal_cbor_get_map(r); pairs > 0; pairs--) {
		uint32_t setting = hopseal_cbor_get_uint(r, UINT8_MAX);
		int64_t value = hopseal_cbor_get_int(r, INT32_MIN, INT32_MAX);

		if (setting < HOPSEAL_SETTING_COUNT) {
			in_range &= allows((enum hopseal_setting)setting, value);
			node->env.settings[setting] = (int32_t)value;
			*seen |= 1U << setting;
		}
	}
	if (!hopseal_reader_done(r)) {
		return -EBADMSG;
	}
	return in_range ? 0 : -ERANGE;
}

static int get_identity(struct hopseal_node *node, struct hopseal_reader *r,
			struct hopseal_identity *identity)
{
	uint32_t provisioned = 0;

	hopseal_require(r, hopseal_cbor_get_array(r) == IDENTITY_ITEMS);
	hopseal_cbor_expect_int(r, FORMAT);
	hopseal_cbor_get_fixed(r, identity->private_key, sizeof(identity->private_key));
	if (!hopseal_credential_parse(hopseal_cbor_get_bytes(r), &identity->credential,
				      &node->env.addr)) {
		return -EBADMSG;
	}
	node->env.role = (enum hopseal_role)identity->credential.claims.role;
	hopseal_cbor_get_fixed(r, identity->authority, sizeof(identity->authority));
	hopseal_require(r, identity->authority[0] == HOPSEAL_POINT_FULL);
	node->channel = (uint8_t)hopseal_cbor_get_int(r, CHANNEL_MIN, CHANNEL_MAX);
	node->env.pan_id = (uint16_t)hopseal_cbor_get_uint(r, PAN_ID_MAX);
	return get_settings(node, r, &provisioned);
}

int hopseal_settings_parse_identity(struct hopseal_node *node, struct hopseal_span record,
				    struct hopseal_identity *identity)
{
	struct hopseal_reader r = hopseal_reader_of(record);

	return get_identity(node, &r, identity);
}

static int open_record(struct hopseal_node *node, enum hopseal_record record,
		       uint8_t buffer[HOPSEAL_RECORD_MAX], struct hopseal_reader *r)
{
	int len = node->env.port->load(node->env.ctx, record, buffer, HOPSEAL_RECORD_MAX);

	if (len == 0 || len == -ENOENT) {
		return -ENOENT;
	}
	if (len < 0) {
		return len == -EMSGSIZE ? -EBADMSG : -EIO;
	}
	*r = hopseal_reader_of(hopseal_span_of(buffer, (size_t)len));
	return 0;
}

int hopseal_settings_load(struct hopseal_node *node, struct hopseal_identity *identity)
{
	uint8_t buffer[HOPSEAL_RECORD_MAX];
	struct hopseal_reader r;
	int err = open_record(node, HOPSEAL_RECORD_IDENTITY, buffer, &r);

	for (size_t i = 0; i < HOPSEAL_SETTING_COUNT; i++) {
		node->env.settings[i] = table[i].initial;
	}
	if (err == 0) {
		err = get_identity(node, &r, identity);
	}
	hopseal_wipe(buffer, sizeof(buffer));
	if (err != 0) {
		return err;
	}
	err = open_record(node, HOPSEAL_RECORD_SETTINGS, buffer, &r);
	if (err != 0) {
		return err == -ENOENT ? 0 : err;
	}
	hopseal_require(&r, hopseal_cbor_get_array(&r) == 2);
	hopseal_cbor_expect_int(&r, FORMAT);
	return get_settings(node, &r, &node->stored_settings);
}

int32_t hopseal_node_get(const struct hopseal_node *node, enum hopseal_setting setting)
{
	return exists(setting) ? node->env.settings[setting] : 0;
}

static int save(struct hopseal_node *node, enum hopseal_setting changed, int32_t value)
{
	uint32_t stored = node->stored_settings | 1U << changed;
	uint8_t buffer[4 + 7 * HOPSEAL_SETTING_COUNT];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	size_t count = 0;
	int err;

	for (size_t i = 0; i < HOPSEAL_SETTING_COUNT; i++) {
		count += stored >> i & 1U;
	}
	hopseal_cbor_put_array(&w, 2);
	hopseal_cbor_put_int(&w, FORMAT);
	hopseal_cbor_put_map(&w, count);
	for (size_t i = 0; i < HOPSEAL_SETTING_COUNT; i++) {
		if ((stored >> i & 1U) != 0) {
			hopseal_cbor_put_int(&w, (int64_t)i);
			hopseal_cbor_put_int(&w,
					     i == (size_t)changed ? value : node->env.settings[i]);
		}
	}
	err = node->env.port->save(node->env.ctx, HOPSEAL_RECORD_SETTINGS, buffer, w.len);
	if (err != 0) {
		hopseal_count(&node->env, HOPSEAL_REASON_STORAGE_FAILED);
		return err;
	}
	node->stored_settings = stored;
	node->env.settings[changed] = value;
	return 0;
}

int hopseal_node_set(struct hopseal_node *node, enum hopseal_setting setting, int32_t value)
{
	int err;

	if (!exists(setting)) {
		return -EINVAL;
	}
	if (!allows(setting, value)) {
		return -ERANGE;
	}
	if (!hopseal_node_enter(node)) {
		return -ENETDOWN;
	}
	err = save(node, setting, value);
	if (err == 0 && (setting == HOPSEAL_SETTING_KEY_UPDATE_INTERVAL ||
			 setting == HOPSEAL_SETTING_HANDSHAKE_INTERVAL)) {
		hopseal_keymgmt_reschedule(&node->keymgmt);
	}
	if (err == 0 && setting >= HOPSEAL_SETTING_TXPOWER_POLICY &&
	    setting <= HOPSEAL_SETTING_TXPOWER_MAX_DBM) {
		hopseal_txpower_configure(&node->txpower);
	}
	if (err == 0 && setting == HOPSEAL_SETTING_POLL_INTERVAL) {
		hopseal_keymgmt_greet_all(&node->keymgmt);
	}
	hopseal_node_leave(node);
	return err;
}
