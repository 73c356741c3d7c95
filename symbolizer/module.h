// Turns addresses in one executable or library into names, files and lines.
//
// Addresses are the file's own: the load bias is already subtracted (for PE, they are relative to
// the image base). A wrong name is worse than none, so a file that is not the one that ran
// resolves nothing, and `problem()` says why. Damaged files never throw. One Module serves one
// thread at a time; different Modules may be used in parallel.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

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
  // Qualified, without parameters, return type or clone suffix. Functions that the linker folded
  // into one address are joined with " / ".
  std::string name;
  std::string signature;  // `name` with parameters and qualifiers.
  SourceLine defined_at;
  bool is_local = false;  // Has internal linkage, so another file may define the same name.
};

struct InlineFrame {
  std::string name;
  SourceLine at;  // Where in this function the address, or the next inner frame's call, is.
};

enum class Problem { kNone, kMissing, kRebuilt, kUnreadable, kNoSymbols, kNoLines };

class Module {
 public:
  Module(const ModuleIdentity& identity, const SearchPaths& search);
  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;
  ~Module();

  Problem problem() const;          // Debug data is read on demand, so lookups may reveal one.
  std::string explanation() const;  // The problem's cause and fix, in one line.

  std::optional<Function> function_at(std::uint64_t address);
  // Innermost first; the last one is the function that holds the code. Empty if unknown.
  std::vector<InlineFrame> frames_at(std::uint64_t address);
  // Every function, from the symbol table alone: `defined_at` is left empty.
  std::vector<Function> functions();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The identity of the file at `path` as it is now, if it is an executable or library.
std::optional<ModuleIdentity> identify(const std::string& path);

}  // namespace ticktree::symbolizer
