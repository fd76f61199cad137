/* SPDX-License-Identifier: Apache-2.0 */

#include "taps.h"

#include "keymgmt/edhoc_codec.h"
#include "mesh/lowpan.h"

/* Declares the two names that --wrap links, each with the type of the function itself. */
#define WRAP(name)                                                                                 \
	__typeof__(hopseal_##name) real_##name __asm__("__real_hopseal_" #name);                   \
	__typeof__(hopseal_##name) tap_##name __asm__("__wrap_hopseal_" #name)

WRAP(linksec_seal);
WRAP(lowpan_put_udp);
WRAP(edhoc_put_plaintext);

struct taps taps;

enum hopseal_reason tap_linksec_seal(struct hopseal_linksec *ls, struct hopseal_writer *w,
				     struct hopseal_frame *frame, enum hopseal_traffic traffic,
				     int link, struct hopseal_span payload)
{
	enum hopseal_reason reason = real_linksec_seal(ls, w, frame, traffic, link, payload);

	if (taps.frame != NULL && reason == HOPSEAL_REASON_NONE) {
		taps.frame(frame, traffic, payload, hopseal_written(w));
	}
	return reason;
}

void tap_lowpan_put_udp(struct hopseal_writer *w, const struct hopseal_addr *from,
			const struct hopseal_addr *to, const struct hopseal_udp *udp)
{
	real_lowpan_put_udp(w, from, to, udp);
	if (taps.udp != NULL) {
		taps.udp(from, to, udp);
	}
}

void tap_edhoc_put_plaintext(struct hopseal_writer *w, const struct hopseal_edhoc_proof *proof)
{
	if (taps.forged_plaintext.len > 0) {
		hopseal_put(w, taps.forged_plaintext.data, taps.forged_plaintext.len);
		taps.forged_plaintext.len = 0;
		return;
	}
	real_edhoc_put_plaintext(w, proof);
	if (taps.plaintext != NULL) {
		taps.plaintext(hopseal_written(w));
	}
}
