#include "report/exports/program.h"

#include <sstream>

#include "platform/process.h"

namespace ticktree::report {

std::optional<std::vector<std::string>> output_of(const std::vector<std::string>& arguments) {
  const std::optional<std::string> output = platform::output_of(arguments);
  if (!output) return std::nullopt;
  std::vector<std::string> lines;
  std::istringstream in(*output);
  for (std::string line; std::getline(in, line); lines.push_back(line)) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return lines;
}

}  // namespace ticktree::report
