# Interposes the allocator. It is a library of its own, and only a shared one, because that
# conflicts with sanitizers and with programs that define malloc.
ticktree_preloaded_library(ticktree_heap
  live_blocks.cpp
  linux/allocator.cpp linux/allocator_pages.cpp linux/deep_binding.cpp linux/leak_scan.cpp
  linux/libunwind.cpp linux/lifetime.cpp linux/malloc.cpp linux/marker.cpp linux/operators.cpp
  linux/other_threads.cpp linux/pages.cpp linux/proc_files.cpp linux/safe_memory.cpp
  linux/thread_stacks.cpp)
