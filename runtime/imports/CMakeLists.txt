# Redirects calls between modules. `ticktree run --imports` and `--exports` preload it.
ticktree_preloaded_library(ticktree_imports
  choice.cpp definitions.cpp elf_module.cpp lookup.S names.cpp redirect.cpp scope.cpp stubs.cpp)
