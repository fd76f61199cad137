# SPDX-License-Identifier: Apache-2.0

cmake_minimum_required(VERSION 3.20)
project(hopseal_host C ASM)

include(../../cmake/standalone.cmake)
include(network.cmake)

add_executable(hopseal-host main.c output.c words.c)
target_link_libraries(hopseal-host PRIVATE hopseal_network)
