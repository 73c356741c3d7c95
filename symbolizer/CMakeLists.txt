set(TICKTREE_LIBDWARF_ROOT "" CACHE PATH "Prefix of the libdwarf to use instead of the system's")
option(TICKTREE_USE_LIBIBERTY "Demangle with libiberty, if found: it takes longer names" ON)

# Not cached, so that changing the prefix takes effect.
if(TICKTREE_LIBDWARF_ROOT)
  set(where PATHS ${TICKTREE_LIBDWARF_ROOT}/include ${TICKTREE_LIBDWARF_ROOT}/lib
                  ${TICKTREE_LIBDWARF_ROOT}/lib64 NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
endif()
find_path(libdwarf_include libdwarf.h ${where} PATH_SUFFIXES libdwarf-2 libdwarf-0 libdwarf NO_CACHE)
find_library(libdwarf_library NAMES dwarf dwarf-static ${where} NO_CACHE)
if(NOT libdwarf_include OR NOT libdwarf_library)
  message(FATAL_ERROR "libdwarf was not found. Install it (Debian: libdwarf-dev), or set "
                      "TICKTREE_LIBDWARF_ROOT to its prefix.")
endif()
find_package(ZLIB REQUIRED)

ticktree_offline_library(ticktree_symbolizer
  names/declaration.cpp names/demangle.cpp names/names.cpp names/rust.cpp names/unicode.cpp
  names/variants.cpp
  objects/elf.cpp objects/image.cpp objects/linkage.cpp objects/locate.cpp
  objects/mini_debug_info.cpp objects/open.cpp objects/os.cpp objects/pe.cpp
  objects/symbol_table.cpp
  dwarf/api.cpp dwarf/info.cpp dwarf/prototypes.cpp dwarf/tables.cpp dwarf/type_table.cpp
  dwarf/unit.cpp
  pdb/pdb.cpp module.cpp)
if(WIN32)
  target_sources(ticktree_symbolizer PRIVATE pdb/dbghelp.cpp)
  target_compile_definitions(ticktree_symbolizer PRIVATE NOMINMAX)
  target_link_libraries(ticktree_symbolizer PRIVATE dbghelp)
else()
  target_sources(ticktree_symbolizer PRIVATE pdb/llvm.cpp objects/tool.cpp)
endif()
target_include_directories(ticktree_symbolizer SYSTEM PRIVATE ${libdwarf_include})
target_link_libraries(ticktree_symbolizer PRIVATE ${libdwarf_library} ZLIB::ZLIB ticktree_utfcpp ticktree_zstd)
if(libdwarf_library MATCHES "(\\.a|static\\.lib)$" AND NOT libdwarf_library MATCHES "\\.dll\\.a$")
  target_compile_definitions(ticktree_symbolizer PRIVATE LIBDWARF_STATIC)
endif()

if(TICKTREE_USE_LIBIBERTY)
  find_path(LIBIBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty)
  find_library(LIBIBERTY_LIBRARY iberty)
endif()
if(TICKTREE_USE_LIBIBERTY AND LIBIBERTY_INCLUDE_DIR AND LIBIBERTY_LIBRARY)
  target_sources(ticktree_symbolizer PRIVATE names/libiberty.cpp)
  target_compile_definitions(ticktree_symbolizer PRIVATE TICKTREE_HAVE_LIBIBERTY)
  target_include_directories(ticktree_symbolizer SYSTEM PRIVATE ${LIBIBERTY_INCLUDE_DIR})
  target_link_libraries(ticktree_symbolizer PRIVATE ${LIBIBERTY_LIBRARY})
else()
  message(STATUS "Without libiberty, Rust's names stay mangled, and symbols over 1024 characters "
                 "lose their template arguments")
endif()

find_package(LibLZMA QUIET)
if(LIBLZMA_FOUND)
  target_compile_definitions(ticktree_symbolizer PRIVATE TICKTREE_HAVE_LZMA)
  target_link_libraries(ticktree_symbolizer PRIVATE LibLZMA::LibLZMA)
else()
  message(STATUS "Without liblzma, the names in .gnu_debugdata are not read")
endif()
