# Of the symbolizer it uses names/ alone, which is about strings.
ticktree_offline_library(ticktree_callgraph
  model/durations.cpp model/function.cpp model/heap_profile.cpp model/interval.cpp
  model/metrics.cpp model/profile.cpp
  model/sorting.cpp model/value.cpp
  rules/condition.cpp rules/config_text.cpp rules/lookup.cpp rules/pattern.cpp rules/rules.cpp
  replay/gaps.cpp replay/loaded_process.cpp replay/markers.cpp replay/moments.cpp
  replay/parallel.cpp replay/recording.cpp replay/stream_reader.cpp replay/stream_tree.cpp
  replay/payloads.cpp replay/threads.cpp replay/timeline.cpp replay/variants.cpp
  replay/code_holders.cpp replay/endings.cpp
  outline/outlined_run.cpp outline/outliner.cpp outline/stream_outline.cpp
  samples/counted_calls.cpp samples/hot_spots.cpp samples/join.cpp samples/process_times.cpp
  samples/sample_paths.cpp
  heap/attribution.cpp heap/block_tracker.cpp heap/leaks.cpp heap/operations.cpp heap/paths.cpp
  waits/lock_spans.cpp waits/mutex_waits.cpp waits/wait_analysis.cpp
  aggregate/build_profile.cpp aggregate/import_patterns.cpp aggregate/line_times.cpp
  aggregate/profile_builder.cpp aggregate/sealing.cpp aggregate/timeline_pass.cpp
  answers/advice.cpp answers/budgets.cpp answers/call_filter.cpp answers/clues.cpp
  answers/comparison.cpp answers/contrast.cpp answers/graph_pruning.cpp answers/handles.cpp
  answers/matching_calls.cpp answers/moved_time.cpp answers/slowest.cpp
  answers/call_series.cpp answers/outliers.cpp
  USES ticktree_trace ticktree_symbolizer Threads::Threads)
target_link_libraries(ticktree_callgraph PRIVATE ticktree_utfcpp)
