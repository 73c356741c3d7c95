#include "toolchain/driver/host.h"

#include <filesystem>
#include <fstream>
#include <iterator>

#include "platform/process.h"

namespace ticktree::toolchain {

CompilerHost system_compiler_host() {
  return {[](const std::vector<std::string>& command) {
            return platform::output_of(command).value_or("");
          },
          [](const std::string& path) -> std::optional<std::string> {
            std::error_code error;
            if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
            std::ifstream file(std::filesystem::path(path), std::ios::binary);
            if (!file) return std::nullopt;
            return std::string(std::istreambuf_iterator<char>(file), {});
          }};
}

}  // namespace ticktree::toolchain
