cmake_minimum_required(VERSION 3.22)
project(ticktree VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "A call-graph profiler for C and C++")

include(cmake/options.cmake)
include(cmake/layout.cmake)
include(cmake/targets.cmake)

add_subdirectory(runtime)
if(NOT TICKTREE_RUNTIME_ONLY)
  include(cmake/dependencies.cmake)
  add_subdirectory(trace)
  add_subdirectory(symbolizer)
  add_subdirectory(callgraph)
  add_subdirectory(report)
  add_subdirectory(cli)
endif()
include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING AND NOT TICKTREE_RUNTIME_ONLY)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
