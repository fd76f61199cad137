# SPDX-License-Identifier: Apache-2.0
# The libraries under the core, as the target hopseal_third_party. Part of standalone.cmake.

set(mbedtls_dir "${HOPSEAL_DEPS}/mbedtls")
set(tinycbor_dir "${HOPSEAL_DEPS}/tinycbor/src")
set(p256_dir "${HOPSEAL_DEPS}/p256-cortex-m4")

# The configuration header empties whichever of these a build does not need.
set(mbedtls_sources
  aes aesni asn1parse asn1write bignum bignum_core block_cipher ccm constant_time ecdh ecdsa ecp
  ecp_curves hmac_drbg md memory_buffer_alloc platform platform_util psa_crypto psa_crypto_aead
  psa_crypto_cipher psa_crypto_client psa_crypto_driver_wrappers_no_static psa_crypto_ecp
  psa_crypto_hash psa_crypto_mac psa_crypto_rsa psa_crypto_slot_management psa_util sha256
)
list(TRANSFORM mbedtls_sources REPLACE "(.+)" "${mbedtls_dir}/library/\\1.c")

add_library(hopseal_third_party STATIC
  ${mbedtls_sources}
  "${tinycbor_dir}/cborencoder.c"
  "${tinycbor_dir}/cborencoder_close_container_checked.c"
  "${tinycbor_dir}/cborparser.c"
  "${tinycbor_dir}/cborvalidation.c"
)
target_include_directories(hopseal_third_party SYSTEM PUBLIC
  "${mbedtls_dir}/include" "${tinycbor_dir}"
)
target_compile_definitions(hopseal_third_party PUBLIC
  "MBEDTLS_CONFIG_FILE=\"${HOPSEAL_ROOT}/subsys/crypto/mbedtls_config.h\""
  CBOR_NO_FLOATING_POINT
)
target_compile_options(hopseal_third_party PUBLIC
  "SHELL:-include \"${hopseal_generated}/autoconf.h\""
)

if(CONFIG_HOPSEAL_CURVE_CORTEX_M4)
  enable_language(ASM)
  target_sources(hopseal_third_party PRIVATE
    "${p256_dir}/p256-cortex-m4.c" "${p256_dir}/p256-cortex-m4-asm-gcc.S"
  )
  target_include_directories(hopseal_third_party SYSTEM PUBLIC "${p256_dir}")
  # Its C half takes fewer instructions when it is built for size, as on Zephyr.
  set_property(SOURCE "${p256_dir}/p256-cortex-m4.c" APPEND PROPERTY COMPILE_OPTIONS -Os)
endif()
