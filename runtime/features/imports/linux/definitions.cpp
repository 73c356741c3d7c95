#include "runtime/features/imports/linux/definitions.h"

namespace ticktree::imports {
namespace {

constexpr Elf64_Half kHiddenVersion = 0x8000;
constexpr Elf64_Half kVersionNumber = 0x7FFF;
constexpr Elf64_Half kOldestVersion = 2;

bool is_exported(const Elf64_Sym& symbol) {
  const auto visibility = ELF64_ST_VISIBILITY(symbol.st_other);
  return symbol.st_shndx != SHN_UNDEF && (symbol.st_value || symbol.st_shndx == SHN_ABS) &&
         ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
         (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
}

}  // namespace

Definitions::Definitions(const dl_phdr_info& info) : bias_(info.dlpi_addr) {
  const Elf64_Dyn* entry = nullptr;
  for (size_t i = 0; i < info.dlpi_phnum; ++i) {
    if (info.dlpi_phdr[i].p_type == PT_DYNAMIC)
      entry = reinterpret_cast<const Elf64_Dyn*>(bias_ + info.dlpi_phdr[i].p_vaddr);
  }
  for (; entry && entry->d_tag != DT_NULL; ++entry) {
    const void* const address = address_in(*entry, bias_);
    const auto tag = entry->d_tag;
    if (tag == DT_SYMTAB) symbols_ = static_cast<const Elf64_Sym*>(address);
    if (tag == DT_STRTAB) strings_ = static_cast<const char*>(address);
    if (tag == DT_GNU_HASH) gnu_hash_ = static_cast<const uint32_t*>(address);
    if (tag == DT_HASH) old_hash_ = static_cast<const uint32_t*>(address);
    if (tag == DT_VERSYM) versions_ = static_cast<const Elf64_Half*>(address);
    if (tag == DT_VERNEED) needed_versions_ = static_cast<const char*>(address);
    if (tag == DT_VERDEF) own_versions_ = static_cast<const char*>(address);
    if (tag == DT_SYMBOLIC || (tag == DT_FLAGS && (entry->d_un.d_val & DF_SYMBOLIC)))
      is_symbolic_ = true;
  }
}

template <typename Visit>
void Definitions::for_each_in_bucket(const char* name, const Visit& visit) const {
  if (gnu_hash_ && gnu_hash_[0]) {
    uint32_t hash = 5381;
    for (; *name; ++name) hash = hash * 33 + static_cast<uint8_t>(*name);
    // Four counts, a Bloom filter of 64-bit words, the buckets, and a hash for each symbol.
    const uint32_t* const buckets = gnu_hash_ + 4 + 2 * size_t{gnu_hash_[2]};
    const uint32_t* const hashes = buckets + gnu_hash_[0];
    for (uint32_t index = buckets[hash % gnu_hash_[0]]; index;) {
      const uint32_t entry = hashes[index - gnu_hash_[1]];
      if ((entry | 1) == (hash | 1)) visit(index);
      index = entry & 1 ? 0 : index + 1;
    }
  } else if (old_hash_ && old_hash_[0]) {
    uint32_t hash = 0;
    for (; *name; ++name) {
      hash = (hash << 4) + static_cast<uint8_t>(*name);
      hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    const uint32_t* const buckets = old_hash_ + 2;
    const uint32_t* const links = buckets + old_hash_[0];
    for (uint32_t index = buckets[hash % old_hash_[0]]; index; index = links[index]) visit(index);
  }
}

const Elf64_Sym* Definitions::find(const Request& request) const {
  const Elf64_Sym* found = nullptr;
  const Elf64_Sym* default_version = nullptr;
  size_t default_versions = 0;
  for_each_in_bucket(request.name, [&](uint32_t index) {
    const Elf64_Sym& symbol = symbols_[index];
    if (found || !is_exported(symbol) ||
        text_of(strings_ + symbol.st_name) != text_of(request.name))
      return;
    const Elf64_Half mark = versions_ ? versions_[index] : 0;
    if (versions_ && request.version) {
      const char* const version = request_of(symbol).version;
      if (version ? text_of(version) == text_of(request.version)
                  : !request.is_strict && !(mark & kHiddenVersion))
        found = &symbol;
    } else if ((mark & kVersionNumber) < kOldestVersion + !request.wants_newest) {
      found = &symbol;
    } else if (!(mark & kHiddenVersion)) {
      default_version = &symbol;
      ++default_versions;
    }
  });
  return found || default_versions != 1 ? found : default_version;
}

uintptr_t Definitions::address_of(const Elf64_Sym& symbol) const {
  const uintptr_t address = (symbol.st_shndx == SHN_ABS ? 0 : bias_) + symbol.st_value;
  return ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC
             ? reinterpret_cast<uintptr_t (*)()>(address)()
             : address;
}

Request Definitions::request_of(const Elf64_Sym& symbol) const {
  const char* const name = strings_ + symbol.st_name;
  const Elf64_Half number = versions_ ? versions_[&symbol - symbols_] & kVersionNumber : 0;
  if (number < kOldestVersion) return {name};
  // A library's calls to its own exports carry the versions that it defines.
  for (const char* at = own_versions_; at;) {
    const auto& own = *reinterpret_cast<const Elf64_Verdef*>(at);
    if ((own.vd_ndx & kVersionNumber) == number)
      return {name, strings_ + reinterpret_cast<const Elf64_Verdaux*>(at + own.vd_aux)->vda_name};
    at = own.vd_next ? at + own.vd_next : nullptr;
  }
  for (const char* at = needed_versions_; at;) {
    const auto& need = *reinterpret_cast<const Elf64_Verneed*>(at);
    const char* part = at + need.vn_aux;
    for (unsigned i = 0; i < need.vn_cnt; ++i) {
      const auto& version = *reinterpret_cast<const Elf64_Vernaux*>(part);
      if ((version.vna_other & kVersionNumber) == number)
        return {name, strings_ + version.vna_name, (version.vna_other & kHiddenVersion) != 0};
      part += version.vna_next;
    }
    at = need.vn_next ? at + need.vn_next : nullptr;
  }
  return {name};
}

bool Definitions::binds_to_itself(const Elf64_Sym& symbol) const {
  return symbol.st_shndx != SHN_UNDEF &&
         (is_symbolic_ || ELF64_ST_VISIBILITY(symbol.st_other) != STV_DEFAULT);
}

}  // namespace ticktree::imports
