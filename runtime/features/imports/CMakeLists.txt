# Redirects calls between modules. `ticktree run --imports` and `--exports` preload it.
ticktree_preloaded_library(ticktree_imports
  names.cpp linux/choice.cpp linux/definitions.cpp linux/elf_module.cpp linux/lookup.S
  linux/redirect.cpp linux/scope.cpp linux/stubs.cpp)
