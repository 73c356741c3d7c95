ticktree_add_test(compiler_command_test
  compiler_command_test.cpp
  ${PROJECT_SOURCE_DIR}/cli/compiler_arguments.cpp
  ${PROJECT_SOURCE_DIR}/cli/compiler_command.cpp
  ${PROJECT_SOURCE_DIR}/cli/compiler_host.cpp)
