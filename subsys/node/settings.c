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

#ifdef CONFIG_HOPSEAL_WINDOWS
#define WAKE_MS CONFIG_HOPSEAL_WAKE_INTERVAL_MS
#else
#define WAKE_MS 0
#endif

_Static_assert(WAKE_MS == 0 || WAKE_MS >= HOPSEAL_WAKE_MIN_MS, "The wake interval is too short");

#define DESCRIBE(id, name, unit, min, max, off, ...)                                               \
	[HOPSEAL_SETTING_##id] = {name, HOPSEAL_UNIT_##unit, min, max, off, {__VA_ARGS__}},

static const struct hopseal_setting_info table[] = {HOPSEAL_SETTINGS(DESCRIBE)};

static const int32_t defaults[HOPSEAL_SETTING_COUNT] = {
	[HOPSEAL_SETTING_READING_INTERVAL] = CONFIG_HOPSEAL_READING_INTERVAL_S * 1000,
	[HOPSEAL_SETTING_KEY_UPDATE_INTERVAL] = CONFIG_HOPSEAL_KEY_UPDATE_INTERVAL_S * 1000,
	[HOPSEAL_SETTING_HANDSHAKE_INTERVAL] = CONFIG_HOPSEAL_HANDSHAKE_INTERVAL_S * 1000,
	[HOPSEAL_SETTING_SECURITY_LEVEL] = CONFIG_HOPSEAL_SECURITY_LEVEL,
	[HOPSEAL_SETTING_MAX_NEIGHBORS] = CONFIG_HOPSEAL_MAX_NEIGHBORS,
	[HOPSEAL_SETTING_POLL_INTERVAL] = CONFIG_HOPSEAL_POLL_INTERVAL_S * 1000,
	[HOPSEAL_SETTING_TXPOWER_POLICY] = POLICY,
	[HOPSEAL_SETTING_TXPOWER_OBJECTIVE] = OBJECTIVE,
	[HOPSEAL_SETTING_TXPOWER_FIXED_DBM] = CONFIG_HOPSEAL_TXPOWER_FIXED_DBM,
	[HOPSEAL_SETTING_TXPOWER_MAX_DBM] = CONFIG_HOPSEAL_TXPOWER_MAX_DBM,
	[HOPSEAL_SETTING_STORE_CAPACITANCE] = STORE_UF,
	[HOPSEAL_SETTING_WAKE_INTERVAL] = WAKE_MS,
};

static bool exists(enum hopseal_setting setting)
{
	return (unsigned int)setting < HOPSEAL_SETTING_COUNT;
}

/* What this image lacks the room or the code for. */
static bool is_beyond_image(enum hopseal_setting setting, int64_t value)
{
	switch (setting) {
	case HOPSEAL_SETTING_SECURITY_LEVEL:
		return value == LEVEL_NO_MIC;
	case HOPSEAL_SETTING_MAX_NEIGHBORS:
		return value > HOPSEAL_LINKS;
	case HOPSEAL_SETTING_TXPOWER_POLICY:
		return value > POLICY_MAX;
	case HOPSEAL_SETTING_STORE_CAPACITANCE:
		return value > STORE_UF_MAX;
	case HOPSEAL_SETTING_WAKE_INTERVAL:
		return value != 0 && !HOPSEAL_HAS_WINDOWS;
	default:
		return false;
	}
}

static bool allows(enum hopseal_setting setting, int64_t value)
{
	const struct hopseal_setting_info *info = &table[setting];

	return !is_beyond_image(setting, value) &&
	       ((value >= info->min && value <= info->max) || (value == 0 && info->can_be_off));
}

const struct hopseal_setting_info *hopseal_setting_describe(enum hopseal_setting setting)
{
	return exists(setting) ? &table[setting] : NULL;
}

const char *hopseal_setting_name(enum hopseal_setting setting)
{
	return exists(setting) ? table[setting].name : NULL;
}

struct pair {
	uint32_t setting;
	int32_t value;
};

static struct pair get_pair(struct hopseal_reader *r)
{
	uint32_t setting = hopseal_cbor_get_uint(r, UINT8_MAX);

	return (struct pair){setting, (int32_t)hopseal_cbor_get_int(r, INT32_MIN, INT32_MAX)};
}

/* Reads the map that ends a record. A setting that this release lacks is passed over. */
static int get_settings(struct hopseal_node *node, struct hopseal_reader *r)
{
	for (size_t pairs = hopseal_cbor_get_map(r); pairs > 0; pairs--) {
		struct pair pair = get_pair(r);

		if (pair.setting >= HOPSEAL_SETTING_COUNT) {
			continue;
		}
		if (allows((enum hopseal_setting)pair.setting, pair.value)) {
			node->env.settings[pair.setting] = pair.value;
			node->ignored_settings &= ~(1U << pair.setting);
		} else {
			node->ignored_settings |= 1U << pair.setting;
		}
	}
	return hopseal_reader_done(r) ? 0 : -EBADMSG;
}

/* These stand among an identity's settings, where firmware that lacks them passes over them. */
enum {
	PIN_RECOVERY = 240,
	PIN_CHARTER = PIN_RECOVERY + HOPSEAL_PIN_SIZE / 4,
	PIN_ORDER,
};

static void get_pins(struct hopseal_reader r, struct hopseal_identity *identity)
{
	memset(identity->recovery, 0, sizeof(identity->recovery));
	identity->charter_version = 0;
	identity->order_version = 0;
	for (size_t pairs = hopseal_cbor_get_map(&r); HOPSEAL_HAS_ORDERS && pairs > 0; pairs--) {
		const struct pair pair = get_pair(&r);
		uint32_t word = (uint32_t)pair.value;

		if (pair.setting >= PIN_RECOVERY && pair.setting < PIN_CHARTER) {
			struct hopseal_writer w = hopseal_writer_of(
				&identity->recovery[(size_t)4 * (pair.setting - PIN_RECOVERY)], 4);

			hopseal_put_be(&w, word, 4);
		} else if (pair.setting == PIN_CHARTER) {
			identity->charter_version = word;
		} else if (pair.setting == PIN_ORDER) {
			identity->order_version = word;
		}
	}
}

static int get_identity(struct hopseal_node *node, struct hopseal_reader *r,
			struct hopseal_identity *identity)
{
	hopseal_require(r, hopseal_cbor_get_array(r) == IDENTITY_ITEMS);
	hopseal_cbor_expect_int(r, FORMAT);
	hopseal_cbor_get_fixed(r, identity->private_key, sizeof(identity->private_key));
	if (!hopseal_credential_parse(hopseal_cbor_get_bytes(r), &identity->credential,
				      &node->env.addr)) {
		return -EBADMSG;
	}
	node->env.role = (enum hopseal_role)identity->credential.claims.role;
	if (node->env.role == HOPSEAL_ROLE_SINK) {
		node->env.settings[HOPSEAL_SETTING_MAX_NEIGHBORS] =
			CONFIG_HOPSEAL_SINK_MAX_NEIGHBORS;
	}
	hopseal_cbor_get_fixed(r, identity->authority, sizeof(identity->authority));
	hopseal_require(r, identity->authority[0] == HOPSEAL_POINT_FULL);
	identity->channel = (uint8_t)hopseal_cbor_get_int(r, CHANNEL_MIN, CHANNEL_MAX);
	node->env.pan_id = (uint16_t)hopseal_cbor_get_uint(r, PAN_ID_MAX);
	get_pins(*r, identity);
	return get_settings(node, r);
}

int hopseal_settings_parse_identity(struct hopseal_node *node, struct hopseal_span record,
				    struct hopseal_identity *identity)
{
	struct hopseal_reader r = hopseal_reader_of(record);
	int err;

	node->ignored_settings = 0;
	err = get_identity(node, &r, identity);
	return err == 0 && node->ignored_settings != 0 ? -ERANGE : err;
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

/* Leaves r at the map of the stored settings, which is empty if there are none. */
static int open_settings(struct hopseal_node *node, uint8_t buffer[HOPSEAL_RECORD_MAX],
			 struct hopseal_reader *r)
{
	static const uint8_t empty_map[] = {0xa0};
	int err = open_record(node, HOPSEAL_RECORD_SETTINGS, buffer, r);

	if (err == -ENOENT) {
		*r = hopseal_reader_of(hopseal_span_of(empty_map, sizeof(empty_map)));
		return 0;
	}
	if (err == 0) {
		hopseal_require(r, hopseal_cbor_get_array(r) == 2);
		hopseal_cbor_expect_int(r, FORMAT);
	}
	return err;
}

int hopseal_settings_load(struct hopseal_node *node, struct hopseal_identity *identity)
{
	uint8_t buffer[HOPSEAL_RECORD_MAX];
	struct hopseal_reader r;
	int err = open_record(node, HOPSEAL_RECORD_IDENTITY, buffer, &r);

	memcpy(node->env.settings, defaults, sizeof(defaults));
	if (err == 0) {
		err = get_identity(node, &r, identity);
	}
	hopseal_wipe(buffer, sizeof(buffer));
	if (err == 0) {
		err = open_settings(node, buffer, &r);
	}
	if (err == 0) {
		err = get_settings(node, &r);
	}
	if (err != 0) {
		return err;
	}
	for (uint32_t left = node->ignored_settings; left != 0; left &= left - 1) {
		hopseal_count(&node->env, HOPSEAL_REASON_SETTING_IGNORED);
	}
	/* A guess at the level could be weaker than the one that was meant. */
	return (node->ignored_settings & 1U << HOPSEAL_SETTING_SECURITY_LEVEL) != 0 ? -ERANGE : 0;
}

int32_t hopseal_node_get(const struct hopseal_node *node, enum hopseal_setting setting)
{
	return exists(setting) ? node->env.settings[setting] : 0;
}

static void put_pair(struct hopseal_writer *w, struct pair pair)
{
	hopseal_cbor_put_int(w, pair.setting);
	hopseal_cbor_put_int(w, pair.value);
}

/* Copies the stored pairs whose setting lies from `from` up to `to`, or with no w counts them. */
static size_t copy_pairs(struct hopseal_writer *w, struct hopseal_reader r, uint32_t from,
			 uint32_t to)
{
	size_t copied = 0;

	for (size_t pairs = hopseal_cbor_get_map(&r); pairs > 0; pairs--) {
		struct pair pair = get_pair(&r);

		if (pair.setting >= from && pair.setting < to) {
			copied++;
			if (w != NULL) {
				put_pair(w, pair);
			}
		}
	}
	if (w != NULL) {
		w->failed |= !hopseal_reader_done(&r);
	}
	return copied;
}

/* Every other pair stays as it was stored, even one that this image does not know or allow. */
static int save(struct hopseal_node *node, struct pair changed)
{
	const uint32_t after = changed.setting + 1;
	uint8_t stored[HOPSEAL_RECORD_MAX];
	uint8_t buffer[HOPSEAL_RECORD_MAX];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));
	struct hopseal_reader r;
	int err = open_settings(node, stored, &r);

	if (err != 0) {
		return -EIO;
	}
	hopseal_cbor_put_array(&w, 2);
	hopseal_cbor_put_int(&w, FORMAT);
	hopseal_cbor_put_map(&w, copy_pairs(NULL, r, 0, changed.setting) + 1 +
					 copy_pairs(NULL, r, after, UINT32_MAX));
	(void)copy_pairs(&w, r, 0, changed.setting);
	put_pair(&w, changed);
	(void)copy_pairs(&w, r, after, UINT32_MAX);
	return w.failed ? -EIO
			: node->env.port->save(node->env.ctx, HOPSEAL_RECORD_SETTINGS, buffer,
					       w.len);
}

static int change(struct hopseal_node *node, enum hopseal_setting setting, int32_t value,
		  bool stores)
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
	err = stores ? save(node, (struct pair){setting, value}) : 0;
	if (err == 0) {
		node->env.settings[setting] = value;
		node->ignored_settings &= ~((uint32_t)stores << setting);
	} else {
		hopseal_count(&node->env, HOPSEAL_REASON_STORAGE_FAILED);
	}
	if (err == 0 && (setting == HOPSEAL_SETTING_KEY_UPDATE_INTERVAL ||
			 setting == HOPSEAL_SETTING_HANDSHAKE_INTERVAL)) {
		hopseal_keymgmt_reschedule(&node->keymgmt);
	}
	if (err == 0 && setting >= HOPSEAL_SETTING_TXPOWER_POLICY &&
	    setting <= HOPSEAL_SETTING_TXPOWER_MAX_DBM) {
		hopseal_txpower_configure(&node->txpower);
	}
	if (err == 0 && (setting == HOPSEAL_SETTING_POLL_INTERVAL ||
			 setting == HOPSEAL_SETTING_WAKE_INTERVAL)) {
		hopseal_keymgmt_greet_all(&node->keymgmt);
	}
	if (err == 0 && setting == HOPSEAL_SETTING_WAKE_INTERVAL) {
		hopseal_window_configure(&node->mac);
		hopseal_mesh_restate(&node->mesh);
	}
	hopseal_node_leave(node);
	return err;
}

int hopseal_node_set(struct hopseal_node *node, enum hopseal_setting setting, int32_t value)
{
	return change(node, setting, value, true);
}

int hopseal_node_try(struct hopseal_node *node, enum hopseal_setting setting, int32_t value)
{
	return change(node, setting, value, false);
}
