// The names, files and lines of one process's sites: the payload of kSymbols. All fields are those
// of format/fields.h:
//
//   files:      count, then texts; the first is empty
//   modules:    count, then {problem, explanation}
//   functions:  count, then {name, signature, file, line, module, start, size, is_local}
//   sites:      count, then {1 + function or 0, file, line}
//   inlined:    count, then {site, name, file, line}
//   variants:   a rank for each function
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/chunk.h"

namespace ticktree::trace {

struct SymbolTable {
  enum class Problem { kNone, kNoLines, kNoNames };
  struct Module {
    Problem problem = Problem::kNone;
    std::string explanation;
  };
  struct Function {
    std::string name;
    std::string signature;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t module = 0;
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    bool is_local = false;
    std::uint8_t variant = 1;  // A rank of symbolizer/names/variants.h. Older traces have only 1.
  };
  struct Site {
    std::uint32_t function = 0;  // 1 + its index; 0 if it has none, or no name was found.
    std::uint32_t file = 0;      // Where the call is written; an index into `files`.
    std::uint32_t line = 0;
  };
  struct Inlined {
    std::string name;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
  };

  std::vector<Module> modules;  // By the journal's ids.
  std::vector<Function> functions;
  std::vector<std::string> files = {""};
  std::vector<Site> sites;  // By the journal's ids.
  // The inlined bodies that something is in, outermost first: an unwound frame, by its first site,
  // or a sampled place. For a function's site that has a host, those with hooks that make the call.
  std::multimap<std::uint32_t, Inlined> inlined;
};

Bytes encode(const SymbolTable& table);
std::optional<SymbolTable> decode_symbols(const Bytes& bytes);

}  // namespace ticktree::trace
