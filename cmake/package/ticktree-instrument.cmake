# What find_package(ticktree) and FetchContent give to a user's project:
#
#   ticktree_instrument(TARGET [EVERY_FUNCTION] [LINES SOURCE...])
#                        compiles TARGET with hooks and links the runtime
#   ticktree::ticktree   the header and the runtime, without hooks
#   ticktree::heap       the same, and follows malloc and operator new
#
# The hooks and flags come from the table that `ticktree cc` reads too, which is included first.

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
  _ticktree_hook_table()
  list(GET portable_hooks 0 entry_hook)
  # By name and not by path, so that the linker picks the archive for a static program.
  set(static_pie "$<BOOL:$<TARGET_PROPERTY:TICKTREE_STATIC_PIE>>")
  if(CMAKE_EXE_LINKER_FLAGS MATCHES "-static-pie")
    set(static_pie 1)
  endif()
  target_link_options(ticktree::ticktree INTERFACE
    "-L${lib_dir}"
    "$<$<NOT:${static_pie}>:LINKER:-rpath=${lib_dir}>"
    "LINKER:--undefined=${entry_hook}"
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

# The words of all flags that a target's sources of one language may be compiled with. Those inside
# generator expressions count whatever their condition.
function(_ticktree_users_flags target language out)
  set(flags "${CMAKE_${language}_FLAGS}")
  foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "${configuration}" configuration)
    list(APPEND flags "${CMAKE_${language}_FLAGS_${configuration}}")
  endforeach()
  get_target_property(sources ${target} SOURCES)
  foreach(property COMPILE_OPTIONS COMPILE_FLAGS)
    get_target_property(own ${target} ${property})
    list(APPEND flags ${own})
    foreach(source IN LISTS sources)
      get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
      list(APPEND flags ${own})
    endforeach()
  endforeach()
  get_target_property(pending ${target} LINK_LIBRARIES)
  set(seen "")
  while(NOT "${pending}" STREQUAL "")
    list(POP_FRONT pending library)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1" library "${library}")
    if(TARGET "${library}" AND NOT library IN_LIST seen)
      list(APPEND seen "${library}")
      get_target_property(inherited ${library} INTERFACE_COMPILE_OPTIONS)
      get_target_property(further ${library} INTERFACE_LINK_LIBRARIES)
      list(APPEND flags ${inherited})
      list(APPEND pending ${further})
    endif()
  endwhile()
  string(REGEX MATCHALL "[^ ;:>]+" words "${flags}")
  set(${out} "${words}" PARENT_SCOPE)
endfunction()

# Chooses as `ticktree cc` does, in toolchain/driver/gnu.cpp. A test holds the two together.
function(_ticktree_hook_flags target language every_function compile_out link_out)
  _ticktree_hook_table()
  _ticktree_users_flags(${target} ${language} users_flags)
  foreach(list own_hook_flags flags_against_return_hooks gprof_flags)
    set(has_${list} OFF)
    foreach(flag IN LISTS ${list})
      if(flag IN_LIST users_flags)
        set(has_${list} ON)
      endif()
    endforeach()
  endforeach()

  set(compiler "${CMAKE_${language}_COMPILER_ID}")
  set(has_return_hooks OFF)
  if(compiler STREQUAL "GNU" AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8
     AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$"
     AND CMAKE_${language}_COMPILER_VERSION VERSION_GREATER_EQUAL first_gcc_with_return_hooks)
    set(has_return_hooks ON)
  endif()
  set(link "")
  if(compiler STREQUAL "MSVC")
    set(compile ${microsoft_flags})
    if(every_function)
      list(APPEND compile ${microsoft_every_function_flags})
    endif()
  elseif(has_own_hook_flags)
    set(compile "")
  elseif(every_function OR (compiler MATCHES "Clang|IntelLLVM" AND has_gprof_flags))
    set(compile ${every_function_flags})
  elseif(compiler MATCHES "Clang|IntelLLVM")
    set(compile ${clang_flags})
  elseif(has_return_hooks AND NOT has_flags_against_return_hooks)
    set(compile ${return_hook_flags})
    if("-foptimize-sibling-calls" IN_LIST users_flags)
      list(REMOVE_ITEM compile -fno-optimize-sibling-calls)
    endif()
    list(GET return_hooks 0 entry_hook)
    set(link ${compile} "LINKER:--undefined=${entry_hook}")
  else()
    set(compile ${portable_flags})
  endif()
  if(link)
    _ticktree_add_stubs(link ${return_hooks})
  else()
    _ticktree_add_stubs(link ${portable_hooks})
    if(has_return_hooks AND has_gprof_flags)
      list(APPEND compile ${gcc_flags_beside_gprof})
    endif()
  endif()
  if(MSVC AND compile AND NOT compiler STREQUAL "MSVC")
    set(compile "SHELL:-Xclang ${compile}")
  endif()
  set(${compile_out} "${compile}" PARENT_SCOPE)
  set(${link_out} "${link}" PARENT_SCOPE)
endfunction()

# Runs at the end of the folder that asked for it, when the target has all of the user's own flags.
function(_ticktree_add_hooks target every_function has_lines link_scope)
  _ticktree_hook_table()
  _ticktree_note_static_pie(${target})
  foreach(language C CXX)
    if(NOT CMAKE_${language}_COMPILER_ID)
      continue()
    endif()
    _ticktree_hook_flags(${target} ${language} ${every_function} compile link)
    if(has_lines)
      _ticktree_add_stubs(link ${line_hooks})
    endif()
    foreach(flag IN LISTS compile)
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flag}>")
    endforeach()
    foreach(flag IN LISTS link)
      target_link_options(${target} ${link_scope} "$<$<LINK_LANGUAGE:${language}>:${flag}>")
    endforeach()
  endforeach()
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
  _ticktree_hook_table()
  string(REPLACE "," "$<COMMA>" clang_line_flags "${clang_line_flags}")
  set_property(SOURCE "${path}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
               "$<${is_ours}:$<IF:${is_gcc},${gcc_line_flags},${clang_line_flags}>>")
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

  list(LENGTH arg_LINES line_files)
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _ticktree_add_hooks [[${target}]]
                            ${arg_EVERY_FUNCTION} ${line_files} ${link_scope})")
endfunction()

cmake_policy(POP)
