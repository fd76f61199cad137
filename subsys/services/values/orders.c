/* SPDX-License-Identifier: Apache-2.0 */

/*
 * The gateway's commands. Each has a number, by which a repeat is known and only answered again,
 * and a time on our own clock after which it is refused.
 */

#include "services/values/internal.h"

#include "common/cbor.h"

/* The query is the number and the tick of expiry, in hexadecimal. */
#define QUERY_SIZE 8

/* CoAP's header with the longest token, the OSCORE option, the marker and the tag. */
#define OVERHEAD (4 + HOPSEAL_COAP_TOKEN_MAX + 2 + HOPSEAL_OSCORE_TAG_SIZE)

static const char *word_for(int err)
{
	static const struct {
		int number;
		const char *word;
	} words[] = {
		{ETIMEDOUT, "expired"}, {ENOENT, "unknown_value"},  {EPERM, "read_only"},
		{EINVAL, "invalid"},    {ERANGE, "out_of_range"},   {EBUSY, "busy"},
		{EIO, "hardware"},      {ENOTSUP, "not_supported"},
	};

	for (size_t i = 0; i < HOPSEAL_COUNT(words); i++) {
		if (err == -words[i].number) {
			return words[i].word;
		}
	}
	return "failed";
}

static int check(const struct hopseal_value_table *table, const struct hopseal_senml_record *record,
		 int32_t *wanted)
{
	const struct hopseal_value *value;
	int err;

	if (record->index >= table->count) {
		return -ENOENT;
	}
	value = table->entries[record->index].value;
	if (value->set == NULL) {
		return -EPERM;
	}
	if (record->is_bool != (value->type == HOPSEAL_VALUE_BOOL)) {
		return -EINVAL;
	}
	err = hopseal_senml_scale(record, record->is_bool ? 0 : value->decimals, wanted);
	if (err == 0 && (value->min != 0 || value->max != 0) &&
	    (*wanted < value->min || *wanted > value->max)) {
		return -ERANGE;
	}
	return err;
}

static int apply(struct hopseal_values *values, size_t index, int32_t wanted)
{
	const struct hopseal_value_entry *entry = &values->table.entries[index];
	int err = entry->value->set(entry->state, entry->value, wanted);

	return err != 0 ? err : hopseal_table_keep(values, index, wanted, true);
}

/* Goes through a pack, and stops at the first error. */
static int set_each(struct hopseal_values *values, struct hopseal_span pack, bool applies)
{
	struct hopseal_reader r = hopseal_reader_of(pack);
	int err = 0;

	for (size_t left = hopseal_cbor_get_array(&r); left > 0 && err == 0; left--) {
		const struct hopseal_senml_record record = hopseal_senml_get(&r);
		int32_t wanted = 0;

		err = r.failed ? -EINVAL : check(&values->table, &record, &wanted);
		if (err == 0 && applies) {
			err = apply(values, record.index, wanted);
		}
	}
	return err == 0 && !hopseal_reader_done(&r) ? -EINVAL : err;
}

static int set_values(struct hopseal_values *values, struct hopseal_span pack)
{
	int err = set_each(values, pack, false);

	return err != 0 ? err : set_each(values, pack, true);
}

static void put_result(struct hopseal_writer *w, int err)
{
	hopseal_put_u8(w, err == 0 ? HOPSEAL_COAP_CHANGED : HOPSEAL_COAP_BAD_REQUEST);
	if (err != 0) {
		hopseal_coap_put_marker(w);
		hopseal_put(w, (const uint8_t *)word_for(err), strlen(word_for(err)));
	}
}

static void ask_service(const struct hopseal_values *values, uint8_t path,
			struct hopseal_span payload, struct hopseal_writer *w)
{
	const struct hopseal_resource *resource = values->resources;
	struct hopseal_reader request = hopseal_reader_of(payload);
	int err = -ENOTSUP;

	while (resource != NULL && (uint8_t)resource->path != path) {
		resource = resource->next;
	}
	put_result(w, 0);
	hopseal_coap_put_marker(w);
	if (resource != NULL) {
		err = resource->answer(resource->ctx, &request, w);
	}
	if (err != 0) {
		*w = hopseal_writer_of(w->data, w->size);
		put_result(w, err);
	}
}

static void carry_out(struct hopseal_values *values, const struct hopseal_coap *request,
		      uint8_t path, struct hopseal_writer *w)
{
	if (hopseal_values_now(values) >= values->orders.expires_at) {
		put_result(w, -ETIMEDOUT);
	} else if (path == 'v' && request->code == HOPSEAL_COAP_PUT) {
		put_result(w, set_values(values, request->payload));
	} else if (path == 'm' && request->code == HOPSEAL_COAP_POST) {
		if (request->payload.len > 0) {
			hopseal_manage_begin(values, request->payload);
		}
		put_result(w, 0);
		hopseal_coap_put_marker(w);
		hopseal_manage_put_page(values, w);
	} else if (request->code == HOPSEAL_COAP_POST) {
		ask_service(values, path, request->payload, w);
	} else {
		put_result(w, -ENOTSUP);
	}
}

static bool get_query(const struct hopseal_coap *request, uint32_t *id, uint32_t *expiry)
{
	char text[2 * QUERY_SIZE + 1] = {0};
	uint8_t bytes[QUERY_SIZE] = {0};
	struct hopseal_reader r = hopseal_reader_of(hopseal_span_of(bytes, sizeof(bytes)));
	struct hopseal_span query;

	if (hopseal_coap_find(request, HOPSEAL_COAP_URI_QUERY, &query) != 1 ||
	    query.len != sizeof(text) - 1) {
		return false;
	}
	memcpy(text, query.data, query.len);
	if (hopseal_parse_hex(text, bytes, sizeof(bytes)) != QUERY_SIZE) {
		return false;
	}
	*id = hopseal_get_be(&r, 4);
	*expiry = hopseal_get_be(&r, 4);
	return true;
}

static void respond(struct hopseal_values *values, struct hopseal_span token, uint64_t request)
{
	const struct hopseal_orders *orders = &values->orders;
	uint8_t buffer[sizeof(orders->response) + OVERHEAD];
	struct hopseal_writer w = hopseal_writer_of(buffer, sizeof(buffer));

	hopseal_coap_put_header(&w, HOPSEAL_COAP_CHANGED, values->message_id++, token);
	/* If this is refused or lost, the gateway asks again. */
	if (hopseal_oscore_seal_response(&values->session.oscore, &w, request,
					 hopseal_span_of(orders->response, orders->response_len)) ==
	    0) {
		(void)hopseal_values_send(values, &w);
	}
}

enum hopseal_reason hopseal_orders_take(struct hopseal_values *values, struct hopseal_coap *request,
					struct hopseal_writer *plaintext)
{
	struct hopseal_orders *orders = &values->orders;
	struct hopseal_writer w = hopseal_writer_of(orders->response, sizeof(orders->response));
	struct hopseal_span path;
	uint64_t number;
	uint32_t expiry;
	uint32_t id;
	int err = hopseal_oscore_open_request(&values->session.oscore, request, plaintext, &number);

	if (err != 0) {
		return hopseal_values_refusal(err);
	}
	if (hopseal_coap_find(request, HOPSEAL_COAP_URI_PATH, &path) != 1 || path.len != 1) {
		return HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (path.data[0] == 'w' || !hopseal_reports_are_answered(values)) {
		hopseal_reports_doubt(values, hopseal_values_now(values));
	}
	if (!get_query(request, &id, &expiry)) {
		return path.data[0] == 'w' ? HOPSEAL_REASON_NONE : HOPSEAL_REASON_MESSAGE_MALFORMED;
	}
	if (!orders->any || id != orders->id) {
		orders->any = true;
		orders->id = id;
		orders->expires_at =
			values->node->env.started_at + (uint64_t)expiry * HOPSEAL_TICK_US;
		carry_out(values, request, path.data[0], &w);
		orders->response_len = (uint16_t)w.len;
	}
	respond(values, request->token, number);
	/* Another page or another command is likely to follow. */
	if (path.data[0] == 'm') {
		hopseal_service_expect(values->node, true);
	}
	return HOPSEAL_REASON_NONE;
}
