ticktree_offline_library(ticktree_viewer
  call_values.cpp guard.cpp open_trace.cpp parameters.cpp picture.cpp series.cpp server.cpp session.cpp
  USES ticktree_report)
target_link_libraries(ticktree_viewer PRIVATE ticktree_httplib)
