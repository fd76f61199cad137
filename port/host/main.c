/* SPDX-License-Identifier: Apache-2.0 */

/*
 * hopseal-host: the program behind `hopseal sim --engine host`. It obeys a script on its standard
 * input, writes the run's files in the current folder, and prints the virtual time as it passes.
 * Times are microseconds, BYTES are as words.h says, and a PLACE is X Y FLOOR.
 *
 *   network 1 SEED LOSS_AT_1M EXPONENT FLOOR_LOSS FLOOR_HEIGHT SHADOWING FADING NOISE
 *   salt NUMBER                         gives the nodes that follow other entropy
 *   node LOG_NAME PLACE UPTIME IDENTITY_BYTES
 *   supply NODE FARADS FULL_VOLTS RESTART_VOLTS PANEL_WATTS DAYLIGHT
 *   image NODE BYTES                    gives it a bootloader, and this image to run
 *   run UNTIL
 *   power_on NODE, power_off NODE, reboot NODE
 *   flash_cut NODE OPERATION            its power fails for a second in that write or erase
 *   battery NODE MILLIVOLTS
 *   move NODE PLACE
 *   loss FROM_NODE TO_NODE DB
 *   measured                            nodes hear one another only over links
 *   link FROM_NODE TO_NODE CHANNEL GAIN_DB FLOOR_DBM
 *   noise CHANNEL DBM DUTY
 *   drift NODE PPM
 *   totals                              what each node has drawn so far, into totals.csv
 *   console NODE BYTES
 *   wire DESCRIPTOR                     a socket to another program, as peer.h says
 *   tap NODE                            what leaves its serial port goes over the wire
 *   inject PLACE DBM BYTES
 *   replay FROM TO DELAY PLACE DBM      each frame that begins in that time, again after DELAY
 *
 * `network` comes first, with the version of this format. An error ends the program with status 1.
 */

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "alloc.h"
#include "output.h"
#include "peer.h"
#include "words.h"

#define SCRIPT_VERSION 1
#define NODES_MAX      4096
#define REAL_MAX       1e9
#define TIME_MAX       (UINT64_C(1000000) * UINT32_MAX)
#define DRIFT_MAX_PPM  500000
#define CUT_US         1000000
#define PROGRESS_STEPS 4096

struct replay {
	uint64_t from;
	uint64_t to;
	uint64_t delay;
	struct host_position position;
	int8_t dbm;
};

struct script {
	struct host_network *network;
	struct host_output output;
	struct replay *replays;
	size_t replay_count;
	uint32_t salt;
	struct host_peer peer;
	bool tapped[NODES_MAX];
	/* Since the time was last printed. */
	size_t steps;
	/* Where the network is running to. */
	uint64_t limit;
};

static struct host_position get_place(struct host_words *words)
{
	struct host_position position;

	position.x = host_word_real(words, REAL_MAX);
	position.y = host_word_real(words, REAL_MAX);
	position.floor = (int)host_word_real(words, REAL_MAX);
	return position;
}

static struct host_node *get_node(const struct script *script, struct host_words *words)
{
	struct host_node *node =
		host_network_node(script->network, host_word_uint(words, NODES_MAX));

	words->failed |= node == NULL;
	return node;
}

static uint8_t get_channel(struct host_words *words)
{
	uint8_t channel = (uint8_t)host_word_uint(words, HOST_LAST_CHANNEL);

	words->failed |= channel < HOST_FIRST_CHANNEL;
	return channel;
}

static void on_frame(void *ctx, struct host_node *sender, const struct host_frame *frame)
{
	struct script *script = ctx;
	uint64_t now = host_network_now(script->network);

	host_output_frame(&script->output, sender, frame);
	for (size_t i = 0; i < script->replay_count; i++) {
		const struct replay *replay = &script->replays[i];

		if (now >= replay->from && now < replay->to) {
			struct host_frame copy = *frame;

			copy.dbm = replay->dbm;
			host_network_inject(script->network, now + replay->delay, replay->position,
					    &copy);
		}
	}
}

static void on_line(void *ctx, struct host_node *node, const char *line)
{
	struct script *script = ctx;

	host_output_line(&script->output, node, line);
}

static void on_serial(void *ctx, struct host_node *node, const uint8_t *bytes, size_t len)
{
	struct script *script = ctx;

	if (script->tapped[node->index]) {
		host_peer_send(&script->peer, node, bytes, len);
	}
}

static void do_network(struct script *script, struct host_words *words)
{
	struct host_channel channel;

	words->failed |= host_word_uint(words, UINT64_MAX) != SCRIPT_VERSION;
	channel.seed = host_word_uint(words, UINT64_MAX);
	channel.loss_at_1m_db = host_word_real(words, REAL_MAX);
	channel.exponent = host_word_real(words, REAL_MAX);
	channel.floor_loss_db = host_word_real(words, REAL_MAX);
	channel.floor_height_m = host_word_real(words, REAL_MAX);
	channel.shadowing_db = host_word_real(words, REAL_MAX);
	channel.fading_db = host_word_real(words, REAL_MAX);
	channel.noise_dbm = host_word_real(words, REAL_MAX);
	if (host_words_done(words)) {
		script->network = host_network_new(&channel);
		script->network->observer =
			(struct host_observer){.ctx = script, .frame = on_frame, .line = on_line};
		host_output_open(&script->output, script->network);
	}
}

static void do_salt(struct script *script, struct host_words *words)
{
	script->salt = (uint32_t)host_word_uint(words, INT32_MAX);
}

static void do_node(struct script *script, struct host_words *words)
{
	struct host_node *node;

	words->failed |= host_network_size(script->network) == NODES_MAX ||
			 !host_output_add_log(&script->output, host_word(words));
	node = host_network_add(script->network, get_place(words));
	/* Each boot draws its entropy by its number. */
	node->boots = script->salt;
	node->uptime_us = host_word_uint(words, INT64_MAX);
	(void)host_word_bytes(words,
			      &node->flash.image.bytes[host_flash_offset(HOPSEAL_RECORD_IDENTITY)],
			      HOPSEAL_STORE_SIZE);
}

static void do_supply(struct script *script, struct host_words *words)
{
	struct host_node *node = get_node(script, words);
	struct host_harvester harvester;

	harvester.farads = host_word_real(words, REAL_MAX);
	harvester.full_volts = host_word_real(words, REAL_MAX);
	harvester.restart_volts = host_word_real(words, REAL_MAX);
	harvester.panel_watts = host_word_real(words, REAL_MAX);
	harvester.daylight_us = host_word_uint(words, TIME_MAX);
	words->failed = !host_words_done(words) || !host_supply_fit(node, &harvester);
}

static void do_image(struct script *script, struct host_words *words)
{
	struct host_node *node = get_node(script, words);
	uint8_t image[HOPSEAL_SECTOR_SIZE];
	size_t len = host_word_bytes(words, image, sizeof(image));

	words->failed = !host_words_done(words) || !host_slots_fit(node, image, len);
}

static void do_wire(struct script *script, struct host_words *words)
{
	int descriptor = (int)host_word_uint(words, INT_MAX);

	words->failed = !host_words_done(words) || script->peer.in != NULL ||
			!host_peer_open(&script->peer, script->network, descriptor);
	script->network->observer.serial = on_serial;
}

static void do_tap(struct script *script, struct host_words *words)
{
	const struct host_node *node = get_node(script, words);

	words->failed |= script->peer.out == NULL;
	if (host_words_done(words)) {
		script->tapped[node->index] = true;
	}
}

static bool must_pause(void *ctx)
{
	struct script *script = ctx;

	return ++script->steps > PROGRESS_STEPS || script->peer.due < script->limit;
}

static void print_time(struct script *script)
{
	(void)printf("%" PRIu64 "\n", host_network_now(script->network));
	(void)fflush(stdout);
	script->steps = 0;
}

static void do_run(struct script *script, struct host_words *words)
{
	struct host_network *network = script->network;
	struct host_peer *peer = &script->peer;
	uint64_t until = host_word_uint(words, TIME_MAX);
	bool more = host_words_done(words);

	while (more && network->fault == NULL) {
		if (peer->due <= host_network_now(network)) {
			host_peer_turn(peer);
		}
		if (peer->wants_flush) {
			host_output_flush(&script->output);
		}
		script->limit = peer->due < until ? peer->due : until;
		more = host_network_run(network, script->limit, must_pause, script) ||
		       script->limit < until;
		if (!more || script->steps > PROGRESS_STEPS || peer->wants_flush) {
			print_time(script);
		}
		peer->wants_flush = false;
	}
}

static void apply(struct script *script, struct host_words *words,
		  void (*action)(struct host_node *node))
{
	struct host_node *node = get_node(script, words);

	if (host_words_done(words)) {
		action(node);
	}
}

static void do_power_on(struct script *script, struct host_words *words)
{
	apply(script, words, host_node_power_on);
}

static void do_power_off(struct script *script, struct host_words *words)
{
	apply(script, words, host_node_power_off);
}

static void do_reboot(struct script *script, struct host_words *words)
{
	apply(script, words, host_node_reboot);
}

static void do_flash_cut(struct script *script, struct host_words *words)
{
	struct host_node *node = get_node(script, words);
	uint32_t operation = (uint32_t)host_word_uint(words, UINT32_MAX);

	if (host_words_done(words)) {
		node->flash.cut_in = operation;
		node->cut_us = CUT_US;
	}
}

static void do_battery(struct script *script, struct host_words *words)
{
	struct host_node *node = get_node(script, words);
	int32_t millivolts = (int32_t)host_word_uint(words, INT32_MAX);

	if (host_words_done(words)) {
		node->battery_mv = millivolts;
	}
}

static void do_move(struct script *script, struct host_words *words)
{
	struct host_node *node = get_node(script, words);
	struct host_position position = get_place(words);

	if (host_words_done(words)) {
		node->radio.antenna.position = position;
	}
}

static void do_loss(struct script *script, struct host_words *words)
{
	const struct host_node *from = get_node(script, words);
	struct host_node *to = get_node(script, words);
	double db = host_word_real(words, REAL_MAX);

	if (host_words_done(words)) {
		host_radio_loss(&from->radio, &to->radio, db);
	}
}

static void do_measured(struct script *script, struct host_words *words)
{
	script->network->medium.air.measured = true;
}

static void do_link(struct script *script, struct host_words *words)
{
	const struct host_node *from = get_node(script, words);
	const struct host_node *to = get_node(script, words);
	uint8_t channel = get_channel(words);
	struct host_air *air = &script->network->medium.air;
	struct host_link link;

	link.gain_db = host_word_real(words, REAL_MAX);
	link.floor_dbm = host_word_real(words, REAL_MAX);
	words->failed |= !air->measured;
	if (host_words_done(words)) {
		link.from = (int)from->index;
		host_links_set(&air->links, to->index, channel, link);
	}
}

static void do_noise(struct script *script, struct host_words *words)
{
	uint8_t channel = get_channel(words);
	struct host_interference source;

	source.dbm = host_word_real(words, REAL_MAX);
	source.duty = host_word_real(words, 1);
	if (host_words_done(words)) {
		script->network->medium.air.interference[channel] = source;
	}
}

static void do_drift(struct script *script, struct host_words *words)
{
	struct host_node *node = get_node(script, words);
	int32_t ppm = (int32_t)host_word_real(words, DRIFT_MAX_PPM);

	if (host_words_done(words)) {
		host_node_drift(node, ppm);
	}
}

static void do_totals(struct script *script, struct host_words *words)
{
	host_output_totals(&script->output);
}

static void do_console(struct script *script, struct host_words *words)
{
	struct host_node *node = get_node(script, words);
	uint8_t line[256] = {0};

	(void)host_word_bytes(words, line, sizeof(line) - 1);
	if (host_words_done(words)) {
		host_node_type(node, (const char *)line);
	}
}

static void do_inject(struct script *script, struct host_words *words)
{
	struct host_position position = get_place(words);
	struct host_frame frame = {.dbm = (int8_t)host_word_real(words, INT8_MAX)};

	frame.len = host_word_bytes(words, frame.data, sizeof(frame.data));
	host_network_inject(script->network, host_network_now(script->network), position, &frame);
}

static void do_replay(struct script *script, struct host_words *words)
{
	struct replay replay;

	replay.from = host_word_uint(words, TIME_MAX);
	replay.to = host_word_uint(words, TIME_MAX);
	replay.delay = host_word_uint(words, TIME_MAX);
	replay.position = get_place(words);
	replay.dbm = (int8_t)host_word_real(words, INT8_MAX);
	/* A replay that overlapped its own capture would feed on itself. */
	words->failed |= replay.from + replay.delay < replay.to;
	script->replays = host_grow(script->replays, script->replay_count, sizeof(replay));
	script->replays[script->replay_count++] = replay;
}

static bool obey(struct script *script, struct host_words *words)
{
	static const struct {
		const char *name;
		void (*run)(struct script *script, struct host_words *words);
	} commands[] = {
		{"network", do_network},
		{"node", do_node},
		{"run", do_run},
		{"power_on", do_power_on},
		{"power_off", do_power_off},
		{"reboot", do_reboot},
		{"move", do_move},
		{"loss", do_loss},
		{"console", do_console},
		{"inject", do_inject},
		{"replay", do_replay},
		{"supply", do_supply},
		{"measured", do_measured},
		{"link", do_link},
		{"noise", do_noise},
		{"drift", do_drift},
		{"totals", do_totals},
		{"wire", do_wire},
		{"tap", do_tap},
		{"salt", do_salt},
		{"image", do_image},
		{"flash_cut", do_flash_cut},
		{"battery", do_battery},
	};
	const char *name = host_word(words);

	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		if (strcmp(name, commands[i].name) == 0 &&
		    (script->network == NULL) == (commands[i].run == do_network)) {
			commands[i].run(script, words);
			return host_words_done(words);
		}
	}
	return false;
}

int main(void)
{
	static char line[2 * HOPSEAL_STORE_SIZE + 1024];
	struct script script = {.peer.due = UINT64_MAX};
	const char *fault = NULL;
	size_t number = 0;

	while (fault == NULL && fgets(line, sizeof(line), stdin) != NULL) {
		struct host_words words = {.rest = line, .failed = strchr(line, '\n') == NULL};

		number++;
		fault = obey(&script, &words) && script.network != NULL ? script.network->fault
									: "not a valid command";
	}
	if (script.network != NULL) {
		host_output_close(&script.output);
		fault = fault != NULL ? fault : script.network->fault;
	} else if (fault == NULL) {
		fault = "the script is empty";
	}
	if (fault != NULL) {
		(void)fprintf(stderr, "hopseal-host: script line %zu: %s\n", number, fault);
	}
	host_peer_close(&script.peer);
	host_network_free(script.network);
	free(script.replays);
	return fault == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}
