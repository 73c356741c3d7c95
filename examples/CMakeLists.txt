# A project of its own, as a user's would be:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=<installation or build/release>
cmake_minimum_required(VERSION 3.22)
project(ticktree_examples CXX)

set(CMAKE_CXX_STANDARD 17)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

find_package(Threads REQUIRED)
find_package(ticktree REQUIRED)

add_executable(sorts sorts.cpp)
ticktree_instrument(sorts)

add_executable(inventory inventory.cpp)
ticktree_instrument(inventory)

add_executable(threads threads.cpp)
target_link_libraries(threads PRIVATE Threads::Threads)
ticktree_instrument(threads)

add_executable(game game.cpp)
ticktree_instrument(game)

# Linking this library is all that it takes to follow the heap.
add_executable(word_count word_count.cpp)
target_link_libraries(word_count PRIVATE ticktree::heap)

add_executable(pool pool.cpp)
ticktree_instrument(pool)

add_executable(leak leak.cpp)
ticktree_instrument(leak)
