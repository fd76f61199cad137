/* SPDX-License-Identifier: Apache-2.0 */

#include "node/node.h"
#include "record.h"
#include "story.h"

#define IGNORED_PORT 5683

void member_provision(struct member *member)
{
	const struct blob record = identity_record(&member->identity);

	flash_provision(&member->node->flash.image, HOPSEAL_RECORD_IDENTITY, &record);
}

void member_power_on(struct member *member)
{
	host_node_power_on(member->node);
	/* A node refuses to start on a malformed credential, so it is spoilt in RAM. */
	if (member->credential == CREDENTIAL_DAMAGED) {
		member_core(member)->keymgmt.identity.credential.claims.role =
			HOPSEAL_ROLE_LEAF + 1;
	}
}

struct hopseal_node *member_core(const struct member *member)
{
	assert_true(member->node->powered);
	return host_node_core(member->node);
}

uint32_t member_counter(const struct member *member, enum hopseal_reason reason)
{
	return hopseal_node_counter(member_core(member), reason);
}

bool member_link(const struct member *member, const struct member *peer,
		 struct hopseal_neighbor_info *info)
{
	struct hopseal_neighbor_info found;

	for (size_t slot = 0; member->node->powered && slot < CONFIG_HOPSEAL_NEIGHBOR_SLOTS;
	     slot++) {
		if (hopseal_node_neighbor(member_core(member), slot, &found) == 0 &&
		    hopseal_addr_equal(&found.addr, &peer->addr)) {
			if (info != NULL) {
				*info = found;
			}
			return true;
		}
	}
	return false;
}

bool members_linked(const struct member *a, const struct member *b)
{
	return member_link(a, b, NULL) && member_link(b, a, NULL);
}

struct member *member_parent(const struct member *member)
{
	struct hopseal_node_info info;

	if (!member->node->powered || hopseal_node_info(member_core(member), &info) != 0 ||
	    !info.has_parent) {
		return NULL;
	}
	return record_member_at(member->story, &info.parent);
}

void members_set_loss(struct member *a, struct member *b, double db)
{
	host_radio_loss(&a->node->radio, &b->node->radio, db);
	host_radio_loss(&b->node->radio, &a->node->radio, db);
}

int member_send(struct member *member, const struct hopseal_addr *to, const uint8_t *payload,
		size_t len)
{
	const struct hopseal_udp udp = {IGNORED_PORT, IGNORED_PORT, payload, len};

	return hopseal_node_send_udp(member_core(member), to, &udp);
}
