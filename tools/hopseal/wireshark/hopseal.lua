-- SPDX-License-Identifier: Apache-2.0
--
-- Dissects Hopseal's handshakes (UDP 61616), readings (61617), control messages (61618) and test
-- traffic (61619). Wireshark itself decrypts the frames and expands 6LoWPAN. For Lua 5.2 to 5.4.

local HANDSHAKE_PORT, READING_PORT, CONTROL_PORT, TRAFFIC_PORT = 61616, 61617, 61618, 61619
local VALUES_PORT, UPDATE_PORT = 61620, 61621

local HANDSHAKES = {
	"EDHOC message_1", "EDHOC message_2", "EDHOC message_3", "EDHOC message_4",
	"Cookie", "Wait", "Refusal", "Hint", "Abort", "Open list request", "Open list part",
}
local REFUSALS = { "busy", "full", "no session", "rejected" }
local CONTROLS = {
	"Hello", "Key update", "List request", "List part", "Link report", "Beacon", "Status", "Alarm",
	"Push back", [16] = "Prefix", [17] = "Holding",
}
local RESETS = { [0] = "unknown", "power", "pin", "request", "fault", "watchdog" }
local READINGS = { "Reading", "Signed reading", "Challenge" }
-- In the order of include/hopseal/counters.h.
local REASONS = {
	"frame_malformed", "frame_misaddressed", "unsecured", "level_too_low", "unknown_key",
	"bad_mic", "replay", "duplicate", "message_malformed", "handshake_malformed",
	"handshake_unexpected", "handshake_unproven", "handshake_timeout", "handshake_busy",
	"handshake_refused", "cookie_needed", "rate_limited", "credential_damaged",
	"credential_foreign", "credential_revoked", "credential_address", "credential_unknown",
	"revocation_invalid", "table_full", "peer_full", "evicted", "link_silent", "key_expired",
	"no_entropy", "crypto_failed", "storage_failed", "too_big", "queue_full", "no_route",
	"undeliverable", "peer_rebooted", "hop_limit", "loop", "role", "reassembly_full",
	"reassembly_timeout", "fragment_invalid", "port_overrun", "no_energy",
	"setting_ignored", "radio_failed", "console_overrun", "channel_busy", "pushed_back",
	"route_evicted", "too_deep", "sample_dropped", "seal_broken", "page_invalid", "order_invalid",
}

local hopseal = Proto("hopseal", "Hopseal")
local malformed = ProtoExpert.new("hopseal.malformed", "Malformed Hopseal message",
	expert.group.MALFORMED, expert.severity.ERROR)
hopseal.experts = { malformed }

local fields, kinds, all_fields = {}, {}, {}

local function define(name, kind, label, ...)
	fields[name], kinds[name] = ProtoField[kind]("hopseal." .. name, label, ...), kind
	all_fields[#all_fields + 1] = fields[name]
end

define("handshake", "uint8", "Handshake message", base.DEC, HANDSHAKES, 0xf0)
define("more", "bool", "More fragments", 8, nil, 0x08)
define("fragment", "uint8", "Fragment", base.DEC, nil, 0x07)
define("exchange", "uint8", "Exchange")
define("held_serial", "uint32", "Serial of the peer's credential that the sender holds")
define("cookie", "bytes", "Cookie")
define("refusal", "uint8", "Refusal", base.DEC, REFUSALS)
define("method", "uint8", "EDHOC method")
define("suite", "int32", "EDHOC cipher suite")
define("g_x", "bytes", "Ephemeral key G_X")
define("edhoc", "bytes", "EDHOC bytes")

define("control", "uint8", "Control message", base.DEC, CONTROLS)
define("wants_answer", "bool", "Wants an answer")
define("held_key_index", "uint8", "Index of the peer's broadcast key that the sender holds")
define("broadcast_key_index", "uint8", "Broadcast key index")
define("broadcast_key", "bytes", "Broadcast key")
define("broadcast_counter", "uint32", "Broadcast frame counter")
define("list_version", "uint32", "Revocation list version")
define("uptime_ms", "uint32", "Uptime (ms)")
define("poll_ms", "uint32", "Poll interval (ms)")
define("capabilities", "uint32", "Capabilities", base.HEX)
define("sink", "bytes", "The sender's sink")
define("wake_ms", "uint32", "Wake interval (ms)")
define("sleeping_depth", "int32", "Depth of a sleeping router")
define("timed_frame", "uint32", "Frame that the window is timed from", base.HEX)
define("window_us", "uint32", "From that frame to the middle of the window (us)")
define("window_generation", "uint8", "Changes when the window moves")
define("charter_version", "uint32", "Charter version")
define("order_version", "uint32", "Channel order version")
define("object", "uint32", "Kind of object (1 charter, 2 channel order)")
define("move_in_ms", "uint32", "Time until the move (ms)")
define("list_offset", "uint32", "Offset in the list")
define("list_size", "uint32", "Size of the list")
define("list_part", "bytes", "Part of the list")
define("to_parent", "bool", "The receiver is the sender's parent")
define("depth", "int32", "Depth (-1 offers no path)")
define("cost", "uint32", "Path cost")
define("epoch", "uint8", "Path epoch")
define("number", "uint32", "Sequence number of the route")
define("pace_ms", "uint32", "Pace (ms)")
define("asked", "int32", "Sequence number asked for (-1 for none)")
define("renew", "bool", "The routes through the receiver were forgotten")
define("seeks", "uint32", "What the sender seeks", base.HEX)
define("first_refused", "uint8", "Frame that bit 0 stands for")
define("refused", "uint32", "Frames refused", base.HEX)
define("missed", "uint8", "Frame that never came")
define("noise_dbm", "int32", "Noise floor (dBm; 127 if not measured)")
define("received", "uint8", "Frames received, modulo 256")
define("heard_key_index", "uint8", "Key index of the newest frame heard")
define("heard_counter", "uint32", "Its frame counter, modulo 65536")
define("rssi", "int32", "Heard at (dBm)")
define("dbm", "int32", "Transmit power (dBm)")
define("has_room", "bool", "Has room for a child")
define("parent_suffix", "uint32", "Last four bytes of the parent", base.HEX)
define("parent", "bytes", "Parent")
define("prefix", "bytes", "Prefix (zeros for none)")
define("token", "uint32", "Token", base.HEX)
define("quality", "uint8", "Link quality (percent)")
define("mean_nw", "uint32", "Mean power (nW)")
define("lifetime_hours", "uint32", "Battery lifetime (h)")
define("reason", "uint8", "Refusal counter", base.DEC, REASONS)
define("count", "uint32", "Count")
define("reset", "uint8", "Last reset", base.DEC, RESETS)
define("faults", "uint8", "Faults in a row")
define("lifetime_capped", "bool", "The lifetime is capped at the shelf life")
for _, part in ipairs({ "major", "minor", "revision", "build" }) do
	define(part, "uint32", "Firmware version, " .. part)
end
define("mic_failures", "uint32", "MIC failures")

define("reading", "uint8", "Application message", base.DEC, READINGS)
define("boot", "uint32", "Boot identifier")
define("seq", "uint32", "Sequence")
define("celsius", "double", "Degrees Celsius")
define("challenge", "bytes", "Challenge")
define("credential", "bytes", "Credential")
define("signature", "bytes", "Signature (not verified here)")

define("traffic", "uint32", "Test datagram")
define("page", "uint8", "Kind of datagram for an image")
hopseal.fields = all_fields

-- A cursor over a message. What does not fit raises BAD, which becomes an expert item.
local BAD = {}
local UNSIGNED, NEGATIVE, BYTES, ARRAY, MAP, SIMPLE = 0, 1, 2, 4, 5, 7
local FALSE, TRUE = 20, 21
local Reader = {}
Reader.__index = Reader

local function need(condition)
	if not condition then
		error(BAD)
	end
end

local function reader(tvb, tree, at, stop)
	return setmetatable({ tvb = tvb, tree = tree, at = at, stop = stop }, Reader)
end

function Reader:take(length)
	need(length > 0 and length <= self.stop - self.at)
	self.at = self.at + length
	return self.tvb(self.at - length, length)
end

function Reader:raw(name, length)
	local range = self:take(length)
	self.tree:add(fields[name], range)
	return range
end

function Reader:rest(name)
	self:raw(name, self.stop - self.at)
end

-- Reads a CBOR head and gives its argument, its major type and its range.
function Reader:head(wanted)
	local start, first = self.at, self:take(1):uint()
	local major, value = math.floor(first / 32), first % 32
	need(value <= 26 and (wanted == nil or major == wanted))
	if value >= 24 then
		value = self:take(({ 1, 2, 4 })[value - 23]):uint()
	end
	return value, major, self.tvb(start, self.at - start)
end

function Reader:integer()
	local value, major, range = self:head()
	need(major == UNSIGNED or major == NEGATIVE)
	return major == UNSIGNED and value or -1 - value, range
end

-- Reads a byte string and gives a cursor over its contents.
function Reader:inner()
	local length = self:head(BYTES)
	need(length <= self.stop - self.at)
	self.at = self.at + length
	return reader(self.tvb, self.tree, self.at - length, self.at)
end

local LIMITS = { uint8 = { 0, 255 }, uint32 = { 0, 2 ^ 32 - 1 }, int32 = { -2 ^ 31, 2 ^ 31 - 1 } }

-- Reads one CBOR item of the type that the field has, shows it, and gives it if it is a number.
function Reader:item(name)
	if kinds[name] == "bytes" then
		local contents = self:inner()
		if contents.at < contents.stop then
			contents:rest(name)
		end
	elseif kinds[name] == "bool" then
		local value, _, range = self:head(SIMPLE)
		need(value == FALSE or value == TRUE)
		self.tree:add(fields[name], range, value == TRUE)
	else
		local value, range = self:integer()
		need(value >= LIMITS[kinds[name]][1] and value <= LIMITS[kinds[name]][2])
		self.tree:add(fields[name], range, value)
		return value
	end
end

function Reader:items(names)
	local values = {}
	for name in names:gmatch("%S+") do
		values[name] = self:item(name)
	end
	return values
end

-- Items that an earlier release leaves out.
function Reader:trailing(names)
	for name in names:gmatch("%S+") do
		if self.at < self.stop then
			self:item(name)
		end
	end
end

local function handshake(r)
	local first = r:raw("handshake", 1)
	local kind, more, index = first:bitfield(0, 4), first:bitfield(4, 1), first:bitfield(5, 3)
	local name = HANDSHAKES[kind]
	r.tree:add(fields.more, first)
	r.tree:add(fields.fragment, first)
	r:raw("exchange", 1)
	need(name and (kind == 2 or kind == 3 or more + index == 0))
	if kind <= 2 and index == 0 then
		r:raw("held_serial", 4)
	end
	if kind == 1 or name == "Cookie" then
		r:raw("cookie", 8)
	end
	if kind == 1 then
		r:items("method suite g_x")
	elseif name == "Open list request" then
		r:items("list_version list_offset")
		r:trailing("object")
	elseif name == "Open list part" then
		r:items("list_version list_offset list_size list_part")
		r:trailing("object move_in_ms")
	elseif name == "Refusal" then
		return "Refusal: " .. (REFUSALS[r:raw("refusal", 1):uint()] or "unknown")
	end
	if kind <= 4 then
		r:rest("edhoc")
	end
	return more + index == 0 and name or string.format("%s, fragment %d", name, index)
end

-- Each control message is a CBOR sequence. A later release may add items at its end.
local CONTROL_ITEMS = {
	"wants_answer held_key_index broadcast_key_index broadcast_key broadcast_counter"
		.. " list_version uptime_ms poll_ms",
	"",
	"list_version list_offset",
	"list_version list_offset list_size list_part",
	"wants_answer to_parent depth cost epoch received heard_key_index heard_counter",
	"dbm has_room parent_suffix depth cost epoch",
	"parent depth dbm quality list_version mean_nw lifetime_hours",
	"mic_failures",
	"first_refused refused",
	[16] = "prefix token",
	[17] = "prefix token",
}

local function control(r)
	local kind = r:item("control")
	local name = CONTROLS[kind]
	need(name)
	local values = r:items(CONTROL_ITEMS[kind])
	if name == "Hello" then
		r:trailing("capabilities sink wake_ms charter_version order_version")
	elseif name == "List request" or name == "List part" then
		r:trailing("object move_in_ms")
	elseif name == "Link report" then
		local samples = r:inner()
		while samples.at < samples.stop do
			local sample = samples:take(1)
			if sample:uint() ~= 0 then
				r.tree:add(fields.rssi, sample, -sample:uint())
			end
		end
		r:trailing("number pace_ms asked renew timed_frame window_us window_generation")
	elseif name == "Push back" then
		r:trailing("missed")
	elseif name == "Beacon" then
		r:trailing("number pace_ms seeks list_version wake_ms sleeping_depth")
		r:trailing("charter_version order_version")
	elseif name == "Status" then
		for _ = 1, r:head(MAP) do
			r:items("reason count")
		end
		if r.at < r.stop then
			r:items("reset faults lifetime_capped major minor revision build")
		end
		r:trailing("noise_dbm prefix")
	end
	if values.dbm then
		return string.format("%s, depth %d, %d dBm", name, values.depth, values.dbm)
	end
	return name
end

local function temperature(r, name)
	local seq = r:items("boot seq").seq
	local hundredths, range = r:integer()
	r.tree:add(fields.celsius, range, hundredths / 100)
	return string.format("%s %.0f, %.2f C", name, seq, hundredths / 100)
end

local function signed_reading(r)
	r:item("credential")
	local cose = r:inner()
	need(cose:head(ARRAY) == 4)
	cose:inner()
	need(cose:head(MAP) == 0)
	local payload = cose:inner()
	need(payload:head(ARRAY) == 5 and payload:integer() == 1)
	local text = temperature(payload, READINGS[2])
	payload:item("challenge")
	cose:item("signature")
	return text
end

local function reading(r)
	local length, kind = r:head(ARRAY), r:item("reading")
	need(length == ({ 4, 3, 2 })[kind])
	if kind == 1 then
		return temperature(r, READINGS[1])
	elseif kind == 2 then
		return signed_reading(r)
	end
	r:item("challenge")
	return READINGS[3]
end

local function traffic(r)
	local range = r:take(math.min(4, r.stop))
	local word = range:le_uint()
	local number = math.floor(word / 4)
	need(word % 4 == 1)
	r.tree:add(fields.traffic, range, number)
	return string.format("Test datagram %.0f", number)
end

local function page(r)
	need(r.stop >= 3)
	local range = r:take(1)
	local kind = range:uint()
	r.tree:add(fields.page, range)
	r:take(2)
	if kind == 0x81 then
		r:take(4)
		return string.format("Request for page %d", r:take(2):uint())
	end
	need(kind < 32 or kind == 0x90 or kind == 0x91)
	return kind < 32 and "Part " .. kind or kind == 0x90 and "Page comes later" or "No such page"
end

local PARSERS = {
	[HANDSHAKE_PORT] = handshake, [READING_PORT] = reading, [CONTROL_PORT] = control,
	[TRAFFIC_PORT] = traffic, [UPDATE_PORT] = page,
}

function hopseal.dissector(tvb, pinfo, root)
	local tree = root:add(hopseal, tvb())
	local parse = PARSERS[pinfo.dst_port] or PARSERS[pinfo.src_port]
	local ok, result = false, BAD
	if parse then
		ok, result = pcall(parse, reader(tvb, tree, 0, tvb:len()))
	end
	if not ok then
		if result ~= BAD then
			error(result, 0)
		end
		tree:add_proto_expert_info(malformed)
		result = "Malformed"
	end
	tree:append_text(": " .. result)
	pinfo.cols.protocol = "Hopseal"
	pinfo.cols.info = result
	return tvb:len()
end

for port in pairs(PARSERS) do
	DissectorTable.get("udp.port"):add(port, hopseal)
end

-- Values go in CoAP, which Wireshark knows. No link key opens what OSCORE has sealed there.
DissectorTable.get("udp.port"):add(VALUES_PORT, Dissector.get("coap"))
