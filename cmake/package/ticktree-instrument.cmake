# What find_package(ticktree) and FetchContent give to a user's project:
#
#   ticktree_instrument(TARGET [EVERY_FUNCTION] [LINES SOURCE...])
#                        compiles TARGET with hooks and links the runtime
#   ticktree::ticktree   the header and the runtime, without hooks
#   ticktree::heap       the same, and follows malloc and operator new
#
# The flags are those of `ticktree cc` (cli/compiler_command.cpp), which gives their reasons.
# An end-to-end test holds the two together.

cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.25)

function(_ticktree_import_runtime include_dir lib_dir)
  if(TARGET ticktree::ticktree)
    return()
  endif()
  add_library(ticktree::ticktree INTERFACE IMPORTED GLOBAL)
  target_include_directories(ticktree::ticktree INTERFACE "${include_dir}")
  if(WIN32)
    target_link_directories(ticktree::ticktree INTERFACE "${lib_dir}")
    target_link_libraries(ticktree::ticktree INTERFACE ticktree)
    return()
  endif()
  # By name and not by path, so that the linker picks the archive for a static program.
  set(static_pie "$<BOOL:$<TARGET_PROPERTY:TICKTREE_STATIC_PIE>>")
  if(CMAKE_EXE_LINKER_FLAGS MATCHES "-static-pie")
    set(static_pie 1)
  endif()
  target_link_options(ticktree::ticktree INTERFACE
    "-L${lib_dir}"
    "$<$<NOT:${static_pie}>:LINKER:-rpath=${lib_dir}>"
    "LINKER:--undefined=__cyg_profile_func_enter"
    "LINKER:--build-id")
  target_link_libraries(ticktree::ticktree INTERFACE -lticktree_stubs
    "-Wl,--push-state,--no-as-needed,-lticktree,--pop-state,--eh-frame-hdr")
  add_library(ticktree::heap INTERFACE IMPORTED GLOBAL)
  target_link_libraries(ticktree::heap INTERFACE
    "-Wl,--push-state,--no-as-needed,-lticktree_heap,--pop-state" ticktree::ticktree)
endfunction()

# An rpath crashes a static PIE. A link option cannot ask about its fellows, so a property says it.
function(_ticktree_note_static_pie target)
  get_target_property(options ${target} LINK_OPTIONS)
  if("-static-pie" IN_LIST options)
    set_target_properties(${target} PROPERTIES TICKTREE_STATIC_PIE ON)
  endif()
endfunction()

# Asked for by name, since instrumented archives may follow ours on the link line.
function(_ticktree_add_stubs list)
  if(WIN32)
    return()
  endif()
  foreach(hook IN LISTS ARGN)
    list(APPEND ${list} "LINKER:--wrap=${hook}" "LINKER:--undefined=__wrap_${hook}")
  endforeach()
  set(${list} "${${list}}" PARENT_SCOPE)
endfunction()

function(_ticktree_hook_flags language every_function compile_out link_out)
  set(compiler "${CMAKE_${language}_COMPILER_ID}")
  set(link "")
  if(compiler STREQUAL "MSVC")
    set(compile /Gh /GH)
    if(every_function)
      list(APPEND compile /Ob0)
    endif()
  elseif(every_function)
    set(compile -finstrument-functions)
  elseif(compiler MATCHES "Clang|IntelLLVM")
    set(compile -finstrument-functions-after-inlining)
  elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$"
         AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(compile -fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls
                -fno-partial-inlining -fno-ipa-icf)
    set(link ${compile} "LINKER:--undefined=__fentry__")
  else()
    set(compile -finstrument-functions
                "-finstrument-functions-exclude-file-list=/usr/include/,/include/c++/,/lib/gcc")
  endif()
  if(link)
    _ticktree_add_stubs(link __return__)
  else()
    _ticktree_add_stubs(link __cyg_profile_func_enter __cyg_profile_func_exit)
  endif()
  if(MSVC AND NOT compiler STREQUAL "MSVC")
    set(compile "SHELL:-Xclang ${compile}")
  endif()
  set(${compile_out} "${compile}" PARENT_SCOPE)
  set(${link_out} "${link}" PARENT_SCOPE)
endfunction()

function(_ticktree_time_lines target source)
  get_filename_component(path "${source}" ABSOLUTE)
  get_source_file_property(is_generated "${path}" TARGET_DIRECTORY ${target} GENERATED)
  if(NOT EXISTS "${path}" AND NOT is_generated)
    message(FATAL_ERROR "ticktree_instrument: LINES names '${source}', which is not a file.")
  endif()
  # A source's options would otherwise hold in each target of its folder that has it.
  set(is_ours "$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>")
  set(is_gcc "$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>")
  set(kinds "$<IF:${is_gcc},trace-pc,bb$<COMMA>trace-pc$<COMMA>no-prune>")
  set_property(SOURCE "${path}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
               "$<${is_ours}:-fsanitize-coverage=${kinds}>")
endfunction()

function(ticktree_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EVERY_FUNCTION" "" "LINES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ticktree_instrument(TARGET [EVERY_FUNCTION] [LINES SOURCE...]) does not "
                        "take '${arg_UNPARSED_ARGUMENTS}'. Call it once for each target.")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "ticktree_instrument: there is no target '${target}' yet. "
                        "Call it after add_executable or add_library.")
  endif()

  cmake_language(EVAL CODE "cmake_language(DEFER CALL _ticktree_note_static_pie [[${target}]])")

  foreach(source IN LISTS arg_LINES)
    _ticktree_time_lines(${target} "${source}")
  endforeach()

  # An archive is not linked itself: whoever uses it has to link the runtime.
  get_target_property(type ${target} TYPE)
  set(link_scope PRIVATE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set(link_scope INTERFACE)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ticktree::ticktree)
  endif()
  # Not target_link_libraries, whose plain and keyword forms cannot be mixed on one target.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ticktree::ticktree)

  foreach(language C CXX)
    if(NOT CMAKE_${language}_COMPILER_ID)
      continue()
    endif()
    _ticktree_hook_flags(${language} ${arg_EVERY_FUNCTION} compile link)
    if(arg_LINES)
      _ticktree_add_stubs(link __sanitizer_cov_trace_pc)
    endif()
    foreach(flag IN LISTS compile)
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flag}>")
    endforeach()
    foreach(flag IN LISTS link)
      target_link_options(${target} ${link_scope} "$<$<LINK_LANGUAGE:${language}>:${flag}>")
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
