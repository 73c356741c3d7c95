# What the commands ask of the operating system, behind one set of headers.

if(WIN32)
  ticktree_offline_library(ticktree_platform
    windows/environment.cpp windows/files.cpp windows/process.cpp windows/running.cpp
    windows/win32.cpp browser.cpp)
  target_link_libraries(ticktree_platform PRIVATE psapi shell32)
else()
  ticktree_offline_library(ticktree_platform
    posix/environment.cpp posix/files.cpp posix/process.cpp posix/running.cpp
    posix/signal_relay.cpp browser.cpp)
endif()
