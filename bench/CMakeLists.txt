# Microbenchmarks, built on request: cmake --build --preset release --target benchmarks

find_package(benchmark REQUIRED)

add_custom_target(benchmarks)

# ticktree_add_benchmark(NAME SOURCES... USES targets...): one Google Benchmark executable.
function(ticktree_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  ticktree_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_USES} benchmark::benchmark_main)
  add_dependencies(benchmarks ${name})
endfunction()

ticktree_add_benchmark(symbolizer_bench symbolizer_bench.cpp USES ticktree_symbolizer)
ticktree_add_benchmark(trace_bench trace_bench.cpp USES ticktree_callgraph)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  ticktree_add_benchmark(hook_bench hook_bench.cpp hook_leaves.S USES ticktree_shared)
  target_include_directories(hook_bench PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
endif()
