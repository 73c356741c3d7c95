// The machine code of a profile's heaviest functions, from objdump or llvm-objdump. There is none
// without those, or for a module that cannot be shown by its build-id to be the one that ran.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::report {

struct Instruction {
  std::uint64_t address = 0;
  std::string text;
  std::uint32_t line = 0;  // In the function's own file; 0 if unknown.
};

using MachineCode = std::map<callgraph::FunctionId, std::vector<Instruction>>;

MachineCode disassemble_heaviest(const callgraph::Profile& profile);

}  // namespace ticktree::report
