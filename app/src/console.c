/* SPDX-License-Identifier: Apache-2.0 */

/* Every string printed here is a constant of the firmware, so none needs escaping. */

#include "console.h"

#include <errno.h>

#include "crypto/crypto.h"

static void put_char(struct app_console *c, char character)
{
	if (c->len < sizeof(c->line) - 1) {
		c->line[c->len++] = character;
	}
}

static void put_text(struct app_console *c, const char *text)
{
	while (*text != '\0') {
		put_char(c, *text++);
	}
}

static void put_quoted(struct app_console *c, const char *text)
{
	put_char(c, '"');
	put_text(c, text != NULL ? text : "unknown");
	put_char(c, '"');
}

static void put_digits(struct app_console *c, uint32_t value)
{
	uint32_t unit = 1;

	while (value / unit >= 10) {
		unit *= 10;
	}
	for (; unit > 0; unit /= 10) {
		put_char(c, (char)('0' + value / unit % 10));
	}
}

/* Returns the magnitude. */
static uint32_t put_sign(struct app_console *c, int32_t value)
{
	if (value >= 0) {
		return (uint32_t)value;
	}
	put_char(c, '-');
	return 0U - (uint32_t)value;
}

static void put_key(struct app_console *c, const char *name)
{
	if (c->line[c->len - 1] != '{') {
		put_char(c, ',');
	}
	put_quoted(c, name);
	put_char(c, ':');
}

static void field_text(struct app_console *c, const char *name, const char *value)
{
	put_key(c, name);
	put_quoted(c, value);
}

static void field_uint(struct app_console *c, const char *name, uint32_t value)
{
	put_key(c, name);
	put_digits(c, value);
}

static void field_int(struct app_console *c, const char *name, int32_t value)
{
	put_key(c, name);
	put_digits(c, put_sign(c, value));
}

static void field_hundredths(struct app_console *c, const char *name, int32_t value)
{
	uint32_t magnitude;

	put_key(c, name);
	magnitude = put_sign(c, value);
	put_digits(c, magnitude / 100);
	put_char(c, '.');
	put_digits(c, magnitude / 10 % 10);
	put_digits(c, magnitude % 10);
}

static void field_hex(struct app_console *c, const char *name, const uint8_t *bytes, size_t len)
{
	static const char digits[] = "0123456789abcdef";

	put_key(c, name);
	put_char(c, '"');
	for (size_t i = 0; i < len; i++) {
		put_char(c, digits[bytes[i] >> 4]);
		put_char(c, digits[bytes[i] & 0x0f]);
	}
	put_char(c, '"');
}

static void field_addr(struct app_console *c, const char *name, const struct hopseal_addr *addr)
{
	if (addr == NULL) {
		put_key(c, name);
		put_text(c, "null");
	} else {
		field_hex(c, name, addr->bytes, sizeof(addr->bytes));
	}
}

static void field_counters(struct app_console *c, const uint32_t counters[HOPSEAL_REASON_COUNT])
{
	put_key(c, "counters");
	put_char(c, '{');
	for (int reason = HOPSEAL_REASON_NONE + 1; reason < HOPSEAL_REASON_COUNT; reason++) {
		if (counters[reason] > 0) {
			field_uint(c, hopseal_reason_name((enum hopseal_reason)reason),
				   counters[reason]);
		}
	}
	put_char(c, '}');
}

static void begin(struct app_console *c, const char *event)
{
	c->len = 0;
	put_char(c, '{');
	field_text(c, "event", event);
}

static void end(struct app_console *c)
{
	put_char(c, '}');
	c->line[c->len] = '\0';
	c->write(c->ctx, c->line, c->len);
}

/* Names, because errno's numbers differ from one C library to the next. */
static const char *error_name(int err)
{
	static const struct {
		int number;
		const char *name;
	} names[] = {
		{ENOEXEC, "unknown_command"}, {EINVAL, "invalid"},     {EMSGSIZE, "too_big"},
		{EBADMSG, "malformed"},       {EALREADY, "not_newer"}, {EBUSY, "busy"},
		{ENODATA, "not_begun"},       {ENETDOWN, "halted"},    {ENOBUFS, "queue_full"},
		{EHOSTUNREACH, "no_route"},   {ENOMEM, "no_memory"},   {EIO, "hardware"},
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (err == -names[i].number) {
			return names[i].name;
		}
	}
	return "failed";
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

static const char *role_name(enum hopseal_role role)
{
	if (role == HOPSEAL_ROLE_SINK) {
		return "sink";
	}
	return role == HOPSEAL_ROLE_ROUTER ? "router" : "leaf";
}

void app_console_init(struct app_console *console, app_console_write_t write, void *ctx)
{
	console->write = write;
	console->ctx = ctx;
	console->len = 0;
}

void app_console_boot(struct app_console *console, const struct hopseal_node_info *info,
		      const char *firmware)
{
	begin(console, "boot");
	field_addr(console, "eui64", &info->addr);
	field_text(console, "role", role_name(info->role));
	field_text(console, "firmware", firmware);
	field_uint(console, "boot", info->boot_id);
	end(console);
}

void app_console_halted(struct app_console *console, int err)
{
	begin(console, "halted");
	field_text(console, "reason", halt_reason(err));
	end(console);
}

void app_console_made(struct app_console *console, const struct app_reading *reading, int err)
{
	begin(console, "made");
	field_uint(console, "boot", reading->boot_id);
	field_uint(console, "seq", reading->seq);
	if (err != 0) {
		field_text(console, "error", error_name(err));
	}
	end(console);
}

void app_console_reading(struct app_console *console, const struct hopseal_addr *from,
			 const struct app_reading *reading)
{
	begin(console, "reading");
	field_addr(console, "from", from);
	field_uint(console, "boot", reading->boot_id);
	field_uint(console, "seq", reading->seq);
	field_hundredths(console, "celsius", reading->centi_celsius);
	end(console);
}

static void begin_about(struct app_console *c, const char *name, const char *peer_field,
			const struct hopseal_event *event)
{
	begin(c, name);
	field_addr(c, peer_field, event->peer);
}

static void link_keyed(struct app_console *c, const struct hopseal_event *event, const char *state)
{
	begin_about(c, "link", "peer", event);
	field_text(c, "state", state);
	field_uint(c, "key_index", event->link.key_index);
}

static void link_lost(struct app_console *c, const struct hopseal_event *event, const char *state)
{
	begin_about(c, "link", "peer", event);
	field_text(c, "state", state);
	field_text(c, "reason", hopseal_reason_name(event->reason));
}

static void status(struct app_console *c, const struct hopseal_event *event)
{
	begin_about(c, "status", "from", event);
	field_addr(c, "parent", &event->status->parent);
	field_uint(c, "depth", event->status->depth);
	field_int(c, "dbm", event->status->dbm);
	field_uint(c, "quality", event->status->quality);
	field_uint(c, "revocation", event->status->revocation_version);
	field_counters(c, event->status->counters);
}

void app_console_event(struct app_console *console, const struct hopseal_event *event)
{
	switch (event->type) {
	case HOPSEAL_EVENT_LINK_UP:
		link_keyed(console, event, "up");
		break;
	case HOPSEAL_EVENT_LINK_REKEYED:
		link_keyed(console, event, "rekeyed");
		break;
	case HOPSEAL_EVENT_LINK_UPDATED:
		link_keyed(console, event, "updated");
		break;
	case HOPSEAL_EVENT_LINK_DOWN:
		link_lost(console, event, "down");
		break;
	case HOPSEAL_EVENT_HANDSHAKE_FAILED:
		link_lost(console, event, "failed");
		break;
	case HOPSEAL_EVENT_PARENT:
		begin_about(console, "parent", "peer", event);
		field_uint(console, "depth", event->route.depth);
		field_uint(console, "cost", event->route.cost);
		break;
	case HOPSEAL_EVENT_POWER:
		begin_about(console, "power", "peer", event);
		field_int(console, "dbm", event->power.dbm);
		field_int(console, "margin_db", event->power.margin_db);
		break;
	case HOPSEAL_EVENT_REVOCATION:
		begin(console, "revocation");
		field_uint(console, "version", event->revocation_version);
		break;
	case HOPSEAL_EVENT_STATUS:
		status(console, event);
		break;
	case HOPSEAL_EVENT_ALARM:
		begin_about(console, "alarm", "from", event);
		field_uint(console, "mic_failures", event->mic_failures);
		break;
	case HOPSEAL_EVENT_KEY:
		begin_about(console, "key", "peer", event);
		field_uint(console, "index", event->key.index);
		field_hex(console, "key", event->key.bytes, HOPSEAL_KEY_SIZE);
		break;
	default:
		return;
	}
	end(console);
	if (event->type == HOPSEAL_EVENT_KEY) {
		hopseal_wipe(console->line, console->len);
	}
}

void app_console_counters(struct app_console *console,
			  const uint32_t counters[HOPSEAL_REASON_COUNT])
{
	begin(console, "counters");
	field_counters(console, counters);
	end(console);
}

void app_console_answer(struct app_console *console, int err)
{
	begin(console, err == 0 ? "ok" : "error");
	if (err != 0) {
		field_text(console, "reason", error_name(err));
	}
	end(console);
}
