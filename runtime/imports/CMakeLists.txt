# Redirects calls between modules. `ticktree run --imports` and `--exports` preload it.
ticktree_preloaded_library(ticktree_imports
  choice.cpp elf_module.cpp lookup.S names.cpp redirect.cpp stubs.cpp)
