ticktree_offline_library(ticktree_report
  style/columns.cpp style/labels.cpp style/source_file.cpp style/table.cpp style/units.cpp
  style/value_text.cpp
  text/advice.cpp text/budgets.cpp text/call_groups.cpp text/callers.cpp text/calls.cpp
  text/diff.cpp text/heap_paths.cpp text/notes.cpp
  text/last_calls.cpp text/leaks.cpp text/lines.cpp text/memory.cpp text/one_call.cpp
  text/overview.cpp text/report.cpp text/slowest.cpp text/top.cpp text/tree.cpp text/waits.cpp
  text/why.cpp
  exports/callgrind.cpp exports/csv.cpp exports/dot.cpp exports/folded.cpp exports/gzip.cpp
  exports/json.cpp exports/json_calls.cpp exports/json_heap.cpp exports/json_waits.cpp
  exports/line_costs.cpp
  exports/perfetto.cpp exports/pprof.cpp exports/program.cpp exports/stacks.cpp
  html/data.cpp html/machine_code.cpp html/memory.cpp html/page.cpp html/sources.cpp
  html/explanations.cpp html/heap_plots.cpp html/listings.cpp html/span_values.cpp html/spans.cpp html/timeline.cpp
  html/timeline_json.cpp html/trees.cpp html/waits.cpp
  formats.cpp
  USES ticktree_callgraph ticktree_platform)
target_link_libraries(ticktree_report PUBLIC nlohmann_json::nlohmann_json)

# The page is embedded in the program.
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS web/*.js web/page.*)
add_custom_command(OUTPUT page.inc
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/page.inc -P ${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake
  DEPENDS ${web_files} html/embed.cmake VERBATIM)
target_sources(ticktree_report PRIVATE html/page_template.cpp ${CMAKE_CURRENT_BINARY_DIR}/page.inc)
# A change to the page then compiles this file alone.
set_source_files_properties(html/page_template.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(ticktree_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
find_package(ZLIB REQUIRED)
target_link_libraries(ticktree_report PRIVATE ZLIB::ZLIB)
