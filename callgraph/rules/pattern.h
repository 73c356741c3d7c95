// How users name functions and regions, in rules and on the command line.
//
// A pattern is a qualified name or a glob. It covers every overload and template instance, unless
// it gives parameter types or template arguments. One that names a scope, such as "Store::open",
// matches in any namespace unless it starts with "::". "file:GLOB" and "module:GLOB" name all the
// functions of a source file or a module.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "callgraph/model/function.h"

namespace ticktree::callgraph {

class Pattern {
 public:
  explicit Pattern(std::string_view text);

  // The same, but matching only from the global scope, as if it began with "::".
  Pattern anchored() const;

  bool matches(const Function& function) const;
  bool names_a_place() const { return scope_ != Scope::kName; }
  const std::string& text() const { return text_; }

 private:
  enum class Scope { kName, kFile, kModule };

  bool matches_glob_of(const std::string& glob, const std::string& name) const;
  bool matches_name(std::string_view name, const std::string& signature) const;

  std::string text_;
  Scope scope_ = Scope::kName;
  std::string glob_;
  bool is_in_any_scope_ = false;
  std::string whole_;       // The name as typed, for operator().
  std::string parameters_;  // In canonical form; empty if any will do.
};

bool matches_glob(std::string_view pattern, std::string_view text);

// "Did you mean a, b or c?", from the names nearest to `text`. Empty if none is near.
std::string suggest(std::string_view text, const FunctionTable& functions,
                    Kind kind = Kind::kFunction);

}  // namespace ticktree::callgraph
