ticktree_add_test(callgraph_test
  address_map_test.cpp clues_test.cpp comparison_test.cpp condition_test.cpp damage_test.cpp
  events_test.cpp format_test.cpp heap_test.cpp outline_test.cpp
  join_test.cpp model_test.cpp replay_test.cpp rules_test.cpp script.cpp seek_test.cpp
  USES ticktree_report)
