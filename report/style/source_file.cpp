#include "report/style/source_file.h"

#include <chrono>
#include <fstream>

namespace ticktree::report {

std::vector<std::string> read_lines(const std::filesystem::path& path) {
  constexpr std::uintmax_t kLargestFile = 64 << 20;
  std::error_code error;
  if (!is_regular_file(path, error) || file_size(path, error) > kLargestFile) return {};
  std::vector<std::string> lines;
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file, line);) {
    if (lines.empty() && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  return lines;
}

bool is_newer(const std::filesystem::path& path, std::uint64_t unix_ns) {
  std::error_code error;
  // Compares the file's age and not its time, since standard libraries convert the clocks
  // differently.
  const auto age = std::filesystem::file_time_type::clock::now() - last_write_time(path, error);
  return !error && std::chrono::system_clock::now().time_since_epoch() - age >
                       std::chrono::nanoseconds(unix_ns);
}

}  // namespace ticktree::report
