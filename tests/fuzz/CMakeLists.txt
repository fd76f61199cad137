# SPDX-License-Identifier: Apache-2.0
#
# libFuzzer targets, over a copy of the core that has coverage counters and this folder's prj.conf.
# ctest runs each briefly; docs/fuzzing.md has the rest.

option(HOPSEAL_FUZZ_COVERAGE "Build the fuzz targets for llvm-cov" OFF)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prj.conf)
execute_process(
  COMMAND ${HOPSEAL_PYTHON} ${HOPSEAL_ROOT}/cmake/kconfig.py Kconfig ${generated} fuzz/prj.conf
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND_ERROR_IS_FATAL ANY
)

get_target_property(core_sources hopseal SOURCES)
add_library(fuzz_core STATIC ${core_sources} ${HOPSEAL_ROOT}/port/bare/filter.c)
app_add_to(fuzz_core)
set_source_files_properties(${HOPSEAL_ROOT}/port/bare/filter.c PROPERTIES
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/no_chip.h"
)
set_target_properties(fuzz_core PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
# The depth of the stack varies from run to run, and a seed must give one result.
set(counters -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth)
target_compile_options(fuzz_core PRIVATE ${counters})
if(HOPSEAL_FUZZ_COVERAGE)
  target_compile_options(fuzz_core PRIVATE -fprofile-instr-generate -fcoverage-mapping)
  target_link_options(fuzz_core INTERFACE -fprofile-instr-generate)
endif()

# Everything that the target hopseal gives its users, but its configuration.
get_target_property(warnings hopseal INTERFACE_COMPILE_OPTIONS)
get_target_property(library_macros hopseal_third_party INTERFACE_COMPILE_DEFINITIONS)
get_target_property(library_headers hopseal_third_party INTERFACE_INCLUDE_DIRECTORIES)
target_compile_options(fuzz_core PUBLIC ${warnings} "SHELL:-include \"${generated}/autoconf.h\"")
target_compile_definitions(fuzz_core PUBLIC ${library_macros})
target_include_directories(fuzz_core SYSTEM PUBLIC ${library_headers} ${CMOCKA_INCLUDE_DIR})
target_include_directories(fuzz_core PUBLIC
  ${HOPSEAL_ROOT}/include ${HOPSEAL_ROOT}/subsys ${HOPSEAL_ROOT}/port ${HOPSEAL_ROOT}/port/host
  ${PROJECT_SOURCE_DIR}
)
target_link_libraries(fuzz_core INTERFACE $<LINK_ONLY:hopseal_third_party>)

add_library(fuzz_common OBJECT fuzz.c ../support/authority.c ${HOPSEAL_ROOT}/port/host/channel.c
  ${HOPSEAL_ROOT}/port/host/curve_cache.c ${HOPSEAL_ROOT}/port/host/flash.c
)
target_link_libraries(fuzz_common PUBLIC fuzz_core ${CMOCKA_LIBRARY} m)

add_library(fuzz_world OBJECT script.c taps.c toy_curve.c world.c)
set_source_files_properties(taps.c PROPERTIES COMPILE_OPTIONS "${counters}")
target_link_libraries(fuzz_world PUBLIC fuzz_core)
target_link_options(fuzz_world INTERFACE
  LINKER:--wrap=hopseal_linksec_seal,--wrap=hopseal_lowpan_put_udp
  LINKER:--wrap=hopseal_edhoc_put_plaintext
)

add_custom_target(fuzzers)

function(fuzz_target name runs)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_common ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  add_test(NAME fuzz/${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:fuzz_${name}> --runs ${runs}
  )
endfunction()

fuzz_target(curve 300)
fuzz_target(gateway 1500 fuzz_world)
fuzz_target(parsers 50000)
fuzz_target(radio 5000 fuzz_world)
fuzz_target(storage 2000 fuzz_world)
fuzz_target(update 5000 fuzz_world)
fuzz_target(values 5000 fuzz_world)
