# A library that `ticktree run` preloads beside the core, and that records through it.
function(ticktree_preloaded_library name)
  add_library(${name} SHARED ${ARGN})
  ticktree_configure_target(${name})
  set_target_properties(${name} PROPERTIES
    SOVERSION 1 CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF LINKER_LANGUAGE C
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  # The unwind tables let exceptions and cancellation pass through.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-exceptions;-fno-rtti;\
-fno-threadsafe-statics;-fno-builtin;-fno-stack-protector;-fno-plt;-fno-strict-aliasing;\
-fasynchronous-unwind-tables;-U_FORTIFY_SOURCE>")
  target_link_options(${name} PRIVATE "LINKER:-z,now,-z,nodelete,-z,defs,--as-needed")
  target_link_libraries(${name} PRIVATE ticktree_shared ${CMAKE_DL_LIBS})
endfunction()
