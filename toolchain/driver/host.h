// What `ticktree cc` needs from the machine. Tests supply their own answers.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ticktree::toolchain {

struct CompilerHost {
  // The standard output of a command that reads no input; empty if it cannot be started.
  std::function<std::string(const std::vector<std::string>& command)> output_of;
  // A file's text; nothing unless it is a regular file, as a pipe can be read only once.
  std::function<std::optional<std::string>(const std::string& path)> read_file;
};

CompilerHost system_compiler_host();

}  // namespace ticktree::toolchain
