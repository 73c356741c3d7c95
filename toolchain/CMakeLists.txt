# How programs get instrumented: the table of hooks, the link stubs, and the work of `ticktree cc`.

if(NOT WIN32)
  add_subdirectory(link)
endif()
if(TICKTREE_RUNTIME_ONLY)
  return()
endif()

function(write_hook_header)
  _ticktree_hook_table()
  set(header "${PROJECT_SOURCE_DIR}/runtime/include/ticktree.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  _ticktree_header_functions("${header}" header_functions)
  file(READ table/hooks.h.in template)
  string(REGEX MATCHALL "{@[a-z_]+@}" lists "${template}")
  list(TRANSFORM lists REPLACE "[{@}]" "")
  foreach(name IN LISTS lists)
    list(JOIN ${name} "\", \"" ${name})
    set(${name} "\"${${name}}\"")
  endforeach()
  configure_file(table/hooks.h.in generated/toolchain/table/hooks.h @ONLY)
endfunction()
write_hook_header()

ticktree_offline_library(ticktree_toolchain
  driver/arguments.cpp driver/command.cpp driver/gnu.cpp driver/host.cpp driver/microsoft.cpp
  USES ticktree_platform)
target_include_directories(ticktree_toolchain PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/generated")
