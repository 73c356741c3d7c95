// Follows x86-64 instructions symbolically: what each register and stack slot holds, in terms of
// the registers where it began. It understands the moves that prologues and epilogues are made of.
// Whatever any other instruction writes becomes unknown.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "recorder/arguments/locations.h"

namespace ticktree::recorder {

struct Instruction {
  // `code` begins at `start`. Nothing if `address` lies outside it, or the bytes are invalid.
  static std::optional<Instruction> decode(std::string_view code, std::uint64_t start,
                                           std::uint64_t address);

  bool is(ZydisInstructionCategory category) const { return decoded.meta.category == category; }
  std::optional<std::uint64_t> branch_target() const;  // Unless it is indirect.

  bool reads(unsigned register_number) const;

  std::uint64_t next = 0;
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

bool survives_calls(unsigned register_number);

class MachineState {
 public:
  struct Slot {
    Location address;
    std::uint64_t size;
    std::optional<Content> content;
  };

  // Addresses in the module count from `origin`, for which format::kReturnAddress stands.
  explicit MachineState(std::uint64_t origin);

  void execute(const Instruction& instruction);  // Any but a call or a jump.
  void forget_writes(const Instruction& instruction);
  void pass_call();

  MaybeLocation address_of(const Instruction& instruction,
                           const ZydisDecodedOperand& operand) const;
  const std::optional<Content>& operator[](unsigned number) const { return registers_.at(number); }
  const std::vector<Slot>& slots() const { return slots_; }
  bool has_stored() const { return has_stored_; }

 private:
  using MaybeContent = std::optional<Content>;

  bool execute_known(const Instruction& instruction);
  bool execute_arithmetic(const Instruction& instruction);
  MaybeLocation whole_register(unsigned number) const;
  MaybeContent read(const Instruction& instruction, const ZydisDecodedOperand& operand) const;
  void write(const Instruction& instruction, const ZydisDecodedOperand& operand,
             MaybeContent content);
  MaybeContent load(const MaybeLocation& address, std::uint64_t size) const;
  void store(const MaybeLocation& address, std::uint64_t size, const MaybeContent& content);
  void move_stack_pointer(std::int64_t bytes);

  std::uint64_t origin_;
  std::array<MaybeContent, format::kXmm0 + 16> registers_;
  std::vector<Slot> slots_;
  bool has_stored_ = false;
  bool has_stored_anywhere_ = false;  // At an address that is not known.
};

}  // namespace ticktree::recorder
