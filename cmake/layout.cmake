# Where things go. The build tree has the same bin, lib and include folders as an installation,
# so the command finds its runtime by the same relative paths in both, and after a move.

if(PROJECT_IS_TOP_LEVEL)
  # Left alone, GNUInstallDirs changes its mind with the prefix, which is chosen after the build.
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Libraries, relative to the prefix")
  include(GNUInstallDirs)
  foreach(kind BINDIR LIBDIR INCLUDEDIR)
    set(TICKTREE_${kind} "${CMAKE_INSTALL_${kind}}")
    if(IS_ABSOLUTE "${TICKTREE_${kind}}")
      file(RELATIVE_PATH TICKTREE_${kind} "${CMAKE_INSTALL_PREFIX}" "${TICKTREE_${kind}}")
    endif()
  endforeach()
else()
  set(TICKTREE_BINDIR bin)
  set(TICKTREE_LIBDIR lib)
  set(TICKTREE_INCLUDEDIR include)
endif()

# The recorder gets these two as string macros.
file(RELATIVE_PATH TICKTREE_LIBDIR_FROM_BINDIR
     "${PROJECT_BINARY_DIR}/${TICKTREE_BINDIR}" "${PROJECT_BINARY_DIR}/${TICKTREE_LIBDIR}")
file(RELATIVE_PATH TICKTREE_INCLUDEDIR_FROM_BINDIR
     "${PROJECT_BINARY_DIR}/${TICKTREE_BINDIR}" "${PROJECT_BINARY_DIR}/${TICKTREE_INCLUDEDIR}")
