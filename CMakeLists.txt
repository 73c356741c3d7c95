cmake_minimum_required(VERSION 3.22)
project(ticktree VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "A call-graph profiler for C and C++")

option(TICKTREE_RUNTIME_ONLY "Build and install the runtime alone, with no dependency" OFF)
option(BUILD_TESTING "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/targets.cmake)

if(NOT TICKTREE_RUNTIME_ONLY)
  include(cmake/dependencies.cmake)
endif()
