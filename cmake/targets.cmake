# What every target of this project shares.

option(TICKTREE_WERROR "Treat warnings as errors" OFF)

function(ticktree_configure_target target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
      $<$<BOOL:${TICKTREE_WERROR}>:-Werror>)
  endif()
endfunction()

# ticktree_offline_library(NAME SOURCES... USES targets...): one stage of the offline tools.
function(ticktree_offline_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  ticktree_configure_target(${name})
  target_link_libraries(${name} PUBLIC fmt::fmt ${arg_USES})
endfunction()
