# Interposes the allocator. It is a library of its own, and only a shared one, because that
# conflicts with sanitizers and with programs that define malloc.

add_library(ticktree_heap SHARED
  live_blocks.cpp marker.cpp
  linux/allocator.cpp linux/leak_scan.cpp linux/libunwind.cpp linux/malloc.cpp linux/operators.cpp
  linux/other_threads.cpp linux/pages.cpp)
ticktree_configure_target(ticktree_heap)
set_target_properties(ticktree_heap PROPERTIES
  SOVERSION 1 CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF LINKER_LANGUAGE C
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
# The unwind tables let std::bad_alloc pass through operator new.
target_compile_options(ticktree_heap PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-builtin -fno-stack-protector -fno-plt
  -fno-strict-aliasing -fasynchronous-unwind-tables -U_FORTIFY_SOURCE)
target_link_options(ticktree_heap PRIVATE "LINKER:-z,now,-z,nodelete,-z,defs,--as-needed")
target_link_libraries(ticktree_heap PRIVATE ticktree_shared ${CMAKE_DL_LIBS})
