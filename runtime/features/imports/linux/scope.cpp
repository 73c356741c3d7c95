#include "runtime/features/imports/linux/scope.h"

#include "runtime/os/linux/auxiliary_vector.h"

#include <dlfcn.h>

extern "C" TICKTREE_HIDDEN void* ticktree_call_via(void* handle, const char* name,
                                                   const char* version, void* function,
                                                   const void* epilogue);

namespace ticktree::imports {
namespace {

// Visits, in the order of loading, the modules that can answer `request`, until `visit` is false.
template <typename Visit>
void for_each_definer(const Request& request, const Visit& visit) {
  struct Search {
    const Request& request;
    const Visit& visit;
    uintptr_t kernel_code;  // It is listed, but in no scope.
  } search = {request, visit, os::auxiliary_value(AT_SYSINFO_EHDR)};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* context) -> int {
        const Search& wanted = *static_cast<Search*>(context);
        if (reinterpret_cast<uintptr_t>(info->dlpi_phdr) - wanted.kernel_code < arch::kPageBytes)
          return 0;
        const Definitions module(*info);
        const Elf64_Sym* const symbol = module.find(wanted.request);
        return symbol && !wanted.visit(module, *symbol);
      },
      &search);
}

// A program that is not position-independent lends its PLT entry as the function's address.
bool is_lent(uintptr_t address) {
  dl_phdr_info program = {};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* first) {
        *static_cast<dl_phdr_info*>(first) = *info;
        return 1;
      },
      &program);
  Dl_info info;
  void* symbol = nullptr;
  return segments_hold({program.dlpi_phdr, program.dlpi_phnum}, address - program.dlpi_addr,
                       PT_LOAD, PF_X) &&
         dladdr1(reinterpret_cast<void*>(address), &info, &symbol, RTLD_DL_SYMENT) && symbol &&
         static_cast<const Elf64_Sym*>(symbol)->st_shndx == SHN_UNDEF;
}

// The definitions that a relocation would accept, in or out of its scope.
class Candidates {
 public:
  struct Entry {
    Definitions module;
    const Elf64_Sym* symbol;
    bool is_in_scope;
    bool is_ruled_out;
  };

  explicit Candidates(const Request& request) {
    for_each_definer(request, [this](const Definitions& module, const Elf64_Sym& symbol) {
      is_whole_ = count_ < Binding::kMostRivals;
      if (is_whole_) entries_[count_++] = {module, &symbol, false, false};
      return is_whole_;
    });
  }

  Span<Entry> all() const { return {entries_, count_}; }

  // An answer rules out the others that the question could have found: they come later, or are out
  // of scope. One from a module that is no candidate says nothing about their order.
  void learn(const Request& question, uintptr_t answer) {
    uint64_t passed_over = 0;
    bool is_telling = !answer;
    for (size_t i = 0; i < count_; ++i) {
      Entry& entry = entries_[i];
      const Elf64_Sym* const seen = entry.module.find(question);
      if (seen && answer && entry.module.address_of(*seen) == answer) {
        is_telling = entry.is_in_scope = true;
      } else if (seen) {
        passed_over |= uint64_t{1} << i;
      }
    }
    for (size_t i = 0; is_telling && i < count_; ++i)
      entries_[i].is_ruled_out |= (passed_over >> i & 1) != 0;
  }

  Binding verdict() const {
    Binding binding;
    bool is_in_scope = false;
    for (const Entry& entry : all()) {
      if (entry.is_ruled_out) continue;
      binding.rivals[binding.rival_count++] = entry.module.address_of(*entry.symbol);
      is_in_scope = entry.is_in_scope;
    }
    if (is_whole_ && binding.rival_count == 1 && is_in_scope)
      binding.target = binding.rivals[--binding.rival_count];
    return binding;
  }

 private:
  static_assert(Binding::kMostRivals <= 64, "learn() has a bit for each");

  Entry entries_[Binding::kMostRivals];
  size_t count_ = 0;
  bool is_whole_ = true;
};

}  // namespace

Scope::Scope(const uint8_t* epilogue) {
  uintptr_t shadow_stack = 0;
  asm volatile("rdsspq %0" : "+r"(shadow_stack));
  static const char kExpected[] = "\x48\x83\xC4\x08\xC3";
  if (epilogue && !shadow_stack &&
      Text{reinterpret_cast<const char*>(epilogue), 5} == Text{kExpected, 5})
    epilogue_ = epilogue;
  is_known_ = !epilogue || epilogue_;
}

Binding Scope::bind(const ElfModule& module, const Slot& slot) const {
  const Definitions& own = module.definitions;
  if (own.binds_to_itself(*slot.symbol)) return {.target = own.address_of(*slot.symbol)};
  Candidates candidates(own.request_of(*slot.symbol));
  if (!is_known_) return candidates.verdict();
  for (const Candidates::Entry& entry : candidates.all()) {
    const char* const version = entry.module.request_of(*entry.symbol).version;
    if (!version || entry.is_in_scope || entry.is_ruled_out) continue;
    const Request exact = {.name = slot.name, .version = version, .is_strict = true};
    candidates.learn(exact, ask(exact));
  }
  if (const Binding binding = candidates.verdict(); !binding.rival_count) return binding;
  const Request any = {.name = slot.name, .wants_newest = true};
  candidates.learn(any, ask(any));
  return candidates.verdict();
}

uintptr_t Scope::ask(const Request& question) const {
  using Function = void* (*)(void*, const char*, const char*);
  void* const function =
      question.version ? reinterpret_cast<void*>(dlvsym) : reinterpret_cast<void*>(dlsym);
  const auto answer = reinterpret_cast<uintptr_t>(
      epilogue_
          ? ticktree_call_via(RTLD_DEFAULT, question.name, question.version, function, epilogue_)
          : reinterpret_cast<Function>(function)(RTLD_DEFAULT, question.name, question.version));
  if (!is_lent(answer)) return answer;
  // The search would have gone on to the libraries that came with the program, in their order.
  Definitions first;
  const Elf64_Sym* found = nullptr;
  for_each_definer(question, [&](const Definitions& module, const Elf64_Sym& symbol) {
    first = module;
    found = &symbol;
    return false;
  });
  return found ? first.address_of(*found) : 0;
}

}  // namespace ticktree::imports
