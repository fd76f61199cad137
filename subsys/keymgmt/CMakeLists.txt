# SPDX-License-Identifier: Apache-2.0

hopseal_sources(
  cose.c credential.c dispatch.c edhoc.c edhoc_codec.c flight.c guard.c handshake.c hello.c
  jobs.c keymgmt.c links.c list.c objects.c enforce.c spreading.c rotation.c sessions.c
)
hopseal_sources_ifdef(CONFIG_HOPSEAL_SIGNING signer.c)
hopseal_sources_ifdef(CONFIG_HOPSEAL_ORDERS charter.c move.c renewal.c trust.c)
