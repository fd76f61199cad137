# SPDX-License-Identifier: Apache-2.0
#
# CONFIG_HOPSEAL_SPEED: GCC's options for the code that frames and handshakes run through, whatever
# the rest of the image is optimised for. `make bench` shows their effect.

# Takes mbedTLS's folder of sources, the target that compiles them, and TinyCBOR's folder of sources.
function(hopseal_optimise_for_speed mbedtls mbedtls_target tinycbor)
  if(NOT CONFIG_HOPSEAL_SPEED OR NOT CMAKE_C_COMPILER_ID STREQUAL "GNU")
    return()
  endif()

  # The first scheduling pass makes AES spill its registers, and short loops must not become calls.
  set(fast -O2 -fpeel-loops -fno-schedule-insns -fno-tree-loop-distribute-patterns)
  target_compile_options(hopseal PRIVATE ${fast})

  # These are thin layers over one another, which link-time optimisation inlines. A linker without
  # it uses the ordinary half of each object.
  set(core "${HOPSEAL_ROOT}/subsys")
  set_property(
    SOURCE "${core}/common/cbor.c" "${core}/common/cursor.c" "${core}/crypto/crypto.c"
           "${core}/crypto/wipe.c" "${core}/linksec/frame.c"
           "${mbedtls}/aes.c" "${mbedtls}/block_cipher.c" "${mbedtls}/ccm.c" "${mbedtls}/sha256.c"
           "${tinycbor}/cborencoder.c" "${tinycbor}/cborparser.c"
    TARGET_DIRECTORY hopseal ${mbedtls_target}
    APPEND PROPERTY COMPILE_OPTIONS ${fast} -flto -ffat-lto-objects
  )

  # These two would keep more of SHA-256's message schedule in registers than there are registers.
  set_property(
    SOURCE "${mbedtls}/sha256.c" TARGET_DIRECTORY ${mbedtls_target}
    APPEND PROPERTY COMPILE_OPTIONS -fno-predictive-commoning -fno-tree-loop-im
  )
endfunction()
