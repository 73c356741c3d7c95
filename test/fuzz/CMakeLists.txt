# libFuzzer targets, in the sanitizer build: see scripts/fuzz.
if(NOT TICKTREE_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()
add_custom_target(fuzzers DEPENDS symbolizer_fuzz trace_fuzz)
foreach(target symbolizer trace)
  add_executable(${target}_fuzz ${target}_fuzz.cpp)
  ticktree_configure_target(${target}_fuzz)
  target_link_libraries(${target}_fuzz PRIVATE ticktree_recorder ticktree_viewer)
  target_link_options(${target}_fuzz PRIVATE -fsanitize=fuzzer)
endforeach()
target_sources(trace_fuzz PRIVATE parsers.cpp)
target_compile_definitions(trace_fuzz PRIVATE
  TICKTREE_FUZZ_EXAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/seeds/outlined.bin")
