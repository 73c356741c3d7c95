#include "toolchain/driver/host.h"

#include <filesystem>
#include <fstream>
#include <iterator>

#include "platform/environment.h"
#include "platform/process.h"

namespace ticktree::toolchain {

CompilerHost system_compiler_host() {
  return {[](std::vector<std::string> command) {
            // The compiler that is asked has to be the one that is run, also from this folder.
            if constexpr (platform::kIsWindows) {
              if (const auto found = platform::find_program(command[0]); !found.empty())
                command[0] = std::filesystem::absolute(found).string();
            }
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
