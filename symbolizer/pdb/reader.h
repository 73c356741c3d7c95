// What a PDB reader provides: LLVM's tools (llvm.cpp) or, on Windows, DbgHelp.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbolizer/objects/debug_info.h"

namespace ticktree::symbolizer {

struct PdbSymbol {
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // Zero for a public symbol.
  std::string name;        // A procedure's is qualified, and a public symbol's is mangled.
  bool is_local = false;
};

struct PdbContents {
  enum class Status {
    kRead,
    kOtherBuild,
    kRefused,
    kUnreadable,
    kNoReader
  } status = Status::kUnreadable;
  std::vector<PdbSymbol> procedures;
  std::vector<PdbSymbol> publics;
  std::unique_ptr<DebugInfo> lines;
};

PdbContents read_pdb(const Image& image, const std::string& path);

// Demangles those names that are in Microsoft's form.
void undecorate(std::vector<PdbSymbol>& symbols);

}  // namespace ticktree::symbolizer
