#include "report/program.h"

#ifndef _WIN32
#include "symbolizer/tool.h"
#endif

namespace ticktree::report {

std::optional<std::vector<std::string>> output_of(
    [[maybe_unused]] std::vector<std::string> arguments) {
#ifdef _WIN32
  return std::nullopt;
#else
  symbolizer::Tool tool(std::move(arguments));
  if (!tool.started()) return std::nullopt;
  std::vector<std::string> lines;
  for (std::string line; tool.read_line(line);) lines.push_back(line);
  return lines;
#endif
}

}  // namespace ticktree::report
