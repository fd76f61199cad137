# SPDX-License-Identifier: Apache-2.0
#
# The driver that this folder's Python tests talk to, with asserts and without.

add_executable(edhoc_driver driver.c)
target_link_libraries(edhoc_driver PRIVATE hopseal)

# These objects take the place of the libraries' own.
set(parsers
  common/cbor.c common/cursor.c keymgmt/cose.c keymgmt/credential.c keymgmt/edhoc.c
  keymgmt/edhoc_codec.c keymgmt/list.c keymgmt/objects.c
)
list(TRANSFORM parsers PREPEND ${HOPSEAL_ROOT}/subsys/)
set(tinycbor ${tinycbor_dir}/cborencoder.c ${tinycbor_dir}/cborparser.c)
set_source_files_properties(${tinycbor} PROPERTIES COMPILE_OPTIONS -w)

add_executable(edhoc_driver_ndebug driver.c ${parsers} ${tinycbor})
target_link_libraries(edhoc_driver_ndebug PRIVATE hopseal)
target_compile_definitions(edhoc_driver_ndebug PRIVATE NDEBUG)
