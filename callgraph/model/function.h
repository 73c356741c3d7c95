// Everything that can be a node of the call graph. One function has one id, whichever process,
// trace or compiled copy a call of it came from.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace ticktree::callgraph {

using FunctionId = std::uint32_t;

enum class Kind {
  kFunction,
  kRegion,
  kValue,
  kMarker,
  kUncollected,  // "(not collected)": time that rules or a pause left out.
  kSynthetic,    // "(overflow)" and its like.
  kRoot,
  kWait,  // "(mutex wait)", "(sleep)", "(file read)" and their like.
};

// As in the JSON report: "function", "region" and so on.
std::string_view kind_name(Kind kind);

struct Function {
  Kind kind = Kind::kFunction;
  std::string name;       // Qualified, without parameters.
  std::string signature;  // With them; otherwise the name.
  std::string module;     // The file's name.
  std::string module_path;
  std::string build_id;
  std::string file;  // Empty if unknown.
  std::uint32_t line = 0;
  std::uint64_t address = 0;  // In the module's file, of the first copy seen.
  std::uint64_t size = 0;
  bool is_local = false;
  bool is_import = false;    // Timed from outside, and known only by its symbol.
  bool is_inlined = false;   // A body that samples found inlined, and that has no hooks.
  bool is_standard = false;  // Part of the C++ standard library.
  bool is_system = false;    // That, or from the system's headers or libraries.
};

class FunctionTable {
 public:
  static constexpr FunctionId kRoot = 0;
  static constexpr FunctionId kUncollected = 1;

  FunctionTable();

  FunctionId intern(Function function);

  // References stay valid as the table grows.
  const Function& operator[](FunctionId id) const { return functions_[id]; }
  std::size_t size() const { return functions_.size(); }

 private:
  std::deque<Function> functions_;
  std::unordered_map<std::string, FunctionId> ids_;
};

}  // namespace ticktree::callgraph
