# SPDX-License-Identifier: Apache-2.0
#
# TinyCBOR and P256-Cortex-M4 are west projects but not Zephyr modules, so they are built here, as
# the library hopseal_third_party.

# Sets variable, unless the user has, to where a project of west.yml is.
function(hopseal_find_project variable project usual_path proof)
  # Under sysbuild, only this call sees the options of the command line.
  zephyr_get(${variable} SYSBUILD GLOBAL)
  set(path "")
  if(NOT DEFINED ${variable} AND WEST)
    execute_process(
      COMMAND ${WEST} list --format={posixpath} ${project}
      WORKING_DIRECTORY "${ZEPHYR_BASE}"
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
    )
  endif()
  if(DEFINED ${variable})
    set(path "${${variable}}")
  elseif(NOT path)
    get_filename_component(path "${ZEPHYR_BASE}/../${usual_path}" ABSOLUTE)
  endif()
  if(NOT EXISTS "${path}/${proof}")
    message(FATAL_ERROR "Hopseal needs ${project}, which is not in ${path}: "
                        "run 'west update', or give its folder as -D${variable}=")
  endif()
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()

zephyr_library_named(hopseal_third_party)

hopseal_find_project(HOPSEAL_TINYCBOR_DIR tinycbor modules/lib/tinycbor src/cbor.h)
zephyr_library_sources(
  "${HOPSEAL_TINYCBOR_DIR}/src/cborencoder.c"
  "${HOPSEAL_TINYCBOR_DIR}/src/cborencoder_close_container_checked.c"
  "${HOPSEAL_TINYCBOR_DIR}/src/cborparser.c"
  "${HOPSEAL_TINYCBOR_DIR}/src/cborvalidation.c"
)
target_include_directories(hopseal_third_party SYSTEM PUBLIC "${HOPSEAL_TINYCBOR_DIR}/src")
target_compile_definitions(hopseal_third_party PUBLIC CBOR_NO_FLOATING_POINT)

if(CONFIG_HOPSEAL_CURVE_CORTEX_M4)
  hopseal_find_project(HOPSEAL_P256_DIR p256-cortex-m4 modules/crypto/p256-cortex-m4
                       p256-cortex-m4.h)
  zephyr_library_sources(
    "${HOPSEAL_P256_DIR}/p256-cortex-m4.c"
    "${HOPSEAL_P256_DIR}/p256-cortex-m4-asm-gcc.S"
  )
  target_include_directories(hopseal_third_party SYSTEM PUBLIC "${HOPSEAL_P256_DIR}")
  # It would keep numbers in the FPU's registers, which Zephyr saves only with CONFIG_FPU_SHARING.
  target_compile_definitions(hopseal_third_party PUBLIC has_fpu=0)
endif()
