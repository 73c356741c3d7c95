# The part that lives in the user's process. It depends on libc and trace/format alone.

set(sources
  calibration.cpp dispatch.cpp drain.cpp float_value.cpp hooks.cpp journal.cpp markup.cpp
  modules.cpp plan.cpp process.cpp protected.cpp repair.cpp settings.cpp sites.cpp slots.cpp
  slowest.cpp snapshot.cpp stacks.cpp storage.cpp stream.cpp summary.cpp threads.cpp
  muting.cpp patching.cpp
  call_chain.cpp heap_events.cpp tags.cpp)

if(WIN32)
  include(os/windows/runtime.cmake)
  return()
endif()

list(APPEND sources
  os/linux/file.cpp os/linux/loader.cpp os/linux/process.cpp os/linux/unwind_table.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(assembly arch/aarch64.S)
  set(first_glibc GLIBC_2.17)
else()
  list(APPEND sources arch/x86_64_code_edit.cpp)
  set(assembly arch/x86_64_sysv.S)
  set(first_glibc GLIBC_2.2.5)
endif()

set(has_foreign_calls OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(has_foreign_calls ON)
  list(APPEND sources blocks.cpp foreign.cpp os/linux/off_cpu.cpp arch/x86_64_import.S)
  add_compile_definitions(TICKTREE_HAS_FOREIGN_CALLS)
endif()

# Bare hooks run with arguments in vector registers, and save only the general ones.
set(without_vectors ${sources})
list(REMOVE_ITEM without_vectors float_value.cpp summary.cpp)
set_source_files_properties(${without_vectors} PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)
list(APPEND sources ${assembly})

# A parent project's flags would instrument or sanitize the runtime itself.
set(CMAKE_CXX_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

add_library(ticktree_shared SHARED ${sources} os/linux/crash.cpp)
add_library(ticktree_static STATIC ${sources})
foreach(library ticktree_shared ticktree_static)
  ticktree_configure_target(${library})
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME ticktree POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION OFF LINKER_LANGUAGE C)
  # Optimised in every configuration: unoptimised, it would call libc to copy a struct.
  target_compile_options(${library} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-exceptions;\
-fno-rtti;-fno-threadsafe-statics;-fno-builtin;-fno-stack-protector;-fno-plt;-fno-strict-aliasing;\
-fasynchronous-unwind-tables;-U_FORTIFY_SOURCE>")
  if(assembly MATCHES aarch64)
    target_compile_options(${library} PRIVATE -mno-outline-atomics)  # Or each swap is a call.
  endif()
endforeach()

configure_file(exports.map exports.map @ONLY)
set_target_properties(ticktree_shared PROPERTIES SOVERSION 1 LINK_DEPENDS
  "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
target_compile_definitions(ticktree_shared PRIVATE
  TICKTREE_SHARED TICKTREE_GLIBC_VERSION="${first_glibc}")
# nodelete: threads keep pointers into the runtime after the last plugin has gone.
target_link_options(ticktree_shared PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map"
  "LINKER:-z,now,-z,nodelete,-z,defs,--as-needed")
target_link_libraries(ticktree_shared PRIVATE -pthread ${CMAKE_DL_LIBS})

# One member for each hook, so that a module imports only those that it calls.
add_library(ticktree_stubs STATIC)
foreach(hook __cyg_profile_func_enter __cyg_profile_func_exit __return__ __sanitizer_cov_trace_pc)
  set(stub "${CMAKE_CURRENT_BINARY_DIR}/stub${hook}.S")
  file(CONFIGURE OUTPUT "${stub}" CONTENT "#define HOOK ${hook}\n#include \"hook_stub.S\"\n")
  target_sources(ticktree_stubs PRIVATE "${stub}")
endforeach()
target_include_directories(ticktree_stubs PRIVATE arch)

add_subdirectory(heap)
if(has_foreign_calls)
  include(preloaded.cmake)
  add_subdirectory(waits)
  add_subdirectory(imports)
endif()
