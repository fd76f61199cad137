# SPDX-License-Identifier: Apache-2.0

cmake_minimum_required(VERSION 3.20)
project(hopseal_host C ASM)

# A turn of a node calls many small functions, and a large network takes millions of turns.
include(CheckIPOSupported)
check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)

include(../../cmake/standalone.cmake)
include(network.cmake)
# The labels in its assembly do not survive that.
set_property(SOURCE "${mbedtls_dir}/library/aesni.c" APPEND PROPERTY COMPILE_OPTIONS -fno-lto)

add_executable(hopseal-host main.c output.c peer.c words.c)
target_link_libraries(hopseal-host PRIVATE hopseal_network)
target_link_options(hopseal-host PRIVATE -ffp-contract=off)

# Tables are sized when the core is compiled, so larger ones take a second build.
if(NOT EXTRA_CONF_FILE)
  include(ExternalProject)
  ExternalProject_Add(large
    SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}"
    BINARY_DIR "${CMAKE_CURRENT_BINARY_DIR}/large"
    CMAKE_ARGS --log-level=WARNING -DEXTRA_CONF_FILE=large.conf
               "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}" "-DHOPSEAL_DEPS=${HOPSEAL_DEPS}"
               "-DHOPSEAL_PYTHON=${HOPSEAL_PYTHON}"
    BUILD_ALWAYS ON
    INSTALL_COMMAND ""
  )
endif()
