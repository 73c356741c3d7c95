# Of the symbolizer it uses names.h alone, which is about strings.
ticktree_offline_library(ticktree_callgraph
  comparison.cpp contrast.cpp slowest.cpp
  builder.cpp durations.cpp fold.cpp function.cpp graft.cpp loaded_process.cpp moments.cpp parallel.cpp
  pattern.cpp profile.cpp recording.cpp rules.cpp sealing.cpp timeline.cpp typed_text.cpp
  heap/graft_heap.cpp heap/heap_profile.cpp heap/leaks.cpp heap/ledger.cpp
  heap/operations.cpp heap/paths.cpp
  choices.cpp line_times.cpp waits/mutex_waits.cpp waits/wait_profile.cpp
  USES ticktree_trace ticktree_symbolizer Threads::Threads)
