add_executable(ticktree_cli
  main.cpp commands.cpp manual.cpp
  common/command.cpp common/console.cpp common/interrupts.cpp common/output_file.cpp
  common/reading.cpp common/shared_options.cpp common/summary.cpp
  attach.cpp live.cpp
  advise.cpp callers.cpp calls.cpp cc.cpp check.cpp control.cpp diff.cpp doctor.cpp leaks.cpp
  lines.cpp memory.cpp report.cpp run.cpp seal.cpp top.cpp tree.cpp view.cpp waits.cpp why.cpp)
ticktree_configure_target(ticktree_cli)
set_target_properties(ticktree_cli PROPERTIES OUTPUT_NAME ticktree)
target_compile_definitions(ticktree_cli PRIVATE TICKTREE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ticktree_cli PRIVATE ticktree_recorder ticktree_viewer CLI11::CLI11)
# CLI11 takes long to optimise, and runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
if(MSVC)
  target_sources(ticktree_cli PRIVATE windows/ticktree.manifest)
elseif(WIN32)
  enable_language(RC)
  target_sources(ticktree_cli PRIVATE windows/ticktree.rc windows/utf8_paths.cpp)
  target_link_options(ticktree_cli PRIVATE LINKER:--wrap=mbrtowc)
endif()
