/* SPDX-License-Identifier: Apache-2.0 */

/* Pages between nodes. The test stands in for the gateway, and fills the sink's slot itself. */

#include "common/cbor.h"
#include "services/update/internal.h"
#include "support/image.h"
#include "support/story.h"

#define PAGES 40U
#define SIZE  ((size_t)PAGES * HOPSEAL_PAGE_SIZE)
#define TABLE (HOST_SLOT_SIZE - 3 * HOPSEAL_SECTOR_SIZE)

static uint8_t image[SIZE];
static uint8_t table[HOPSEAL_PAGE_SIZE];
static uint8_t root[HOPSEAL_HASH_SIZE];

static void fit(struct member *member)
{
	uint8_t bytes[256];

	assert_true(host_slots_fit(member->node, bytes, image_of_no_body(bytes, sizeof(bytes))));
}

static uint8_t *spare_of(const struct member *member)
{
	return &member->node->slots.cells[HOST_SLOT_SIZE];
}

static struct hopseal_update *update_of(const struct member *member)
{
	return &host_node_device(member->node)->services.update;
}

static struct member *add(struct story *story, enum hopseal_role role, double x, double y)
{
	struct member *member = story_add_spec(
		story, (struct member_spec){.role = role, .at = {x, y, 0}, .off = true});

	fit(member);
	if (role == HOPSEAL_ROLE_SINK) {
		memcpy(spare_of(member), image, SIZE);
		memcpy(&spare_of(member)[TABLE], table, sizeof(table));
	}
	member_power_on(member);
	return member;
}

static void offer(struct member *member, const struct member *above)
{
	static const uint8_t digest[HOPSEAL_PAGE_HASH_SIZE];
	const int64_t start[] = {1, 1, HOPSEAL_UPDATE_CARRY, 7, SIZE};
	uint8_t bytes[2][80];
	struct hopseal_writer w = hopseal_writer_of(bytes[0], sizeof(bytes[0]));
	struct hopseal_writer answer = hopseal_writer_of(bytes[1], sizeof(bytes[1]));
	struct hopseal_reader r;

	for (size_t i = 0; i < HOPSEAL_COUNT(start); i++) {
		hopseal_cbor_put_int(&w, start[i]);
	}
	hopseal_cbor_put_bytes(&w, root, HOPSEAL_PAGE_HASH_SIZE);
	hopseal_cbor_put_bytes(&w, digest, sizeof(digest));
	hopseal_cbor_put_bytes(&w, above != NULL ? above->addr.bytes : digest,
			       above != NULL ? 8 : 0);
	r = hopseal_reader_of(hopseal_written(&w));
	assert_int_equal(hopseal_offer_answer(update_of(member), &r, &answer), 0);
	hopseal_device_wake(host_node_device(member->node));
}

static bool has_image(void *ctx)
{
	return update_of(ctx)->pages.have == PAGES + 1;
}

static bool has_half(void *ctx)
{
	return update_of(ctx)->pages.have > PAGES / 2;
}

static void expect_image(struct member *member, uint64_t within)
{
	assert_true(story_run_until(member->story, has_image, member, within));
	assert_memory_equal(spare_of(member), image, SIZE);
}

/* The leaf can reach the sink only through one of two routers. */
struct diamond {
	struct member *sink;
	struct member *leaf;
	struct member *parent;
	struct member *other;
};

static struct diamond diamond_with_image(struct story *story)
{
	struct diamond d = {.sink = add(story, HOPSEAL_ROLE_SINK, 0, 0)};
	struct member *routers[] = {add(story, HOPSEAL_ROLE_ROUTER, 10, 4),
				    add(story, HOPSEAL_ROLE_ROUTER, 10, -4)};

	d.leaf = add(story, HOPSEAL_ROLE_LEAF, 20, 0);
	members_set_loss(d.sink, d.leaf, 100);
	story_run(story, SECONDS(120));
	d.parent = member_parent(d.leaf);
	d.other = routers[d.parent == routers[0]];
	offer(d.sink, NULL);
	offer(d.parent, NULL);
	offer(d.other, NULL);
	expect_image(d.parent, SECONDS(120));
	expect_image(d.other, SECONDS(120));
	return d;
}

static void a_router_that_alters_pages_wastes_one_and_is_left(void **state)
{
	struct diamond d = diamond_with_image(*state);

	for (size_t i = (size_t)5 * HOPSEAL_PAGE_SIZE; i < SIZE; i += 500) {
		spare_of(d.parent)[i] ^= 1;
	}
	offer(d.leaf, NULL);
	expect_image(d.leaf, SECONDS(600));
	assert_int_equal(member_counter(d.leaf, HOPSEAL_REASON_PAGE_INVALID), 1);
	assert_ptr_equal(member_parent(d.leaf), d.other);
}

static void a_new_parent_goes_on_where_the_last_one_died(void **state)
{
	struct diamond d = diamond_with_image(*state);

	offer(d.leaf, NULL);
	assert_true(story_run_until(*state, has_half, d.leaf, SECONDS(120)));
	host_node_power_off(d.parent->node);
	expect_image(d.leaf, SECONDS(600));
	assert_int_equal(update_of(d.leaf)->fetch.pages_from[HOPSEAL_FROM_PARENT], PAGES + 1);
}

static void a_parent_that_knows_nothing_of_updates_is_passed_over(void **state)
{
	struct story *story = *state;
	struct member *sink = add(story, HOPSEAL_ROLE_SINK, 0, 0);
	struct member *plain = story_add(story, HOPSEAL_ROLE_ROUTER, 10, 0);
	struct member *leaf = add(story, HOPSEAL_ROLE_LEAF, 20, 0);

	members_set_loss(sink, leaf, 100);
	story_run(story, SECONDS(120));
	assert_ptr_equal(member_parent(leaf), plain);
	offer(sink, NULL);
	offer(leaf, sink);
	expect_image(leaf, SECONDS(600));
	assert_int_equal(update_of(leaf)->fetch.pages_from[HOPSEAL_FROM_ABOVE], PAGES + 1);
	assert_int_equal(member_missing(leaf, 0, story_now(story) - SECONDS(5)), 0);
}

static void after_a_reboot_a_node_fetches_at_most_one_sector_again(void **state)
{
	struct diamond d = diamond_with_image(*state);

	offer(d.leaf, NULL);
	assert_true(story_run_until(*state, has_half, d.leaf, SECONDS(120)));
	host_node_reboot(d.leaf->node);
	expect_image(d.leaf, SECONDS(600));
	assert_in_range(update_of(d.leaf)->fetch.pages_from[HOPSEAL_FROM_PARENT], PAGES / 2,
			PAGES / 2 + 3);
}

static int make_image(void **state)
{
	struct hopseal_span page = hopseal_span_of(table, sizeof(table));

	memset(table, 0xff, sizeof(table));
	for (size_t i = 0; i < SIZE; i++) {
		image[i] = (uint8_t)host_mix(i);
	}
	for (size_t i = 0; i < PAGES; i++) {
		struct hopseal_span next =
			hopseal_span_of(&image[i * HOPSEAL_PAGE_SIZE], HOPSEAL_PAGE_SIZE);

		assert_int_equal(hopseal_sha256(&next, 1, root), 0);
		memcpy(&table[i * HOPSEAL_PAGE_HASH_SIZE], root, HOPSEAL_PAGE_HASH_SIZE);
	}
	return hopseal_sha256(&page, 1, root);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_router_that_alters_pages_wastes_one_and_is_left),
		STORY(a_new_parent_goes_on_where_the_last_one_died),
		STORY(a_parent_that_knows_nothing_of_updates_is_passed_over),
		STORY(after_a_reboot_a_node_fetches_at_most_one_sector_again),
	};

	return cmocka_run_group_tests(tests, make_image, NULL);
}
