# SPDX-License-Identifier: Apache-2.0
#
# Hopseal on an nRF52840 with no OS. Configure with cmake/arm-none-eabi.cmake as the toolchain file.

cmake_minimum_required(VERSION 3.20)
project(hopseal_bare C ASM)

include(../../cmake/standalone.cmake)
include(../../app/CMakeLists.txt)
include(../cortex_m/memory.cmake)

add_executable(firmware
  board.c
  clock.c
  console.c
  entropy.c
  filter.c
  flash.c
  main.c
  radio.c
  recovery.c
  startup.c
  temperature.c
)
app_add_to(firmware)
target_link_libraries(firmware PRIVATE hopseal)

set(linker_script ${CMAKE_CURRENT_SOURCE_DIR}/nrf52840.ld)
hopseal_fast_memory(firmware memory_options)
target_link_options(firmware PRIVATE ${memory_options} -nostartfiles -T${linker_script})
set_target_properties(firmware PROPERTIES OUTPUT_NAME hopseal SUFFIX .elf LINK_DEPENDS ${linker_script})
