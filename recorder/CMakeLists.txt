# The work of `run`, `attach`, `seal` and `doctor`: options, the plan, the launch, names and sealing.

ticktree_offline_library(ticktree_recorder
  options/argument_request.cpp options/recording_options.cpp target/diagnosis.cpp
  arguments/calling_convention.cpp arguments/capture_planner.cpp arguments/items.cpp
  arguments/locations.cpp arguments/passed_places.cpp
  plan/planner.cpp resolve/resolver.cpp sampler/account.cpp sampler/inbox.cpp
  launch/installation.cpp launch/preparation.cpp launch/raw_folder.cpp launch/run.cpp
  launch/traces.cpp attach/attachment.cpp attach/live_profile.cpp attach/target.cpp
  doctor/checks.cpp
  USES ticktree_callgraph ticktree_symbolizer ticktree_toolchain)
target_compile_definitions(ticktree_recorder PRIVATE
  TICKTREE_LIBDIR_FROM_BINDIR="${TICKTREE_LIBDIR_FROM_BINDIR}"
  TICKTREE_INCLUDEDIR_FROM_BINDIR="${TICKTREE_INCLUDEDIR_FROM_BINDIR}")
if(WIN32)
  target_sources(ticktree_recorder PRIVATE
    doctor/probe_windows.cpp sampler/windows_sampler.cpp sampler/windows_thread.cpp)
else()
  _ticktree_hook_table()
  target_sources(ticktree_recorder PRIVATE doctor/probe.cpp)
  set_source_files_properties(doctor/probe.cpp PROPERTIES COMPILE_OPTIONS ${every_function_flags})
endif()

if(NOT WIN32 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$")
  find_package(zydis 4 QUIET)
  if(NOT zydis_FOUND)
    message(STATUS "Without Zydis 4, --args records the arguments of library calls only")
  endif()
endif()
if(zydis_FOUND)
  target_sources(ticktree_recorder PRIVATE arguments/hook_sites.cpp arguments/machine_state.cpp)
  target_link_libraries(ticktree_recorder PRIVATE Zydis::Zydis)
else()
  target_sources(ticktree_recorder PRIVATE arguments/no_hook_sites.cpp)
endif()
