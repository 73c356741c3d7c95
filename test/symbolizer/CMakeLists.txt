ticktree_add_test(symbolizer_test module_test.cpp names_test.cpp USES ticktree_symbolizer)
target_compile_definitions(symbolizer_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
