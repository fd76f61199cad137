# SPDX-License-Identifier: Apache-2.0
#
# Builds the core without Zephyr. Include this after project(), in a folder that has a Kconfig and
# a prj.conf; EXTRA_CONF_FILE lists further fragments. It gives:
#
#   hopseal          a static library: the core and the libraries under it. Whatever links to it
#                    gets its include paths, the CONFIG_ macros and its warnings.
#   CONFIG_*         a CMake variable for each Kconfig symbol that is set
#   HOPSEAL_ROOT     the repository

get_filename_component(HOPSEAL_ROOT "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
set(HOPSEAL_DEPS "${HOPSEAL_ROOT}/.deps" CACHE PATH "Where the third-party sources are")
set(HOPSEAL_PYTHON "${HOPSEAL_ROOT}/.venv/bin/python" CACHE FILEPATH "A Python with kconfiglib")

foreach(path "${HOPSEAL_PYTHON}" "${HOPSEAL_DEPS}/mbedtls" "${HOPSEAL_DEPS}/tinycbor")
  if(NOT EXISTS "${path}")
    message(FATAL_ERROR "${path} is missing: run 'make setup' in ${HOPSEAL_ROOT}")
  endif()
endforeach()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2 -g)
endif()

set(hopseal_fragments "")
foreach(fragment prj.conf ${EXTRA_CONF_FILE})
  get_filename_component(fragment "${fragment}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  list(APPEND hopseal_fragments "${fragment}")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hopseal_fragments})

set(hopseal_generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
execute_process(
  COMMAND "${HOPSEAL_PYTHON}" "${CMAKE_CURRENT_LIST_DIR}/kconfig.py"
          "${CMAKE_CURRENT_SOURCE_DIR}/Kconfig" "${hopseal_generated}" ${hopseal_fragments}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  RESULT_VARIABLE hopseal_kconfig_failed
)
if(hopseal_kconfig_failed)
  message(FATAL_ERROR "The Kconfig configuration is not valid: see above")
endif()
include("${hopseal_generated}/config.cmake")

include("${CMAKE_CURRENT_LIST_DIR}/third_party.cmake")

add_library(hopseal STATIC)
target_include_directories(hopseal PUBLIC "${HOPSEAL_ROOT}/include" "${HOPSEAL_ROOT}/subsys")
target_link_libraries(hopseal PUBLIC hopseal_third_party)
target_compile_options(hopseal PUBLIC
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wvla;-Wstrict-prototypes;-Werror>"
  # Callbacks and port operations have fixed signatures.
  "$<$<COMPILE_LANGUAGE:C>:-Wno-unused-parameter>"
)

include("${CMAKE_CURRENT_LIST_DIR}/sources.cmake")
add_subdirectory("${HOPSEAL_ROOT}/subsys" "${CMAKE_CURRENT_BINARY_DIR}/subsys")

include("${CMAKE_CURRENT_LIST_DIR}/speed.cmake")
hopseal_optimise_for_speed("${mbedtls_dir}/library" hopseal_third_party "${tinycbor_dir}")
