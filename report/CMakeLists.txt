ticktree_offline_library(ticktree_report
  callers.cpp calls.cpp columns.cpp csv.cpp formats.cpp json.cpp labels.cpp last_calls.cpp
  overview.cpp table.cpp text.cpp top.cpp tree.cpp units.cpp
  USES ticktree_callgraph)
target_link_libraries(ticktree_report PRIVATE nlohmann_json::nlohmann_json)
