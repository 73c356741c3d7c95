# What every target of this project shares.

# What is linked into users' programs marks its branch targets: one object that does not would cost
# the whole program its protection.
set(TICKTREE_BRANCH_PROTECTION -fcf-protection)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(TICKTREE_BRANCH_PROTECTION -mbranch-protection=standard)
endif()

# Most of a file's time goes to the standard headers, so a folder is compiled in one piece.
function(ticktree_unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # gcc takes the included files for headers, where an anonymous namespace would be a mistake.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(ticktree_configure_target target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
      $<$<BOOL:${TICKTREE_WERROR}>:-Werror>)
  endif()
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
  endif()
  if(MSVC)
    # Sources and text are UTF-8, and a folder in one piece has more sections than the old format.
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:C,CXX>:/utf-8;/permissive-;/bigobj;/Zc:__cplusplus>")
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
  endif()
  # gcc 12 finds overlaps that are not there in std::string's operators.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
  endif()

  # The runtime is loaded into users' programs, which bring no sanitizer library.
  set(runtime_folder "${PROJECT_SOURCE_DIR}/runtime")
  cmake_path(IS_PREFIX runtime_folder "${CMAKE_CURRENT_SOURCE_DIR}" in_runtime)
  if(TICKTREE_UNITY AND NOT in_runtime)
    cmake_language(EVAL CODE "cmake_language(DEFER CALL ticktree_unite_by_folder ${target})")
  endif()
  if(TICKTREE_SANITIZE AND NOT in_runtime)
    target_compile_options(${target} PRIVATE
      -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
      "$<$<CXX_COMPILER_ID:Clang>:-fsanitize=fuzzer-no-link;-fno-sanitize-coverage=trace-cmp>")
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# ticktree_offline_library(NAME SOURCES... USES targets...): one stage of the offline tools.
function(ticktree_offline_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  ticktree_configure_target(${name})
  target_link_libraries(${name} PUBLIC fmt::fmt ${arg_USES})
endfunction()
