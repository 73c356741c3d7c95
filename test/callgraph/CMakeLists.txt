ticktree_add_test(callgraph_test
  damage_test.cpp format_test.cpp heap_test.cpp model_test.cpp replay_test.cpp rules_test.cpp
  script.cpp
  USES ticktree_report)
