// Reads from .eh_frame the little that a FrameRule holds. The tables are the ones that the host's
// own exceptions rely on, so they are trusted as far as that.
#include "runtime/os/os.h"
#include "trace/format/checksum.h"

namespace ticktree::os {
namespace {

class Cursor {
 public:
  explicit Cursor(const uint8_t* start) : at(start) {}

  template <typename T>
  T fixed() {
    at += sizeof(T);
    return format::load_unaligned<T>(at - sizeof(T));
  }
  uint64_t unsigned_leb() { return leb(false); }
  int64_t signed_leb() { return static_cast<int64_t>(leb(true)); }

  // A DW_EH_PE_* value. Only absolute and pc-relative ones occur in what is read here.
  uintptr_t pointer(uint8_t encoding) {
    const uintptr_t base = (encoding & 0x70) == 0x10 ? reinterpret_cast<uintptr_t>(at) : 0;
    switch (encoding & 0x0F) {
      case 0x1:
        return base + unsigned_leb();
      case 0x2:
        return base + fixed<uint16_t>();
      case 0x3:
        return base + fixed<uint32_t>();
      case 0x9:
        return base + signed_leb();
      case 0xA:
        return base + fixed<int16_t>();
      case 0xB:
        return base + fixed<int32_t>();
      default:
        return base + fixed<uint64_t>();
    }
  }

  void skip_block() {
    const uint64_t size = unsigned_leb();
    at += size;
  }

  const uint8_t* at;

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0;;) {
      const uint8_t byte = *at++;
      if (shift < 64) value |= uint64_t{byte & 0x7FU} << shift;
      shift += 7;
      if (byte & 0x80) continue;
      return is_signed && (byte & 0x40) && shift < 64 ? value | ~uint64_t{0} << shift : value;
    }
  }
};

// A CIE and one of its FDEs.
struct Entry {
  uintptr_t start;
  uintptr_t end;
  uint64_t code_factor;
  int64_t data_factor;
  uint64_t return_register;
  uint8_t encoding;
  bool is_signal;
  bool has_data;  // The augmentation starts with `z`, so both records have a block of its data.
  const uint8_t* programs[2][2];  // The start and end of the CIE's, then of the FDE's.
};

bool read_common(Cursor in, Entry& entry) {
  const auto size = in.fixed<uint32_t>();
  entry.programs[0][1] = in.at + size;
  in.fixed<uint32_t>();
  const auto version = in.fixed<uint8_t>();
  const uint8_t* letter = in.at;
  while (in.fixed<uint8_t>()) {
  }
  entry.code_factor = in.unsigned_leb();
  entry.data_factor = in.signed_leb();
  entry.return_register = version == 1 ? in.fixed<uint8_t>() : in.unsigned_leb();
  entry.has_data = *letter == 'z';
  if ((*letter && !entry.has_data) || size == ~0U) return false;
  const uint64_t data_size = entry.has_data ? in.unsigned_leb() : 0;
  entry.programs[0][0] = in.at + data_size;
  entry.encoding = 0;
  entry.is_signal = false;
  for (; *letter; ++letter) {
    if (*letter == 'R') entry.encoding = in.fixed<uint8_t>();
    if (*letter == 'L') in.fixed<uint8_t>();
    if (*letter == 'P') in.pointer(in.fixed<uint8_t>());
    if (*letter == 'S') entry.is_signal = true;
  }
  return true;
}

// The last entry that starts at or before `address`.
bool find_entry(const uint8_t* header, uintptr_t address, Entry& entry) {
  constexpr uint8_t kSortedOffsets = 0x3B;
  if (!header || header[0] != 1 || header[3] != kSortedOffsets) return false;
  Cursor in(header + 4);
  in.pointer(header[1]);
  size_t high = in.pointer(header[2]);
  const auto column = [&](size_t row, size_t index) {
    return header + format::load_unaligned<int32_t>(in.at + 8 * row + 4 * index);
  };
  size_t low = 0;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (reinterpret_cast<uintptr_t>(column(middle, 0)) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (!low) return false;

  Cursor fde(column(low - 1, 1));
  const auto size = fde.fixed<uint32_t>();
  const uint8_t* const body = fde.at;
  if (size == ~0U || !read_common(Cursor(body - fde.fixed<uint32_t>()), entry)) return false;
  entry.start = fde.pointer(entry.encoding);
  entry.end = entry.start + fde.pointer(entry.encoding & 0x0F);
  if (entry.has_data) fde.skip_block();
  entry.programs[1][0] = fde.at;
  entry.programs[1][1] = body + size;
  return true;
}

// One row of the table, for the three things that matter here.
struct Row {
  static constexpr int64_t kUndefined = INT64_MIN;
  static constexpr int64_t kComplex = INT64_MIN + 1;
  static constexpr uint64_t kExpression = ~uint64_t{0};
  static constexpr uint64_t kStoredNearFp = kExpression - 1;

  uint64_t cfa_register;
  int64_t cfa_offset;
  int64_t saved_return;  // An offset from the CFA, 0 if not saved, or one of the above.
  int64_t saved_fp;
};

class Interpreter {
 public:
  Interpreter(const Entry& entry, uintptr_t address)
      : entry_(entry), address_(address), location_(entry.start) {}

  Row run() {
    for (const auto& program : entry_.programs) {
      initial_ = row_;
      for (Cursor in(program[0]); in.at < program[1] && location_ <= address_;) step(in);
    }
    return row_;
  }

 private:
  static constexpr size_t kMaxRemembered = 8;

  void save(uint64_t number, int64_t how) {
    if (number == entry_.return_register) row_.saved_return = how;
    if (number == arch::kDwarfFp) row_.saved_fp = how;
  }
  void restore(uint64_t number) {
    save(number, number == arch::kDwarfFp ? initial_.saved_fp : initial_.saved_return);
  }
  void give_up() {
    row_.cfa_register = Row::kExpression;
    location_ = UINTPTR_MAX;
  }

  // Understands the one that gcc writes for a realigned frame: DW_OP_breg(fp) offset, DW_OP_deref.
  void define_by_expression(Cursor& in) {
    Cursor expression = in;
    in.skip_block();
    expression.unsigned_leb();
    row_.cfa_register = Row::kExpression;
    if (expression.fixed<uint8_t>() != 0x70 + arch::kDwarfFp) return;
    row_.cfa_offset = expression.signed_leb();
    if (expression.fixed<uint8_t>() == 0x06 && expression.at == in.at)
      row_.cfa_register = Row::kStoredNearFp;
  }

  void step(Cursor& in) {
    const auto op = in.fixed<uint8_t>();
    const auto scaled = [this](uint64_t value) {
      return static_cast<int64_t>(value) * entry_.data_factor;
    };
    if (op >> 6 == 1) {
      location_ += (op & 0x3F) * entry_.code_factor;
    } else if (op >> 6 == 2) {
      save(op & 0x3F, scaled(in.unsigned_leb()));
    } else if (op >> 6 == 3) {
      restore(op & 0x3F);
    } else if (!step_without_register(op, in)) {
      const uint64_t number = in.unsigned_leb();
      switch (op) {
        case 0x05:
          save(number, scaled(in.unsigned_leb()));
          break;  // offset_extended
        case 0x11:
          save(number, scaled(in.signed_leb()));
          break;  // offset_extended_sf
        case 0x06:
          restore(number);
          break;  // restore_extended
        case 0x07:
          save(number, Row::kUndefined);
          break;  // undefined
        case 0x08:
          save(number, 0);
          break;    // same_value
        case 0x09:  // register
        case 0x14:  // val_offset
        case 0x15:
          in.unsigned_leb(), save(number, Row::kComplex);
          break;
        case 0x10:  // expression
        case 0x16:
          in.skip_block(), save(number, Row::kComplex);
          break;
        case 0x0C:
          row_.cfa_offset = static_cast<int64_t>(in.unsigned_leb()), row_.cfa_register = number;
          break;
        case 0x12:
          row_.cfa_offset = scaled(in.signed_leb()), row_.cfa_register = number;
          break;
        case 0x0D:
          row_.cfa_register = number;
          break;  // def_cfa_register
        default:
          give_up();
      }
    }
  }

  bool step_without_register(uint8_t op, Cursor& in) {
    switch (op) {
      case 0x00:  // nop
      case 0x2D:
        break;  // negate_ra_state
      case 0x01:
        location_ = in.pointer(entry_.encoding);
        break;
      case 0x02:
        location_ += in.fixed<uint8_t>() * entry_.code_factor;
        break;
      case 0x03:
        location_ += in.fixed<uint16_t>() * entry_.code_factor;
        break;
      case 0x04:
        location_ += in.fixed<uint32_t>() * entry_.code_factor;
        break;
      case 0x0A:  // remember_state
        if (depth_ == kMaxRemembered) return give_up(), true;
        remembered_[depth_++] = row_;
        break;
      case 0x0B:  // restore_state
        if (depth_) row_ = remembered_[--depth_];
        break;
      case 0x0E:
        row_.cfa_offset = static_cast<int64_t>(in.unsigned_leb());
        break;
      case 0x13:
        row_.cfa_offset = in.signed_leb() * entry_.data_factor;
        break;
      case 0x0F:
        define_by_expression(in);
        break;
      case 0x2E:
        in.unsigned_leb();
        break;  // GNU_args_size
      default:
        return false;
    }
    return true;
  }

  const Entry& entry_;
  uintptr_t address_;
  uintptr_t location_;
  Row row_ = {};
  Row initial_ = {};
  Row remembered_[kMaxRemembered];
  size_t depth_ = 0;
};

// Some kernels and C libraries leave the return from a signal without a table.
bool is_signal_return(uintptr_t address) {
#if defined(__x86_64__)
  constexpr uint64_t kCode = 0x0F0000000FC0C748;  // mov $15, %rax; syscall
#elif defined(__aarch64__)
  constexpr uint64_t kCode = 0xD4000001D2801168;  // mov x8, #139; svc #0
#endif
  return is_readable(address) &&
         format::load_unaligned<uint64_t>(reinterpret_cast<const uint8_t*>(address)) == kCode;
}

FrameRule rule_of(const Row& row) {
  if (row.saved_return == Row::kUndefined) return {.kind = FrameRule::kOutermost};
  const bool is_in_link = arch::kHasLinkRegister && !row.saved_return;
  if ((!row.saved_return && !is_in_link) || row.saved_return == Row::kComplex) return {};
  const auto return_offset = static_cast<int32_t>(row.saved_return);
  if (row.cfa_register == Row::kStoredNearFp && !is_in_link)
    return {static_cast<int32_t>(row.cfa_offset), return_offset, 0, true, FrameRule::kRealigned};
  if (row.cfa_register != arch::kDwarfSp && row.cfa_register != arch::kDwarfFp) return {};
  const bool fp_is_saved = row.saved_fp > Row::kComplex;
  return {static_cast<int32_t>(row.cfa_offset),
          return_offset,
          fp_is_saved ? static_cast<int32_t>(row.saved_fp) : 0,
          row.cfa_register == arch::kDwarfFp,
          is_in_link ? FrameRule::kUnknown : FrameRule::kExact,
          is_in_link};
}

}  // namespace

FrameRule frame_rule(uintptr_t return_address, CodeRange& function) {
  function = {};
  LoadedModule module;
  Entry entry;
  const auto* table = find_module(return_address, module)
                          ? static_cast<const uint8_t*>(module.unwind_table)
                          : nullptr;
  // A call to a function that never returns may be the last instruction, hence the step back.
  const uintptr_t call = return_address - 1;
  const bool covered = find_entry(table, call, entry) && call < entry.end;
  if (covered ? entry.is_signal : is_signal_return(return_address))
    return {.kind = FrameRule::kSignal};
  if (!covered) {
    // makecontext plants the start of a function as a fiber's first return address.
    const bool planted = find_entry(table, return_address, entry) && entry.start == return_address;
    return {.kind = planted ? FrameRule::kOutermost : FrameRule::kUnknown};
  }
  function = {entry.start, entry.end};
  return rule_of(Interpreter(entry, call).run());
}

}  // namespace ticktree::os
