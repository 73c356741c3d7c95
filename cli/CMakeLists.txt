add_executable(ticktree_cli
  main.cpp manual.cpp command.cpp console.cpp installation.cpp reading.cpp resolver.cpp
  compiler_arguments.cpp compiler_command.cpp output_file.cpp rule_options.cpp
  diagnosis.cpp planner.cpp raw_folder.cpp recording_options.cpp
  leaks.cpp memory.cpp lines.cpp waits.cpp
  advise.cpp check.cpp diff.cpp why.cpp
  callers.cpp calls.cpp cc.cpp control.cpp doctor.cpp report.cpp run.cpp seal.cpp top.cpp tree.cpp)
ticktree_configure_target(ticktree_cli)
set_target_properties(ticktree_cli PROPERTIES OUTPUT_NAME ticktree)
target_compile_definitions(ticktree_cli PRIVATE TICKTREE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ticktree_cli PRIVATE ticktree_report CLI11::CLI11)
# CLI11 takes long to optimise, and runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
if(WIN32)
  if(MSVC)
    target_sources(ticktree_cli PRIVATE os/ticktree.manifest)
  else()
    enable_language(RC)
    target_sources(ticktree_cli PRIVATE os/ticktree.rc os/windows_utf8.cpp)
    target_link_options(ticktree_cli PRIVATE LINKER:--wrap=mbrtowc)
  endif()
  target_sources(ticktree_cli PRIVATE os/windows.cpp os/windows_probe.cpp)
  target_link_libraries(ticktree_cli PRIVATE psapi shell32)
else()
  target_sources(ticktree_cli PRIVATE os/posix.cpp compiler_host.cpp probe.cpp)
  set_source_files_properties(probe.cpp PROPERTIES COMPILE_OPTIONS -finstrument-functions)
endif()
