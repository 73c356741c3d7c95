#include "report/exports/program.h"

#include "symbolizer/objects/tool.h"

namespace ticktree::report {

std::optional<std::vector<std::string>> output_of(std::vector<std::string> arguments) {
  symbolizer::Tool tool(std::move(arguments));
  if (!tool.started()) return std::nullopt;
  std::vector<std::string> lines;
  for (std::string line; tool.read_line(line);) lines.push_back(line);
  return lines;
}

}  // namespace ticktree::report
