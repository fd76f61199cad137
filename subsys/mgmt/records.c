/* SPDX-License-Identifier: Apache-2.0 */

#include "mgmt/records.h"

#include <errno.h>

#include "common/cursor.h"
#include "mesh/lowpan.h"

static void put_decimal(struct hopseal_writer *w, uint32_t number)
{
	uint32_t unit = 1;

	while (number / unit >= 10) {
		unit *= 10;
	}
	for (; unit > 0; unit /= 10) {
		hopseal_put_u8(w, (uint8_t)('0' + number / unit % 10));
	}
}

static void field_version(struct hopseal_encoder *out, const struct hopseal_version *version)
{
	uint8_t text[sizeof("255.255.65535+4294967295")] = {0};
	struct hopseal_writer w = hopseal_writer_of(text, sizeof(text) - 1);
	bool known = (version->major | version->minor | version->revision | version->build) != 0;

	put_decimal(&w, version->major);
	hopseal_put_u8(&w, '.');
	put_decimal(&w, version->minor);
	hopseal_put_u8(&w, '.');
	put_decimal(&w, version->revision);
	if (version->build != 0) {
		hopseal_put_u8(&w, '+');
		put_decimal(&w, version->build);
	}
	hopseal_encode_text(out, "version", known ? (const char *)text : NULL);
}

/* The node's global address, with every group written out, if it has one. */
static void field_address(struct hopseal_encoder *out, const uint8_t *prefix,
			  const struct hopseal_addr *addr)
{
	uint8_t address[HOPSEAL_IPV6_ADDR_SIZE];
	uint8_t text[sizeof("ffff:") * 8] = {0};
	struct hopseal_writer w = hopseal_writer_of(text, sizeof(text) - 1);

	if (prefix[0] == 0) {
		return;
	}
	hopseal_lowpan_address(prefix, addr, address);
	for (size_t i = 0; i < sizeof(address); i += 2) {
		unsigned int group = (unsigned int)address[i] << 8 | address[i + 1];

		hopseal_put(&w, (const uint8_t *)":", i > 0);
		for (int shift = 12; shift >= 0; shift -= 4) {
			if (group >> shift != 0 || shift == 0) {
				hopseal_put_u8(&w, "0123456789abcdef"[group >> shift & 0xf]);
			}
		}
	}
	hopseal_encode_text(out, "address", (const char *)text);
}

static void field_counters(struct hopseal_encoder *out,
			   const uint32_t counters[HOPSEAL_REASON_COUNT])
{
	hopseal_encode_open(out, "counters");
	for (int reason = HOPSEAL_REASON_NONE + 1; reason < HOPSEAL_REASON_COUNT; reason++) {
		if (counters[reason] > 0) {
			hopseal_encode_uint(out, hopseal_reason_name((enum hopseal_reason)reason),
					    counters[reason]);
		}
	}
	hopseal_encode_close(out);
}

static void field_role(struct hopseal_encoder *out, enum hopseal_role role)
{
	const char *other = role == HOPSEAL_ROLE_ROUTER ? "router" : "leaf";

	hopseal_encode_text(out, "role", role == HOPSEAL_ROLE_SINK ? "sink" : other);
}

static void fields_reset(struct hopseal_encoder *out, const struct hopseal_reset *reset)
{
	hopseal_encode_text(out, "reset", hopseal_reset_name(reset->cause));
	hopseal_encode_uint(out, "faults", reset->faults);
}

static void begin_about(struct hopseal_encoder *out, const char *event, const char *name,
			const struct hopseal_addr *addr)
{
	hopseal_encode_begin(out, event);
	hopseal_encode_addr(out, name, addr);
}

void hopseal_record_boot(struct hopseal_encoder *out, const struct hopseal_node_info *info,
			 const char *firmware)
{
	begin_about(out, "boot", "eui64", &info->addr);
	field_role(out, info->role);
	hopseal_encode_text(out, "firmware", firmware);
	hopseal_encode_uint(out, "boot", info->boot_id);
	fields_reset(out, &info->reset);
	field_version(out, &info->version);
	hopseal_encode_end(out);

	for (int setting = 0; setting < HOPSEAL_SETTING_COUNT; setting++) {
		if ((info->ignored_settings >> setting & 1U) != 0) {
			hopseal_encode_begin(out, "setting_ignored");
			hopseal_encode_text(out, "name",
					    hopseal_setting_name((enum hopseal_setting)setting));
			hopseal_encode_end(out);
		}
	}
}

static const char *halt_reason(int err)
{
	switch (err) {
	case -ENOENT:
		return "unprovisioned";
	case -EBADMSG:
		return "damaged";
	case -ERANGE:
		return "settings";
	default:
		return "hardware";
	}
}

void hopseal_record_halted(struct hopseal_encoder *out, int err)
{
	hopseal_encode_begin(out, "halted");
	hopseal_encode_text(out, "reason", halt_reason(err));
	hopseal_encode_end(out);
}

static void link_keyed(struct hopseal_encoder *out, const struct hopseal_event *event,
		       const char *state)
{
	begin_about(out, "link", "peer", event->peer);
	hopseal_encode_text(out, "state", state);
	hopseal_encode_uint(out, "key_index", event->link.key_index);
}

static void link_lost(struct hopseal_encoder *out, const struct hopseal_event *event,
		      const char *state)
{
	const char *reason = hopseal_reason_name(event->reason);

	begin_about(out, "link", "peer", event->peer);
	hopseal_encode_text(out, "state", state);
	hopseal_encode_text(out, "reason", reason != NULL ? reason : "unknown");
}

static void fields_status(struct hopseal_encoder *out, const struct hopseal_status *status)
{
	hopseal_encode_addr(out, "parent", &status->parent);
	hopseal_encode_uint(out, "depth", status->depth);
	hopseal_encode_int(out, "dbm", status->dbm);
	hopseal_encode_uint(out, "quality", status->quality);
	hopseal_encode_uint(out, "revocation", status->revocation_version);
	hopseal_encode_uint(out, "mean_nw", status->mean_nanowatts);
	hopseal_encode_uint(out, "lifetime_hours", status->lifetime_hours);
	field_counters(out, status->counters);
	fields_reset(out, &status->reset);
	hopseal_encode_bool(out, "lifetime_capped", status->lifetime_capped);
	field_version(out, &status->version);
	if (status->noise_dbm != HOPSEAL_NOT_MEASURED) {
		hopseal_encode_int(out, "noise_dbm", status->noise_dbm);
	}
}

void hopseal_record_event(struct hopseal_encoder *out, const struct hopseal_event *event)
{
	switch (event->type) {
	case HOPSEAL_EVENT_LINK_UP:
		link_keyed(out, event, "up");
		break;
	case HOPSEAL_EVENT_LINK_REKEYED:
		link_keyed(out, event, "rekeyed");
		break;
	case HOPSEAL_EVENT_LINK_UPDATED:
		link_keyed(out, event, "updated");
		break;
	case HOPSEAL_EVENT_LINK_DOWN:
		link_lost(out, event, "down");
		break;
	case HOPSEAL_EVENT_HANDSHAKE_FAILED:
		link_lost(out, event, "failed");
		break;
	case HOPSEAL_EVENT_PARENT:
		begin_about(out, "parent", "peer", event->peer);
		hopseal_encode_uint(out, "depth", event->route.depth);
		hopseal_encode_uint(out, "cost", event->route.cost);
		break;
	case HOPSEAL_EVENT_POWER:
		begin_about(out, "power", "peer", event->peer);
		hopseal_encode_int(out, "dbm", event->power.dbm);
		hopseal_encode_int(out, "margin_db", event->power.margin_db);
		break;
	case HOPSEAL_EVENT_REVOCATION:
		hopseal_encode_begin(out, "revocation");
		hopseal_encode_uint(out, "version", event->revocation_version);
		break;
	case HOPSEAL_EVENT_CHARTER:
		hopseal_encode_begin(out, "charter");
		hopseal_encode_uint(out, "version", event->charter.version);
		hopseal_encode_uint(out, "authority", event->charter.authority);
		hopseal_encode_uint(out, "issuer", event->charter.issuer);
		hopseal_encode_bool(out, "open", event->charter.open);
		break;
	case HOPSEAL_EVENT_CHANNEL:
		hopseal_encode_begin(out, "channel");
		hopseal_encode_uint(out, "version", event->channel.version);
		hopseal_encode_uint(out, "channel", event->channel.channel);
		hopseal_encode_uint(out, "in_ms", event->channel.in_ms);
		break;
	case HOPSEAL_EVENT_STATUS:
		begin_about(out, "status", "from", event->peer);
		fields_status(out, event->status);
		field_address(out, event->status->prefix, event->peer);
		break;
	case HOPSEAL_EVENT_PREFIX:
		hopseal_encode_begin(out, "address");
		field_address(out, event->prefix, event->peer);
		break;
	case HOPSEAL_EVENT_ALARM:
		begin_about(out, "alarm", "from", event->peer);
		hopseal_encode_uint(out, "mic_failures", event->mic_failures);
		break;
	case HOPSEAL_EVENT_KEY:
		begin_about(out, "key", "peer", event->peer);
		hopseal_encode_uint(out, "index", event->key.index);
		hopseal_encode_bytes(out, "key", event->key.bytes, HOPSEAL_KEY_SIZE);
		break;
	default:
		return;
	}
	hopseal_encode_end(out);
}

void hopseal_record_node(struct hopseal_encoder *out, const struct hopseal_node_info *info)
{
	begin_about(out, "node", "eui64", &info->addr);
	field_role(out, info->role);
	hopseal_encode_uint(out, "serial", info->serial);
	hopseal_encode_uint(out, "channel", info->channel);
	hopseal_encode_uint(out, "pan_id", info->pan_id);
	hopseal_encode_uint(out, "boot", info->boot_id);
	hopseal_encode_uint(out, "revocation", info->revocation_version);
	hopseal_encode_addr(out, "parent", info->has_parent ? &info->parent : NULL);
	hopseal_encode_uint(out, "depth", info->depth);
	hopseal_encode_uint(out, "queued", info->queued);
	fields_reset(out, &info->reset);
	field_version(out, &info->version);
	field_address(out, info->prefix, &info->addr);
	if (info->charter.authority != 0) {
		hopseal_encode_uint(out, "charter", info->charter.version);
		hopseal_encode_uint(out, "issuer", info->charter.issuer);
		hopseal_encode_uint(out, "channel_order", info->channel_version);
	}
	hopseal_encode_end(out);
}

void hopseal_record_neighbor(struct hopseal_encoder *out, const struct hopseal_neighbor_info *info)
{
	const char *other = info->child ? "child" : "peer";

	begin_about(out, "neighbor", "peer", &info->addr);
	field_role(out, info->role);
	hopseal_encode_uint(out, "serial", info->serial);
	hopseal_encode_text(out, "relation", info->parent ? "parent" : other);
	hopseal_encode_uint(out, "key_index", info->key_index);
	hopseal_encode_uint(out, "key_age_s", info->key_age_s);
	hopseal_encode_int(out, "dbm", info->dbm);
	hopseal_encode_int(out, "margin_db", info->margin_db);
	hopseal_encode_uint(out, "quality", info->quality);
	hopseal_encode_end(out);
}

static void field_use(struct hopseal_encoder *out, const char *name,
		      const struct hopseal_energy_use *use)
{
	hopseal_encode_open(out, name);
	hopseal_encode_uint(out, "us", use->us);
	hopseal_encode_uint(out, "uj", use->microjoules);
	hopseal_encode_close(out);
}

static void field_level(struct hopseal_encoder *out, int dbm, const struct hopseal_energy_use *use)
{
	uint8_t name[sizeof("-128")] = {0};
	struct hopseal_writer w = hopseal_writer_of(name, sizeof(name) - 1);

	if (dbm < 0) {
		hopseal_put_u8(&w, '-');
	}
	put_decimal(&w, (uint32_t)(dbm < 0 ? -dbm : dbm));
	field_use(out, (const char *)name, use);
}

void hopseal_record_energy(struct hopseal_encoder *out, const struct hopseal_energy_report *report)
{
	hopseal_encode_begin(out, "energy");
	hopseal_encode_uint(out, "uptime_us", report->uptime_us);
	hopseal_encode_uint(out, "total_uj", report->total_microjoules);
	hopseal_encode_uint(out, "key_uj", report->key_microjoules);
	hopseal_encode_uint(out, "mean_nw", report->mean_nanowatts);
	hopseal_encode_uint(out, "lifetime_hours", report->lifetime_hours);
	hopseal_encode_bool(out, "lifetime_capped", report->lifetime_capped);
	field_use(out, "cpu", &report->cpu);
	field_use(out, "crypto", &report->crypto);
	field_use(out, "listen", &report->listen);
	field_use(out, "send", &report->send);
	field_use(out, "wake", &report->wake);
	field_use(out, "sleep", &report->sleep);
	hopseal_encode_open(out, "send_at");
	for (uint8_t level = 0; level < report->level_count; level++) {
		if (report->send_at[level].us > 0) {
			field_level(out, report->level_dbm[level], &report->send_at[level]);
		}
	}
	hopseal_encode_end(out);
}

void hopseal_record_counters(struct hopseal_encoder *out,
			     const uint32_t counters[HOPSEAL_REASON_COUNT])
{
	hopseal_encode_begin(out, "counters");
	field_counters(out, counters);
	hopseal_encode_end(out);
}

void hopseal_record_answer(struct hopseal_encoder *out, int err)
{
	hopseal_encode_begin(out, err == 0 ? "ok" : "error");
	if (err != 0) {
		hopseal_encode_error(out, "reason", err);
	}
	hopseal_encode_end(out);
}
