# Libraries of the offline tools. The runtime needs none.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Its own CMake files name their target differently from one version to the next.
find_path(UTFCPP_INCLUDE_DIR utf8/checked.h PATH_SUFFIXES utf8cpp REQUIRED)
add_library(ticktree_utfcpp INTERFACE)
target_include_directories(ticktree_utfcpp SYSTEM INTERFACE ${UTFCPP_INCLUDE_DIR})

find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
add_library(ticktree_zstd INTERFACE)
target_include_directories(ticktree_zstd SYSTEM INTERFACE ${ZSTD_INCLUDE_DIR})
target_link_libraries(ticktree_zstd INTERFACE ${ZSTD_LIBRARY})

# Debian builds cpp-httplib as a library, and tells its options through pkg-config. Elsewhere it is
# a header alone.
add_library(ticktree_httplib INTERFACE)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
target_include_directories(ticktree_httplib SYSTEM INTERFACE ${HTTPLIB_INCLUDE_DIR})
if(WIN32)
  target_link_libraries(ticktree_httplib INTERFACE ws2_32)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(CPP_HTTPLIB QUIET IMPORTED_TARGET cpp-httplib)
  target_link_libraries(ticktree_httplib INTERFACE $<TARGET_NAME_IF_EXISTS:PkgConfig::CPP_HTTPLIB>)
endif()
file(STRINGS ${HTTPLIB_INCLUDE_DIR}/httplib.h httplib_version REGEX "define CPPHTTPLIB_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+" httplib_version "${httplib_version}")
if(httplib_version VERSION_LESS 0.17)
  target_compile_definitions(ticktree_httplib INTERFACE TICKTREE_BOUNDS_REQUESTS)
endif()
