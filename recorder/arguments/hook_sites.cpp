#include "recorder/arguments/hook_sites.h"

#include <algorithm>
#include <span>
#include <utility>

#include "recorder/arguments/machine_state.h"

namespace ticktree::recorder {
namespace {

constexpr int kLongestPath = 200;  // In instructions.
// With --lines or a sanitizer, other calls come before the entry hook's.
constexpr std::size_t kMostEntryCalls = 3;

bool is_saved_by_hook(unsigned number) {
  return number != format::kR10 && number != format::kR11 && number != format::kReturnAddress;
}

// By the registers at the hook, the same address as `wanted`, which is one on the stack.
MaybeLocation stack_address(const MachineState& state, const Location& wanted) {
  for (unsigned number = 0; number <= format::kR15 && !wanted.loads; ++number) {
    const std::optional<Content>& held = state[number];
    if (is_saved_by_hook(number) && held && held->width == 64 && held->value.bits == 64 &&
        held->value.base == wanted.base && !held->value.loads)
      return plus(register_value(number), wanted.addend - held->value.addend);
  }
  return std::nullopt;
}

// Turns "this holds what was passed in that register" around.
EntrySite entry_site(const MachineState& state, std::uint64_t return_address) {
  EntrySite site = {return_address, RegisterContents(format::kRegisterCount)};
  const auto note_copy = [&site](const std::optional<Content>& held, const MaybeLocation& holder,
                                 bool survives) {
    if (!held || !holder || held->value.base >= format::kZeroRegister || held->value.loads ||
        held->value.addend || held->value.shift)
      return;
    const unsigned width = std::min<unsigned>(held->width, held->value.bits);
    std::optional<Content>& best = site.passed[held->value.base];
    if (!best || best->width < width) best = Content{*holder, width};
    if (survives) site.is_kept.set(held->value.base);
  };
  for (unsigned number = 0; number < format::kZeroRegister; ++number) {
    if (is_saved_by_hook(number))
      note_copy(state[number], register_value(number), survives_calls(number));
  }
  for (const MachineState::Slot& slot : state.slots())
    note_copy(
        slot.content,
        loaded_from(stack_address(state, slot.address), std::min<std::uint64_t>(slot.size, 8)),
        true);
  site.passed[format::kRsp].reset();
  if (const MaybeLocation top = stack_address(state, register_value(format::kRsp)))
    site.passed[format::kRsp] = Content{*top};
  return site;
}

void note_stack_use(const MachineState& state, const Instruction& instruction,
                    std::set<std::int64_t>& offsets) {
  for (ZydisDecodedOperand operand :
       std::span(instruction.operands).first(instruction.decoded.operand_count_visible)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    operand.mem.index = ZYDIS_REGISTER_NONE;  // Any element of an array is a use of it.
    const MaybeLocation address = state.address_of(instruction, operand);
    if (address && address->base == format::kRsp && !address->loads && address->addend > 0)
      offsets.insert(address->addend);
  }
}

// The frame is complete by the first call, and stays as it is.
void note_later_stack_use(const MachineState& state, std::string_view rest, std::uint64_t start,
                          std::set<std::int64_t>& offsets) {
  for (auto next = Instruction::decode(rest, start, start); next;
       next = Instruction::decode(rest, start, next->next))
    note_stack_use(state, *next, offsets);
}

// __fentry__ leaves the arguments in their registers. One counts as used if the code, taken in the
// order of its addresses, reads it or may pass it on before it is overwritten.
void note_used_registers(std::string_view rest, std::uint64_t start, EntrySite& site) {
  MachineState state(start);
  bool follows_call = false;
  for (auto next = Instruction::decode(rest, start, start); next;
       next = Instruction::decode(rest, start, next->next)) {
    const bool has_passed_on = follows_call && !next->is(ZYDIS_CATEGORY_RET);
    for (unsigned number = 0; number <= format::kR9; ++number) {
      if (state[number] && (has_passed_on || next->reads(number))) site.is_kept.set(number);
    }
    follows_call = next->is(ZYDIS_CATEGORY_CALL);
    // What follows a return is reached by a jump from further up.
    if (next->is(ZYDIS_CATEGORY_RET) || next->is(ZYDIS_CATEGORY_UNCOND_BR))
      state = MachineState(start);
    if (!follows_call) state.forget_writes(*next);
  }
}

bool reads_stack_canary(const Instruction& instruction) {
  return (instruction.decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0;
}

class ExitFollower {
 public:
  ExitFollower(std::string_view code, std::uint64_t start) : code_(code), start_(start) {}

  // The state at the return, if `address` leads to one with no call or choice on the way.
  std::optional<MachineState> follow(MachineState state, std::uint64_t address) const {
    bool checks_canary = false;
    for (int steps = 0; steps < kLongestPath; ++steps) {
      const std::optional<Instruction> instruction = Instruction::decode(code_, start_, address);
      if (!instruction || instruction->is(ZYDIS_CATEGORY_CALL) || is_trap(*instruction)) break;
      if (instruction->is(ZYDIS_CATEGORY_RET)) return state;
      address = instruction->next;
      if (instruction->is(ZYDIS_CATEGORY_UNCOND_BR) || instruction->is(ZYDIS_CATEGORY_COND_BR)) {
        const std::optional<std::uint64_t> target = instruction->branch_target();
        // The stack protector's check goes on where the two are equal.
        const ZydisMnemonic jump = instruction->decoded.mnemonic;
        const bool is_check =
            checks_canary && (jump == ZYDIS_MNEMONIC_JZ || jump == ZYDIS_MNEMONIC_JNZ);
        if (!target || (jump != ZYDIS_MNEMONIC_JMP && !is_check)) break;
        if (jump != ZYDIS_MNEMONIC_JNZ) address = *target;
        checks_canary &= !is_check;
        continue;
      }
      checks_canary |= reads_stack_canary(*instruction);
      state.execute(*instruction);
    }
    return std::nullopt;
  }

 private:
  static bool is_trap(const Instruction& instruction) {
    return instruction.decoded.mnemonic == ZYDIS_MNEMONIC_UD2 ||
           instruction.is(ZYDIS_CATEGORY_INTERRUPT);
  }

  std::string_view code_;
  std::uint64_t start_;
};

}  // namespace

bool can_read_machine_code() { return true; }

std::vector<EntrySite> find_entry_sites(std::string_view code, std::uint64_t start) {
  std::vector<EntrySite> sites;
  MachineState state(start);
  std::set<std::int64_t> used_offsets;
  std::uint64_t address = start;
  std::uint64_t optional_until = 0;  // A variadic function may jump over its saving of floats.
  for (int steps = 0; steps < kLongestPath && sites.size() < kMostEntryCalls; ++steps) {
    const std::optional<Instruction> instruction = Instruction::decode(code, start, address);
    if (!instruction || instruction->is(ZYDIS_CATEGORY_RET) ||
        instruction->is(ZYDIS_CATEGORY_UNCOND_BR))
      break;
    const bool is_optional = address < optional_until;
    address = instruction->next;
    if (is_optional) {
      if (instruction->is(ZYDIS_CATEGORY_COND_BR) || instruction->is(ZYDIS_CATEGORY_CALL)) break;
      state.forget_writes(*instruction);
      continue;
    }
    if (instruction->is(ZYDIS_CATEGORY_COND_BR)) {
      optional_until = instruction->branch_target().value_or(0);
      if (optional_until < address) break;
      continue;
    }
    if (!instruction->is(ZYDIS_CATEGORY_CALL)) {
      note_stack_use(state, *instruction, used_offsets);
      state.execute(*instruction);
      continue;
    }
    // The hook of an inlined body is given another function's address.
    const std::optional<Content>& first = state[format::kRdi];
    if (!first || first->value.base != format::kReturnAddress || first->value.loads ||
        !first->value.addend)
      sites.push_back(entry_site(state, address));
    if (sites.size() == 1)
      note_later_stack_use(state, code.substr(address - start), address, used_offsets);
    if (!sites.empty()) sites.back().used_offsets = used_offsets;
    if (state[format::kRsp] == Content{register_value(format::kRsp)}) {  // It is __fentry__.
      if (!sites.empty()) note_used_registers(code.substr(address - start), address, sites.back());
      break;
    }
    state.pass_call();
  }
  return sites;
}

std::vector<ExitSite> find_exit_sites(std::string_view code, std::uint64_t start) {
  std::vector<ExitSite> sites;
  const ExitFollower follower(code, start);
  bool follows_call = false;
  for (auto instruction = Instruction::decode(code, start, start); instruction;
       instruction = Instruction::decode(code, start, instruction->next)) {
    const std::uint64_t address = instruction->next - instruction->decoded.length;
    if (!std::exchange(follows_call, instruction->is(ZYDIS_CATEGORY_CALL))) continue;
    // Only __return__ comes after the epilogue, and it keeps the result in its registers.
    MachineState at_hook(address);
    if (!instruction->is(ZYDIS_CATEGORY_RET)) at_hook.pass_call();
    const std::optional<MachineState> at_return = follower.follow(at_hook, address);
    if (!at_return) continue;
    ExitSite site = {address, RegisterContents(format::kRegisterCount), at_return->has_stored()};
    for (const unsigned number :
         {0U + format::kRax, 0U + format::kRdx, 0U + format::kXmm0, format::kXmm0 + 1U}) {
      const std::optional<Content>& held = (*at_return)[number];
      if (held && held->value.base < format::kRegisterCount) site.returned[number] = held;
    }
    sites.push_back(std::move(site));
  }
  return sites;
}

}  // namespace ticktree::recorder
