#include "recorder/arguments/machine_state.h"

#include <algorithm>
#include <bit>
#include <span>

namespace ticktree::recorder {
namespace {

using format::kRbp;
using format::kRsp;

// Stands for the stack pointer once it has been rounded down.
constexpr unsigned kAlignedStack = 255;

std::optional<unsigned> dwarf_number(ZydisRegister name) {
  constexpr std::array<unsigned, 8> kFirstEight = {format::kRax, format::kRcx, format::kRdx,
                                                   format::kRbx, kRsp,         kRbp,
                                                   format::kRsi, format::kRdi};
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) {
    const auto index = static_cast<unsigned>(whole - ZYDIS_REGISTER_RAX);
    return index < kFirstEight.size() ? kFirstEight.at(index) : index;
  }
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
    return format::kXmm0 + static_cast<unsigned>(whole - ZYDIS_REGISTER_ZMM0);
  return std::nullopt;
}

bool is_high_byte(ZydisRegister name) {
  return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

std::optional<Content> as_content(const MaybeLocation& location) {
  return location ? std::optional(Content{*location}) : std::nullopt;
}

std::optional<Content> narrowed(std::optional<Content> content, std::uint64_t bits) {
  if (content && content->width > bits) content->width = static_cast<unsigned>(bits);
  return content;
}

// With its low `bits` extended, as far as those are known.
std::optional<Content> extended(const std::optional<Content>& content, unsigned bits,
                                bool is_signed) {
  if (!content || content->width < bits) return content;
  const MaybeLocation value = bits_of(content->value, 0, bits, is_signed);
  return value ? as_content(value) : narrowed(content, bits);
}

bool has_same_base(const Location& left, Location right) {
  right.addend = left.addend;
  return left == right;
}

bool overlaps(const MachineState::Slot& slot, const Location& address, std::uint64_t size) {
  const std::uint64_t distance =
      static_cast<std::uint64_t>(address.addend) - static_cast<std::uint64_t>(slot.address.addend);
  return has_same_base(slot.address, address) && (distance < slot.size || 0 - distance < size);
}

}  // namespace

std::optional<Instruction> Instruction::decode(std::string_view code, std::uint64_t start,
                                               std::uint64_t address) {
  if (address - start >= code.size()) return std::nullopt;
  code.remove_prefix(address - start);
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Instruction instruction{};
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction.decoded,
                                           instruction.operands.data())))
    return std::nullopt;
  instruction.next = address + instruction.decoded.length;
  return instruction;
}

std::optional<std::uint64_t> Instruction::branch_target() const {
  if (operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
  return next + operands[0].imm.value.u;
}

bool Instruction::reads(unsigned register_number) const {
  return std::ranges::any_of(std::span(operands).first(decoded.operand_count),
                             [&](const ZydisDecodedOperand& operand) {
                               if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
                                 return dwarf_number(operand.mem.base) == register_number ||
                                        dwarf_number(operand.mem.index) == register_number;
                               return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                      (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
                                      dwarf_number(operand.reg.value) == register_number;
                             });
}

bool survives_calls(unsigned register_number) {
  return register_number == format::kRbx || register_number == kRbp || register_number == kRsp ||
         (register_number >= format::kR12 && register_number <= format::kR15);
}

MachineState::MachineState(std::uint64_t origin) : origin_(origin) {
  for (unsigned number = 0; number < format::kZeroRegister; ++number)
    registers_.at(number) = Content{register_value(number)};
}

void MachineState::pass_call() {
  for (unsigned number = 0; number < registers_.size(); ++number) {
    if (!survives_calls(number)) registers_.at(number).reset();
  }
}

void MachineState::execute(const Instruction& instruction) {
  if (!execute_known(instruction) && !execute_arithmetic(instruction)) forget_writes(instruction);
}

void MachineState::forget_writes(const Instruction& instruction) {
  if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_VZEROALL)
    std::fill(registers_.begin() + format::kXmm0, registers_.end(), std::nullopt);
  // Memory comes first, since a register that is written may be part of its address.
  for (const ZydisOperandType type : {ZYDIS_OPERAND_TYPE_MEMORY, ZYDIS_OPERAND_TYPE_REGISTER}) {
    for (const ZydisDecodedOperand& operand :
         std::span(instruction.operands).first(instruction.decoded.operand_count)) {
      if (operand.type != type || !(operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)) continue;
      if (type == ZYDIS_OPERAND_TYPE_MEMORY &&
          operand.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
        store(std::nullopt, 0, std::nullopt);
      } else {
        write(instruction, operand, std::nullopt);
      }
    }
  }
}

bool MachineState::execute_known(const Instruction& instruction) {
  const ZydisDecodedOperand& target = instruction.operands[0];
  const ZydisDecodedOperand& source = instruction.operands[1];
  switch (instruction.decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_MOVLPS:
    case ZYDIS_MNEMONIC_MOVLPD:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVAPD:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVLPS:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
      // The other forms merge two sources, take a mask, or copy strings.
      if (instruction.decoded.operand_count_visible != 2) return false;
      write(instruction, target, read(instruction, source));
      return true;
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
      write(instruction, target,
            extended(read(instruction, source), source.size,
                     instruction.decoded.mnemonic != ZYDIS_MNEMONIC_MOVZX));
      return true;
    case ZYDIS_MNEMONIC_LEA:
      write(instruction, target, as_content(address_of(instruction, source)));
      return true;
    case ZYDIS_MNEMONIC_PUSH: {
      const MaybeContent pushed = read(instruction, target);
      move_stack_pointer(-8);
      store(whole_register(kRsp), 8, pushed);
      return true;
    }
    case ZYDIS_MNEMONIC_POP:
      // Compilers pop to any spare register to free a word, and never to fetch a result.
      write(instruction, target, std::nullopt);
      move_stack_pointer(8);
      return true;
    default:
      return false;
  }
}

bool MachineState::execute_arithmetic(const Instruction& instruction) {
  const ZydisDecodedOperand& target = instruction.operands[0];
  const std::size_t count = instruction.decoded.operand_count_visible;
  if (count < 2 || target.type != ZYDIS_OPERAND_TYPE_REGISTER) return false;
  const ZydisDecodedOperand& left = instruction.operands.at(count - 2);
  const ZydisDecodedOperand& right = instruction.operands.at(count - 1);
  const bool has_constant = count == 2 && right.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  const MaybeContent old = read(instruction, target);
  switch (instruction.decoded.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD:
    case ZYDIS_MNEMONIC_VPXOR:
      if (count > 3 || left.type != ZYDIS_OPERAND_TYPE_REGISTER || right.type != left.type ||
          left.reg.value != right.reg.value)
        return false;
      write(instruction, target, Content{constant_value(0)});
      return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB: {
      if (!has_constant || !old) return false;
      const bool adds = instruction.decoded.mnemonic == ZYDIS_MNEMONIC_ADD;
      const MaybeLocation sum = plus(old->value, adds ? right.imm.value.s : -right.imm.value.s);
      write(instruction, target, narrowed(as_content(sum), old->width));
      return true;
    }
    case ZYDIS_MNEMONIC_AND: {
      if (!has_constant) return false;
      const std::uint64_t mask = right.imm.value.u;
      if (target.reg.value == ZYDIS_REGISTER_RSP) {
        const bool is_first = old && old->value.base != kAlignedStack;
        registers_[kRsp] = is_first ? as_content(register_value(kAlignedStack)) : std::nullopt;
        return true;
      }
      if (!mask || !std::has_single_bit(mask + 1)) return false;
      write(instruction, target, extended(old, static_cast<unsigned>(std::popcount(mask)), false));
      return true;
    }
    default:
      return false;
  }
}

MaybeLocation MachineState::whole_register(unsigned number) const {
  const MaybeContent& content = registers_.at(number);
  return content && content->width == 64 ? MaybeLocation(content->value) : std::nullopt;
}

MaybeLocation MachineState::address_of(const Instruction& instruction,
                                       const ZydisDecodedOperand& operand) const {
  const auto& memory = operand.mem;
  if (memory.index != ZYDIS_REGISTER_NONE || memory.segment == ZYDIS_REGISTER_FS ||
      memory.segment == ZYDIS_REGISTER_GS || instruction.decoded.address_width != 64)
    return std::nullopt;
  if (memory.base == ZYDIS_REGISTER_RIP)
    return plus(register_value(format::kReturnAddress),
                static_cast<std::int64_t>(instruction.next - origin_) + memory.disp.value);
  const std::optional<unsigned> base = dwarf_number(memory.base);
  return base ? plus(whole_register(*base), memory.disp.value) : std::nullopt;
}

std::optional<Content> MachineState::read(const Instruction& instruction,
                                          const ZydisDecodedOperand& operand) const {
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    return Content{constant_value(operand.imm.value.s)};
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
    return load(address_of(instruction, operand), std::min(operand.size / 8, 8));
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || is_high_byte(operand.reg.value))
    return std::nullopt;
  const std::optional<unsigned> number = dwarf_number(operand.reg.value);
  return number ? narrowed(registers_.at(*number), operand.size) : std::nullopt;
}

void MachineState::write(const Instruction& instruction, const ZydisDecodedOperand& operand,
                         MaybeContent content) {
  content = narrowed(content, operand.size);
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
    return store(address_of(instruction, operand), operand.size / 8, content);
  const std::optional<unsigned> number = dwarf_number(operand.reg.value);
  if (!number) return;
  if (is_high_byte(operand.reg.value)) content.reset();
  const bool clears_high_half = *number < format::kXmm0 && operand.size == 32;
  registers_.at(*number) = clears_high_half ? extended(content, 32, false) : content;
}

std::optional<Content> MachineState::load(const MaybeLocation& address, std::uint64_t size) const {
  if (!address) return std::nullopt;
  bool may_be_stale = has_stored_anywhere_;
  for (const Slot& slot : slots_) {
    if (slot.address == *address && slot.size >= size) return narrowed(slot.content, 8 * size);
    may_be_stale |= overlaps(slot, *address, size) || !has_same_base(slot.address, *address);
  }
  return may_be_stale ? std::nullopt : narrowed(as_content(loaded_from(address, size)), 8 * size);
}

void MachineState::store(const MaybeLocation& address, std::uint64_t size,
                         const MaybeContent& content) {
  has_stored_ = true;
  has_stored_anywhere_ |= !address;
  for (Slot& slot : slots_) {
    if (!address || overlaps(slot, *address, size)) slot.content.reset();
  }
  if (address) slots_.insert(slots_.begin(), {*address, size, content});
}

void MachineState::move_stack_pointer(std::int64_t bytes) {
  registers_[kRsp] = as_content(plus(whole_register(kRsp), bytes));
}

}  // namespace ticktree::recorder
