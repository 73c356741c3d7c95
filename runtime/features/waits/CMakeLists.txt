# Interposes the functions of libc that wait or use files. `ticktree run --waits` preloads it.
ticktree_preloaded_library(ticktree_waits files.cpp locks.cpp sleeps.cpp)
