// What one loaded module exports, searched by the rules of glibc's loader.
#pragma once

#include <link.h>

#include "runtime/os/text.h"

namespace ticktree::imports {

// A relocation, dlsym and dlvsym each accept other versions of a name.
struct Request {
  const char* name;
  const char* version = nullptr;
  bool is_strict = false;     // An unversioned symbol of a module with versions will not do.
  bool wants_newest = false;  // Without a version, a relocation gets the oldest.
};

// Where an entry of the dynamic section points. The loader has added the bias to some of them.
inline const void* address_in(const Elf64_Dyn& entry, uintptr_t bias) {
  const uintptr_t value = entry.d_un.d_val;
  return reinterpret_cast<const void*>(value < bias ? value + bias : value);
}

class Definitions {
 public:
  Definitions() = default;
  explicit Definitions(const dl_phdr_info& info);

  const Elf64_Sym* find(const Request& request) const;  // Null if the loader would search on.
  uintptr_t address_of(const Elf64_Sym& symbol) const;  // Runs an ifunc's resolver.
  // What a relocation against one of this module's symbols asks for.
  Request request_of(const Elf64_Sym& symbol) const;
  bool binds_to_itself(const Elf64_Sym& symbol) const;

 private:
  template <typename Visit>
  void for_each_in_bucket(const char* name, const Visit& visit) const;

  uintptr_t bias_ = 0;
  const Elf64_Sym* symbols_ = nullptr;
  const char* strings_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* old_hash_ = nullptr;
  const Elf64_Half* versions_ = nullptr;
  const char* needed_versions_ = nullptr;
  const char* own_versions_ = nullptr;
  bool is_symbolic_ = false;
};

}  // namespace ticktree::imports
