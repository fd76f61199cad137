# SPDX-License-Identifier: Apache-2.0

# Builds memory.c into a target, and sets a variable to the options that its image is linked with.
function(hopseal_fast_memory target link_options)
  set(source "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/memory.c")
  target_sources(${target} PRIVATE "${source}")
  # Most calls are short, so the loops are left as written. GCC would otherwise also turn them into
  # calls to the functions that they are.
  set_property(SOURCE "${source}" TARGET_DIRECTORY ${target}
    APPEND PROPERTY COMPILE_OPTIONS
    -O2 -fno-ivopts -fno-tree-scev-cprop -fno-tree-loop-distribute-patterns -fno-lto
  )
  set(${link_options} "-Wl,--wrap=memcpy,--wrap=memset" PARENT_SCOPE)
endfunction()
