// What the symbolizer is asked and what it answers, whichever kind of debug data is behind it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "symbolizer/names/variants.h"

namespace ticktree::symbolizer {

// What the running program knew about a module.
struct ModuleIdentity {
  std::string path;
  std::string build_id;  // Raw bytes: the GNU build-id, or a PDB's GUID and age. May be empty.
  // These tell a rebuilt file when there is no build-id. Zero means unknown.
  std::uint64_t file_size = 0;
  std::int64_t modified_ns = 0;
};

struct SearchPaths {
  std::vector<std::string> debug_dirs;   // Searched before the system's debug folder.
  std::string sysroot;                   // Prefixed to the recorded paths.
  std::vector<std::string> module_dirs;  // Searched by file name, such as the trace's folder.
};

struct SourceLine {
  std::string file;  // Absolute where the debug data allows; empty if unknown.
  std::uint32_t line = 0;
};

struct Function {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  // Qualified, without parameters, return type or clone suffix. Functions that the linker merged
  // into one address are joined with " / ".
  std::string name;
  std::string signature;  // `name` with parameters and qualifiers.
  SourceLine defined_at;
  bool is_local = false;  // Has internal linkage, so another file may define the same name.
  VariantRank variant = kOrdinaryRank;
  std::string clone_suffix;  // Of its symbol: ".isra.0", ".cold".
  bool has_local_symbol = false;
};

struct InlineFrame {
  std::string name;
  SourceLine at;  // Where in this function the address, or the next inner frame's call, is.
};

enum class Problem { kNone, kMissing, kRebuilt, kUnreadable, kNoSymbols, kNoLines };

}  // namespace ticktree::symbolizer
