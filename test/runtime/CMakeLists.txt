# The runtime's lower layers, compiled with the tests' flags and run against fake_os.cpp.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  return()
endif()

set(layers
  base/debug_log.cpp base/settings.cpp base/state.cpp unwind/rules.cpp
  output/journal.cpp output/live_segment.cpp output/slots.cpp output/storage.cpp
  sites/facts.cpp sites/modules.cpp sites/plan.cpp sites/site_table.cpp sites/sites.cpp
  stream/counters.cpp stream/drain.cpp stream/event.cpp stream/slowest.cpp stream/stream.cpp
  stream/open_arguments.cpp stream/summary.cpp stream/threads.cpp
  stack/call_chain.cpp stack/open_calls.cpp stack/pause.cpp stack/repair.cpp stack/stacks.cpp
  hooks/dispatch.cpp hooks/patches.cpp hooks/patching.cpp hooks/protected.cpp hooks/silence.cpp
  hooks/slow_path.cpp hooks/x86_64_code_edit.cpp hooks/x86_64_counting_stubs.cpp
  hooks/x86_64_stub_area.cpp hooks/x86_64_stubs.cpp)
list(TRANSFORM layers PREPEND "${PROJECT_SOURCE_DIR}/runtime/")
set_source_files_properties(${layers} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

ticktree_add_test(runtime_test
  fake_os.cpp fake_program.cpp patching_test.cpp repair_test.cpp sites_test.cpp slots_test.cpp
  state_test.cpp ${layers})
target_compile_definitions(runtime_test PRIVATE TICKTREE_CHECKED)
target_compile_options(runtime_test PRIVATE -fno-strict-aliasing)
