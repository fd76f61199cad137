/* SPDX-License-Identifier: Apache-2.0 */

#include "world.h"

#include "channel.h"
#include "linksec/frame.h"

#define AIR_TIME      3000
#define CURVE_TIME    10000
#define PATH_LOSS_DB  60
#define SETTLING_TIME HOPSEAL_SECONDS(30)
/* More than it takes all nodes to drop their queues, one frame for each timer. */
#define INSTANT_MAX   200

enum cause {
	TIMER,
	SENT,
	CURVE,
	CAUSES,
};

enum fate {
	ARRIVES,
	LOST,
	ACK_LOST,
	BUSY,
};

/* What a reboot loses. */
struct chip {
	uint64_t due[CAUSES];
	struct hopseal_addr addr;
	bool listening;
	/* A bit for each node, by number, whose ACKs say that a frame waits. */
	uint8_t pending;
	struct hopseal_span frame;
	int8_t dbm;
	struct hopseal_curve_job *job;
};

struct device {
	/* First, since it is the context of every operation. */
	struct hopseal_standalone app;
	struct chip chip;
	struct host_flash flash;
};

static struct world {
	struct device devices[WORLD_MEMBERS];
	uint64_t now;
	uint64_t entropy;
	uint32_t fates;
	unsigned int steps_this_instant;
} world, snapshot;

static const bool in_range[WORLD_MEMBERS][WORLD_MEMBERS] = {
	[WORLD_SINK] = {[WORLD_ROUTER] = true, [WORLD_NEWCOMER] = true},
	[WORLD_ROUTER] = {[WORLD_SINK] = true, [WORLD_LEAF] = true, [WORLD_NEWCOMER] = true},
	[WORLD_LEAF] = {[WORLD_ROUTER] = true},
	[WORLD_NEWCOMER] = {[WORLD_SINK] = true, [WORLD_ROUTER] = true},
};

static struct chip *chip_of(void *ctx)
{
	return &((struct device *)ctx)->chip;
}

static uint64_t now(void *ctx)
{
	return world.now;
}

static void timer_set(void *ctx, uint64_t at)
{
	chip_of(ctx)->due[TIMER] = at;
}

static int entropy(void *ctx, uint8_t *out, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		out[i] = (uint8_t)host_mix(world.entropy++);
	}
	return 0;
}

static void radio_configure(void *ctx, const struct hopseal_addr *addr, uint16_t pan_id,
			    uint8_t channel)
{
	fuzz_require(channel >= 11 && channel <= 26 && pan_id != 0xffff, "the network can exist");
	chip_of(ctx)->addr = *addr;
}

static void radio_listen(void *ctx, bool on)
{
	chip_of(ctx)->listening = on;
}

static void require_level(void *ctx, int8_t dbm)
{
	const struct hopseal_radio_table *radio = &hopseal_radio_nrf52840;
	bool exists = false;

	for (size_t i = 0; i < radio->count; i++) {
		exists |= radio->levels[i].dbm == dbm;
	}
	fuzz_require(exists, "a power is one of the radio's levels");
}

static void radio_send(void *ctx, const uint8_t *frame, size_t len, int8_t dbm)
{
	struct chip *chip = chip_of(ctx);

	fuzz_require(chip->due[SENT] == HOPSEAL_NEVER, "one frame is sent at a time");
	fuzz_require(len <= HOPSEAL_FRAME_MAX, "a frame fits");
	require_level(ctx, dbm);
	chip->frame = hopseal_span_of(frame, len);
	chip->dbm = dbm;
	chip->due[SENT] = world.now + AIR_TIME;
}

static uint8_t bit_of(const struct hopseal_addr *addr)
{
	return (uint8_t)(1U << world_number(addr) % 8);
}

static void radio_pending(void *ctx, const struct hopseal_addr *addr, bool pending)
{
	struct chip *chip = chip_of(ctx);

	chip->pending = pending ? chip->pending | bit_of(addr) : chip->pending & ~bit_of(addr);
}

static void curve_start(void *ctx, struct hopseal_curve_job *job)
{
	struct chip *chip = chip_of(ctx);

	fuzz_require(chip->due[CURVE] == HOPSEAL_NEVER, "one curve job runs at a time");
	chip->job = job;
	chip->due[CURVE] = world.now + CURVE_TIME;
}

static int load(void *ctx, enum hopseal_record record, uint8_t *out, size_t size)
{
	const struct hopseal_flash flash = host_flash_ops(&((struct device *)ctx)->flash);

	return hopseal_store_load(&flash, host_flash_offset(record), record, out, size);
}

static int save(void *ctx, enum hopseal_record record, const uint8_t *data, size_t len)
{
	const struct hopseal_flash flash = host_flash_ops(&((struct device *)ctx)->flash);

	return hopseal_store_save(&flash, host_flash_offset(record), record, data, len);
}

static bool print(void *ctx, const char *line, size_t len)
{
	fuzz_require(len >= 2 && line[0] == '{' && line[len - 1] == '}' && line[len] == '\0',
		     "a console line is one whole object");
	for (size_t i = 0; i < len; i++) {
		fuzz_require(line[i] >= ' ' && line[i] <= '~', "a console line is printable");
	}
	return true;
}

static bool print_frame(void *ctx, const char *frame, size_t len)
{
	fuzz_require(strcspn(frame, "\t\n\r\x1b {") == len, "a frame means nothing to a console");
	return true;
}

static int temperature(void *ctx, int32_t *centi_celsius)
{
	*centi_celsius = 2125;
	return 0;
}

static void on_datagram(void *ctx, const struct hopseal_datagram *datagram)
{
	/* An uncompressed packet has a dispatch byte before it. */
	fuzz_require(datagram->len <= 1 + HOPSEAL_MTU, "a datagram is within the MTU");
	fuzz_touch(hopseal_span_of(datagram->data, datagram->len));
}

static const struct hopseal_port port = {
	.radio = &hopseal_radio_nrf52840,
	.now = now,
	.timer_set = timer_set,
	.entropy = entropy,
	.radio_configure = radio_configure,
	.radio_listen = radio_listen,
	.radio_send = radio_send,
	.radio_ack_power = require_level,
	.radio_pending = radio_pending,
	.curve_start = curve_start,
	.load = load,
	.save = save,
};

static const struct hopseal_platform platform = {
	.port = &port,
	.firmware = "host",
	.write = print,
	.write_frame = print_frame,
	.temperature = temperature,
	.observer = {.datagram = on_datagram},
};

struct hopseal_addr world_addr(unsigned int number)
{
	return (struct hopseal_addr){{0x02, 0x48, 0x53, 0x00, 0x00, 0x00, 0x10, (uint8_t)number}};
}

unsigned int world_number(const struct hopseal_addr *addr)
{
	return addr->bytes[sizeof(addr->bytes) - 1];
}

struct hopseal_standalone *world_app(enum world_member member)
{
	return &world.devices[member].app;
}

struct host_flash *world_flash(enum world_member member)
{
	return &world.devices[member].flash;
}

bool world_is_running(enum world_member member)
{
	return world.devices[member].app.device.running;
}

struct blob world_identity(enum world_member member)
{
	static const enum hopseal_role roles[] = {HOPSEAL_ROLE_SINK, HOPSEAL_ROLE_ROUTER,
						  HOPSEAL_ROLE_LEAF, HOPSEAL_ROLE_ROUTER};
	const struct claims claims = {.addr = world_addr(member),
				      .serial = 1 + member,
				      .role = roles[member],
				      .key = key_pair_of(1 + member)};
	struct identity identity = {.key = claims.key,
				    .authority = key_pair_of(0),
				    .channel = 26,
				    .pan_id = WORLD_PAN_ID};

	identity.credential = authority_credential(&identity.authority, &claims);
	identity.settings.given[HOPSEAL_SETTING_READING_INTERVAL] = true;
	identity.settings.values[HOPSEAL_SETTING_READING_INTERVAL] = 10000;
	identity.settings.given[HOPSEAL_SETTING_POLL_INTERVAL] = member == WORLD_LEAF;
	identity.settings.values[HOPSEAL_SETTING_POLL_INTERVAL] = 2000;
	return identity_record(&identity);
}

struct blob world_revocations(size_t count)
{
	const struct key_pair authority = key_pair_of(0);
	uint32_t serials[128] = {1 + WORLD_LEAF};

	for (size_t i = 1; i < HOPSEAL_COUNT(serials); i++) {
		serials[i] = 100 + (uint32_t)i;
	}
	return authority_revocations(&authority, 1, serials,
				     HOPSEAL_MIN(count, HOPSEAL_COUNT(serials)));
}

static void power_off(struct device *device)
{
	device->chip = (struct chip){.due = {HOPSEAL_NEVER, HOPSEAL_NEVER, HOPSEAL_NEVER}};
}

void world_boot(enum world_member member)
{
	power_off(&world.devices[member]);
	(void)hopseal_standalone_start(world_app(member), &platform, &hopseal_application);
}

void world_receive(enum world_member member, struct hopseal_span frame, int8_t rssi_dbm)
{
	struct hopseal_span copy = fuzz_copy(frame);

	hopseal_node_received(&world_app(member)->node, copy.data, copy.len, rssi_dbm);
	fuzz_free(copy);
}

static enum hopseal_tx_result transmit(enum world_member from)
{
	const struct chip *sender = &world.devices[from].chip;
	struct hopseal_reader r = hopseal_reader_of(sender->frame);
	enum fate fate = (enum fate)(world.fates & 3U);
	enum hopseal_tx_result result;
	struct hopseal_frame frame;

	world.fates >>= 2;
	hopseal_frame_get_header(&r, &frame);
	fuzz_require(!r.failed, "a node sends only frames that a node can read");
	if (fate == BUSY) {
		return HOPSEAL_TX_BUSY;
	}
	result = frame.ack_request ? HOPSEAL_TX_NO_ACK : HOPSEAL_TX_DONE;
	for (enum world_member to = WORLD_SINK; to < WORLD_MEMBERS && fate != LOST; to++) {
		const struct chip *chip = &world.devices[to].chip;
		bool addressed = hopseal_addr_equal(&frame.destination, &chip->addr);

		if (!in_range[from][to] || !chip->listening ||
		    !(addressed || hopseal_frame_is_broadcast(&frame))) {
			continue;
		}
		if (addressed && frame.ack_request && fate == ARRIVES) {
			result = (chip->pending & bit_of(&frame.source)) != 0
					 ? HOPSEAL_TX_DONE_PENDING
					 : HOPSEAL_TX_DONE;
		}
		world_receive(to, sender->frame, (int8_t)(sender->dbm - PATH_LOSS_DB));
	}
	return result;
}

void world_step(void)
{
	enum world_member member = WORLD_SINK;
	enum cause cause = TIMER;
	uint64_t at = HOPSEAL_NEVER;
	struct device *device;

	for (enum world_member m = WORLD_SINK; m < WORLD_MEMBERS; m++) {
		for (enum cause c = TIMER; c < CAUSES; c++) {
			if (world.devices[m].chip.due[c] < at) {
				at = world.devices[m].chip.due[c];
				member = m;
				cause = c;
			}
		}
	}
	if (at == HOPSEAL_NEVER) {
		return;
	}
	world.steps_this_instant = at > world.now ? 0 : world.steps_this_instant + 1;
	fuzz_require(world.steps_this_instant < INSTANT_MAX, "no node spins on its timer");
	world.now = HOPSEAL_MAX(world.now, at);
	device = &world.devices[member];
	device->chip.due[cause] = HOPSEAL_NEVER;
	if (cause == TIMER) {
		hopseal_standalone_timer(&device->app);
	} else if (cause == SENT) {
		hopseal_node_sent(&device->app.node, transmit(member));
	} else {
		hopseal_curve_run(device->chip.job);
		hopseal_node_curve_done(&device->app.node);
	}
}

void world_jump(uint64_t microseconds)
{
	world.now += microseconds;
	world.steps_this_instant = 0;
}

void world_disturb(uint32_t pattern)
{
	world.fates = pattern;
}

void world_create(void)
{
	struct hopseal_node_info leaf;

	for (enum world_member member = WORLD_SINK; member < WORLD_MEMBERS; member++) {
		const struct blob identity = world_identity(member);

		host_flash_init(world_flash(member));
		flash_provision(&world_flash(member)->image, HOPSEAL_RECORD_IDENTITY, &identity);
		world_boot(member);
		fuzz_require(world_is_running(member), "a member starts");
	}
	/* Its console stays usable, as on a node that has halted. */
	power_off(&world.devices[WORLD_NEWCOMER]);
	memset(&world_app(WORLD_NEWCOMER)->node, 0, sizeof(struct hopseal_node));
	world_app(WORLD_NEWCOMER)->device.running = false;

	while (world.now < SETTLING_TIME) {
		world_step();
	}
	fuzz_require(hopseal_node_info(&world_app(WORLD_LEAF)->node, &leaf) == 0 &&
			     leaf.has_parent && leaf.depth == 2,
		     "the network forms");
	snapshot = world;
}

void world_restore(void)
{
	world = snapshot;
}
