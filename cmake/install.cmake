# Lays out the build tree like an installation, and installs it. Include after the targets exist.

set(runtime_libraries ticktree_shared)
foreach(library ticktree_static ticktree_stubs ticktree_heap ticktree_imports ticktree_waits)
  if(TARGET ${library})
    list(APPEND runtime_libraries ${library})
  endif()
endforeach()

# $<1:...> keeps multi-configuration generators from adding a subfolder.
set(tree "${PROJECT_BINARY_DIR}")
set_target_properties(${runtime_libraries} PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "$<1:${tree}/${TICKTREE_LIBDIR}>"
  ARCHIVE_OUTPUT_DIRECTORY "$<1:${tree}/${TICKTREE_LIBDIR}>"
  RUNTIME_OUTPUT_DIRECTORY "$<1:${tree}/${TICKTREE_BINDIR}>")
configure_file(runtime/include/ticktree.h "${tree}/${TICKTREE_INCLUDEDIR}/ticktree.h" COPYONLY)

# A search path that names the prefix itself would change which headers and libraries a user's build
# finds, so the flags that we add name a folder with nothing but ours.
set(own_lib_dir "${TICKTREE_LIBDIR}")
set(own_include_dir "${TICKTREE_INCLUDEDIR}")
if(NOT WIN32)
  set(own_lib_dir "${TICKTREE_LIBDIR}/ticktree")
  set(own_include_dir "${own_lib_dir}/include")
  configure_file(runtime/include/ticktree.h "${tree}/${own_include_dir}/ticktree.h" COPYONLY)
  set(names libticktree.a libticktree.so libticktree.so.1 libticktree_stubs.a)
  if(TARGET ticktree_heap)
    list(APPEND names libticktree_heap.so libticktree_heap.so.1)
  endif()
  foreach(name IN LISTS names)
    file(CREATE_LINK "../${name}" "${tree}/${own_lib_dir}/${name}" SYMBOLIC)
  endforeach()
endif()

if(TARGET ticktree_cli)
  set_target_properties(ticktree_cli PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "$<1:${tree}/${TICKTREE_BINDIR}>")
  add_dependencies(ticktree_cli ${runtime_libraries})
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/package/ticktree-instrument.cmake)
  _ticktree_import_runtime("${tree}/${own_include_dir}" "${tree}/${own_lib_dir}")
  add_dependencies(ticktree::ticktree ${runtime_libraries})
  return()
endif()

include(CMakePackageConfigHelpers)
set(pkgconfig_dir "${TICKTREE_LIBDIR}/pkgconfig")
set(package_dir "${TICKTREE_LIBDIR}/cmake/ticktree")
file(RELATIVE_PATH PREFIX_FROM_PKGCONFIG "${tree}/${pkgconfig_dir}" "${tree}")
string(REGEX REPLACE "/$" "" PREFIX_FROM_PKGCONFIG "${PREFIX_FROM_PKGCONFIG}")
set(pc_file ticktree.pc.in)
if(WIN32)
  set(pc_file ticktree-windows.pc.in)
endif()
configure_file(cmake/package/${pc_file} "${tree}/${pkgconfig_dir}/ticktree.pc" @ONLY)
if(TARGET ticktree_heap)
  configure_file(cmake/package/ticktree-heap.pc.in "${tree}/${pkgconfig_dir}/ticktree-heap.pc" @ONLY)
endif()
configure_package_config_file(cmake/package/ticktree-config.cmake.in
  "${tree}/${package_dir}/ticktree-config.cmake"
  INSTALL_DESTINATION "${package_dir}" PATH_VARS own_include_dir own_lib_dir
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file("${tree}/${package_dir}/ticktree-config-version.cmake"
  COMPATIBILITY SameMajorVersion)
configure_file(cmake/package/ticktree-instrument.cmake "${tree}/${package_dir}/" COPYONLY)
configure_file(toolchain/table/hooks.cmake "${tree}/${package_dir}/ticktree-hooks.cmake" COPYONLY)

install(TARGETS ${runtime_libraries}
  LIBRARY DESTINATION "${TICKTREE_LIBDIR}"
  ARCHIVE DESTINATION "${TICKTREE_LIBDIR}"
  RUNTIME DESTINATION "${TICKTREE_BINDIR}")
if(TARGET ticktree_cli)
  install(TARGETS ticktree_cli RUNTIME DESTINATION "${TICKTREE_BINDIR}")
endif()
if(TARGET ticktree_cli AND UNIX AND NOT CMAKE_CROSSCOMPILING)
  set(manuals man-page man/man1/ticktree.1 bash-completion bash-completion/completions/ticktree
              zsh-completion zsh/site-functions/_ticktree)
  while(manuals)
    list(POP_FRONT manuals option path)
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY "${tree}/share/${folder}")
    add_custom_command(OUTPUT "${tree}/share/${path}" DEPENDS ticktree_cli VERBATIM
      COMMAND ticktree_cli --${option} > "${tree}/share/${path}")
    add_custom_target(ticktree_${option} ALL DEPENDS "${tree}/share/${path}")
    install(FILES "${tree}/share/${path}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${folder}" OPTIONAL)
  endwhile()
endif()
install(FILES runtime/include/ticktree.h DESTINATION "${TICKTREE_INCLUDEDIR}")
if(NOT WIN32)
  install(DIRECTORY "${tree}/${own_lib_dir}/" DESTINATION "${own_lib_dir}")
endif()
install(DIRECTORY "${tree}/${pkgconfig_dir}/" DESTINATION "${pkgconfig_dir}")
install(DIRECTORY "${tree}/${package_dir}/" DESTINATION "${package_dir}")
install(FILES CHANGELOG.md LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs/ DESTINATION "${CMAKE_INSTALL_DOCDIR}" OPTIONAL)

include(cmake/packaging.cmake)
