# The archive that is linked into users' modules. Each member stands alone, so that a module takes
# only those that it calls.

# A parent project's flags would instrument the stubs.
set(CMAKE_CXX_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")

add_library(ticktree_stubs STATIC inlined_allocator.cpp standby.cpp)
set_target_properties(ticktree_stubs PROPERTIES
  POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_options(ticktree_stubs PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-O2;${TICKTREE_BRANCH_PROTECTION}>")
target_include_directories(ticktree_stubs PRIVATE .)

_ticktree_hook_table()
foreach(hook IN LISTS stubbed_hooks)
  set(stub "${CMAKE_CURRENT_BINARY_DIR}/stub${hook}.S")
  file(CONFIGURE OUTPUT "${stub}" CONTENT "#define HOOK ${hook}\n#include \"hook_stub.S\"\n")
  target_sources(ticktree_stubs PRIVATE "${stub}")
endforeach()
