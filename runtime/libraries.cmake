# How the libraries that live in a user's process are built on Linux.

function(ticktree_runtime_library name)
  add_library(${name} ${ARGN})
  ticktree_configure_target(${name})
  # Linked as C, so that they need no C++ library.
  set_target_properties(${name} PROPERTIES
    SOVERSION 1 POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION OFF LINKER_LANGUAGE C)
  # Optimised in every configuration, for the hooks' sake. The unwind tables let exceptions and
  # cancellation pass through.
  set(flags -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-builtin -fno-stack-protector
            -fno-strict-aliasing -fasynchronous-unwind-tables -U_FORTIFY_SOURCE
            -DTICKTREE_OWN_STRING_FUNCTIONS)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    list(APPEND flags ${TICKTREE_BRANCH_PROTECTION} -mno-outline-atomics)  # Or each swap is a call.
  else()
    # Not on aarch64, whose linker cannot reach a file's own memcpy through the offset table.
    list(APPEND flags -fno-plt)
  endif()
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
  # nodelete: threads keep pointers into the runtime after the last plugin has gone. musl-gcc leaves
  # out the index of the unwind tables, without which the hooks cannot time themselves.
  target_link_options(${name} PRIVATE "LINKER:-z,now,-z,nodelete,-z,defs,--as-needed,--eh-frame-hdr")
endfunction()

# A library that `ticktree run` preloads beside the core, and that records through it.
function(ticktree_preloaded_library name)
  ticktree_runtime_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  target_link_libraries(${name} PRIVATE ticktree_shared ${CMAKE_DL_LIBS})
endfunction()
