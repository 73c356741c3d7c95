# Configuration switches. Inside another project (FetchContent) the defaults build the runtime
# alone and leave that project's settings untouched.

if(PROJECT_IS_TOP_LEVEL)
  option(TICKTREE_RUNTIME_ONLY "Build and install the runtime alone, with no dependency" OFF)
  option(BUILD_TESTING "Build the tests and benchmarks" ON)
  option(TICKTREE_CCACHE "Compile through ccache if it is installed" ON)

  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(NOT multi_config AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
else()
  option(TICKTREE_RUNTIME_ONLY "Build and install the runtime alone, with no dependency" ON)
  # Hooks built without optimisation would distort the profile of a debug build.
  if(NOT MSVC)
    add_compile_options(-O2)
  endif()
endif()

if(NOT WIN32 AND (NOT CMAKE_SIZEOF_VOID_P EQUAL 8
                  OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64|aarch64|arm64)$"))
  message(FATAL_ERROR "This target (${CMAKE_SYSTEM_PROCESSOR}, ${CMAKE_SIZEOF_VOID_P}-byte pointers) "
                      "is not supported. On Linux, Ticktree runs on x86-64 and aarch64.")
endif()

option(TICKTREE_WERROR "Treat warnings as errors" OFF)
option(TICKTREE_UNITY "Compile each folder in one piece: quicker, except after an edit" OFF)
option(TICKTREE_CHECKED "Build the runtime with assertions, which end the program when they fail" OFF)
option(TICKTREE_SANITIZE "Build the offline code with ASan and UBSan" OFF)

if(TICKTREE_CCACHE)
  find_program(CCACHE_PROGRAM ccache)
  foreach(language C CXX)
    if(CCACHE_PROGRAM AND NOT CMAKE_${language}_COMPILER_LAUNCHER)
      set(CMAKE_${language}_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
    endif()
  endforeach()
endif()
