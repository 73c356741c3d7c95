ticktree_offline_library(ticktree_report
  advice.cpp budgets.cpp diff.cpp one_call.cpp slowest.cpp source_file.cpp why.cpp
  callers.cpp calls.cpp columns.cpp csv.cpp formats.cpp json.cpp labels.cpp last_calls.cpp
  overview.cpp table.cpp text.cpp top.cpp tree.cpp units.cpp
  heap_paths.cpp json_heap.cpp leaks.cpp memory.cpp
  lines.cpp json_waits.cpp waits.cpp
  USES ticktree_callgraph)
target_link_libraries(ticktree_report PRIVATE nlohmann_json::nlohmann_json)

# The page and the exports.
file(GLOB web_files CONFIGURE_DEPENDS web/*.js web/page.*)
add_custom_command(OUTPUT page.inc
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/page.inc -P ${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake
  DEPENDS ${web_files} html/embed.cmake VERBATIM)
target_sources(ticktree_report PRIVATE
  gzip.cpp weights.cpp
  exports/callgrind.cpp exports/dot.cpp exports/folded.cpp exports/perfetto.cpp exports/pprof.cpp
  exports/stacks.cpp exports/utf8.cpp
  html/data.cpp html/machine_code.cpp html/page.cpp html/sources.cpp html/timeline.cpp
  html/gaps.cpp html/memory.cpp html/trees.cpp html/waits.cpp ${CMAKE_CURRENT_BINARY_DIR}/page.inc)
target_include_directories(ticktree_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
find_package(ZLIB REQUIRED)
target_link_libraries(ticktree_report PRIVATE ZLIB::ZLIB)
if(WIN32)
  target_sources(ticktree_report PRIVATE program_windows.cpp)
else()
  target_sources(ticktree_report PRIVATE program.cpp)
endif()
