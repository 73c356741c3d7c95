# Cross-builds the runtime for 32-bit Windows, with clang and lld.
set(MINGW_TARGET i686-w64-mingw32)
set(CMAKE_SYSTEM_PROCESSOR X86)
include("${CMAKE_CURRENT_LIST_DIR}/clang-mingw.cmake")
