# Unit tests. Every folder here that has a CMakeLists.txt is built; pytest runs the others.

find_package(GTest REQUIRED)

add_custom_target(unit_tests)

# ticktree_add_test(NAME SOURCES... USES targets...): one GoogleTest executable.
function(ticktree_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  ticktree_configure_target(${name})
  if(NOT MSVC)
    # Optimising GoogleTest's macros takes far longer than running them.
    target_compile_options(${name} PRIVATE -O0)
  endif()
  target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  add_dependencies(unit_tests ${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
