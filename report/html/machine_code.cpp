#include "report/html/machine_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "report/exports/program.h"
#include "symbolizer/module.h"

namespace ticktree::report {
namespace {

constexpr std::size_t kMostDisassembled = 50;
constexpr std::uint64_t kMostBytes = 256 << 10;  // Of code, in all.
constexpr std::size_t kLongestText = 160;

// From a line such as "    1a2f:\tret".
std::optional<Instruction> parse_instruction(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  Instruction instruction;
  const char* end = line.data() + line.size();
  const auto [colon, error] = std::from_chars(line.data(), end, instruction.address, 16);
  if (error != std::errc() || colon == end || *colon != ':') return std::nullopt;
  const std::string_view text(colon + 1, end);
  instruction.text =
      text.substr(std::min(text.find_first_not_of(" \t"), text.size()), kLongestText);
  return instruction;
}

std::vector<Instruction> disassemble(const callgraph::Function& function) {
  std::vector<Instruction> code;
  for (const char* tool : {"objdump", "llvm-objdump"}) {
    const auto lines =
        output_of({tool, "--disassemble", "--demangle", "--no-show-raw-insn",
                   fmt::format("--start-address={:#x}", function.address),
                   fmt::format("--stop-address={:#x}", function.address + function.size), "--",
                   function.module_path});
    for (const std::string& line : lines.value_or(std::vector<std::string>())) {
      if (auto instruction = parse_instruction(line)) code.push_back(std::move(*instruction));
    }
    if (!code.empty()) break;
  }
  return code;
}

}  // namespace

MachineCode disassemble_heaviest(const callgraph::Profile& profile) {
  MachineCode result;
  std::map<std::string, symbolizer::Module> modules;
  std::uint64_t bytes = 0;
  std::size_t tried = 0;
  for (const callgraph::Row& row : profile.rows) {
    const callgraph::Function& function = profile.function(row.function);
    if (function.size == 0 || function.build_id.empty() || bytes + function.size > kMostBytes)
      continue;
    if (++tried > kMostDisassembled) break;
    const auto identity = symbolizer::identify(function.module_path);
    if (!identity || identity->build_id != function.build_id) continue;
    std::vector<Instruction> code = disassemble(function);
    if (code.empty()) continue;
    bytes += function.size;
    symbolizer::Module& module =
        modules.try_emplace(function.module_path, *identity, symbolizer::SearchPaths())
            .first->second;
    for (Instruction& instruction : code) {
      const auto frames = module.frames_at(instruction.address);
      if (!frames.empty() && frames.back().at.file == function.file)
        instruction.line = frames.back().at.line;
    }
    result[row.function] = std::move(code);
  }
  return result;
}

}  // namespace ticktree::report
