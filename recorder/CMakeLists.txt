# The work of `run`, `seal` and `doctor`: options, the plan, the launch, names and sealing.

ticktree_offline_library(ticktree_recorder
  options/recording_options.cpp target/diagnosis.cpp plan/planner.cpp resolve/resolver.cpp
  launch/installation.cpp launch/raw_folder.cpp launch/run.cpp launch/traces.cpp
  doctor/checks.cpp
  USES ticktree_callgraph ticktree_symbolizer ticktree_toolchain)
target_compile_definitions(ticktree_recorder PRIVATE
  TICKTREE_LIBDIR_FROM_BINDIR="${TICKTREE_LIBDIR_FROM_BINDIR}"
  TICKTREE_INCLUDEDIR_FROM_BINDIR="${TICKTREE_INCLUDEDIR_FROM_BINDIR}")
if(WIN32)
  target_sources(ticktree_recorder PRIVATE doctor/probe_windows.cpp)
else()
  _ticktree_hook_table()
  target_sources(ticktree_recorder PRIVATE doctor/probe.cpp)
  set_source_files_properties(doctor/probe.cpp PROPERTIES COMPILE_OPTIONS ${every_function_flags})
endif()
