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
