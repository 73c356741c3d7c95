# The runtime on Windows: one DLL, so that a program and its plugins share one recording.

list(APPEND sources
  os/windows/code.cpp os/windows/file.cpp os/windows/image.cpp os/windows/loader.cpp
  os/windows/process.cpp os/windows/stopped_threads.cpp os/windows/text.cpp
  features/arguments/host_memory_windows.cpp
  features/crash/windows.cpp features/heap/windows/heap.cpp lifecycle/windows.cpp)
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  list(APPEND sources
    os/windows/unwind_table.cpp hooks/windows/code_edit.cpp
    hooks/windows/penter.cpp hooks/windows/quick_path.cpp hooks/windows/redirect.cpp
    features/foreign/foreign.cpp features/imports/names.cpp
    features/imports/windows/import_names.cpp features/imports/windows/import_stubs.cpp
    features/imports/windows/imports.cpp
    features/sampling/places.cpp features/sampling/samples.cpp
    features/sampling/windows/inboxes.cpp features/sampling/windows/outside_sample.cpp)
  set(stubs arch/x86_64_windows)
else()
  list(APPEND sources hooks/windows/penter_x86.cpp)
  set(stubs arch/x86_windows)
endif()
if(MSVC)
  enable_language(ASM_MASM)
  list(APPEND sources ${stubs}.asm)
else()
  list(APPEND sources ${stubs}.S)
endif()

# The hooks, and whatever the public header declares.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/ticktree.h)
_ticktree_hook_table()
_ticktree_header_functions(include/ticktree.h exports)
list(APPEND exports ${microsoft_hooks} ${portable_hooks})
list(JOIN exports "\n" exports)
file(CONFIGURE OUTPUT ticktree.def CONTENT "EXPORTS\n${exports}\n")

# A parent project's flags would instrument the runtime itself, or add run-time checks to it.
set(CMAKE_CXX_FLAGS "")
set(CMAKE_CXX_FLAGS_DEBUG "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")

add_library(ticktree_shared SHARED ${sources} "${CMAKE_CURRENT_BINARY_DIR}/ticktree.def")
ticktree_configure_target(ticktree_shared)
set_target_properties(ticktree_shared PROPERTIES
  OUTPUT_NAME ticktree PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib
  INTERPROCEDURAL_OPTIMIZATION OFF MSVC_RUNTIME_LIBRARY MultiThreaded)
target_link_libraries(ticktree_shared PRIVATE psapi)
if(MSVC)
  # C4611 is given for any setjmp in C++.
  set(flags /O2 /GR- /GS- /Zc:threadSafeInit- /wd4611)
else()
  # gcc takes the small offsets into the thread's block for null pointers.
  set(flags -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
            -fno-strict-aliasing $<$<CXX_COMPILER_ID:GNU>:--param=min-pagesize=0>
            $<$<CXX_COMPILER_ID:Clang>:-fms-extensions>)
  # As C, so that it needs no C++ library. Not for MSVC: Visual Studio's generator would then give
  # the whole project the options of C, and drop /std:c++20 with all the flags below.
  set_target_properties(ticktree_shared PROPERTIES LINKER_LANGUAGE C)
  target_link_options(ticktree_shared PRIVATE -static-libgcc)
endif()
if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND MSVC)
  list(APPEND flags /Oy-)
  set_source_files_properties(${stubs}.asm PROPERTIES COMPILE_OPTIONS /safeseh)
elseif(CMAKE_SIZEOF_VOID_P EQUAL 4)
  # The x87 stack belongs to the program, whose own stack is aligned to four bytes.
  list(APPEND flags -msse2 -mfpmath=sse -fno-omit-frame-pointer
                    $<$<CXX_COMPILER_ID:GNU>:-mpreferred-stack-boundary=2>)
endif()
target_compile_options(ticktree_shared PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
