# The part that lives in the user's process. It depends on libc and trace/format alone.

set(sources
  base/debug_log.cpp base/settings.cpp base/state.cpp
  unwind/rules.cpp
  output/journal.cpp output/live_segment.cpp output/slots.cpp output/storage.cpp
  sites/facts.cpp sites/modules.cpp sites/plan.cpp sites/site_table.cpp sites/sites.cpp
  stream/counters.cpp stream/drain.cpp stream/event.cpp stream/open_arguments.cpp
  stream/slowest.cpp stream/stream.cpp stream/summary.cpp stream/threads.cpp
  stack/call_chain.cpp stack/open_calls.cpp stack/pause.cpp stack/repair.cpp stack/stacks.cpp
  hooks/calibration.cpp hooks/dispatch.cpp hooks/hooks.cpp hooks/patches.cpp hooks/patching.cpp
  hooks/protected.cpp hooks/silence.cpp hooks/slow_path.cpp
  features/adaptive/markup_hosts.cpp features/adaptive/muting.cpp features/adaptive/review.cpp
  features/arguments/host_memory.cpp
  features/heap/events.cpp features/heap/tags.cpp
  features/markup/float_value.cpp features/markup/markup.cpp features/markup/text.cpp
  features/snapshot/snapshot.cpp
  lifecycle/features.cpp lifecycle/process.cpp lifecycle/recording.cpp lifecycle/variables.cpp)

if(TICKTREE_CHECKED)
  add_compile_definitions(TICKTREE_CHECKED)
endif()

if(WIN32)
  include(windows.cmake)
  return()
endif()

list(APPEND sources
  os/linux/code.cpp os/linux/file.cpp os/linux/loader.cpp os/linux/memory.cpp os/linux/process.cpp
  os/linux/unwind_table.cpp features/arguments/host_memory_linux.cpp output/flight_children.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND sources hooks/aarch64_code_edit.cpp hooks/aarch64_stubs.cpp)
  set(assembly arch/aarch64.S)
  set(first_glibc GLIBC_2.17)
else()
  list(APPEND sources hooks/x86_64_code_edit.cpp hooks/x86_64_counting_stubs.cpp
    hooks/x86_64_layout.cpp hooks/x86_64_stub_area.cpp hooks/x86_64_stubs.cpp
    features/arguments/arguments.cpp features/arguments/captures.cpp os/linux/x86_64_restart.cpp)
  set(assembly arch/x86_64_sysv.S hooks/x86_64_hooks.S)
  set(first_glibc GLIBC_2.2.5)
endif()

include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h TICKTREE_HAS_GLIBC)

if(TICKTREE_HAS_GLIBC)
  list(APPEND sources features/sampling/places.cpp features/sampling/samples.cpp
    features/sampling/linux/interrupted_code.cpp features/sampling/linux/sampler.cpp
    features/sampling/linux/signal.cpp features/sampling/linux/sources.cpp)
  set(stand_ins features/sampling/linux/stand_ins.cpp)
  add_compile_definitions(TICKTREE_HAS_SAMPLING)
endif()

set(has_foreign_calls OFF)
if(TICKTREE_HAS_GLIBC AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(has_foreign_calls ON)
  list(APPEND sources arch/x86_64_import.S features/foreign/foreign.cpp features/lines/blocks.cpp
    features/waits/off_cpu.cpp features/sampling/linux/interrupted_wait.cpp
    features/standby/greeting.cpp features/standby/request.cpp features/standby/silent_pause.cpp
    lifecycle/standby.cpp)
  add_compile_definitions(TICKTREE_HAS_FOREIGN_CALLS TICKTREE_HAS_STANDBY)
endif()

# Bare hooks run with arguments in vector registers, and save only the general ones.
set(without_vectors ${sources})
list(REMOVE_ITEM without_vectors features/markup/float_value.cpp stream/summary.cpp)
set_source_files_properties(${without_vectors} PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)
list(APPEND sources ${assembly})

# A parent project's flags would instrument or sanitize the runtime itself.
set(CMAKE_CXX_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

include(libraries.cmake)
ticktree_runtime_library(ticktree_shared SHARED ${sources})
ticktree_runtime_library(ticktree_static STATIC ${sources})
set_target_properties(ticktree_shared ticktree_static PROPERTIES OUTPUT_NAME ticktree)
target_link_libraries(ticktree_shared PRIVATE -pthread ${CMAKE_DL_LIBS})
if(NOT TICKTREE_HAS_GLIBC)
  return()  # What follows stands in for glibc's functions, by their symbol versions.
endif()

_ticktree_hook_table()
list(JOIN stubbed_hooks ";\n    " hooks)
configure_file(exports.map exports.map @ONLY)
target_sources(ticktree_shared PRIVATE features/crash/linux.cpp features/crash/linux_children.cpp
               ${stand_ins})
set_target_properties(ticktree_shared PROPERTIES
  LINK_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
target_compile_definitions(ticktree_shared PRIVATE
  TICKTREE_SHARED TICKTREE_GLIBC_VERSION="${first_glibc}")
target_link_options(ticktree_shared PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")

add_subdirectory(features/heap)
if(has_foreign_calls)
  add_subdirectory(features/waits)
  add_subdirectory(features/imports)
endif()
