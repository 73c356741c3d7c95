#include "runtime/os/windows/image.h"

#include "runtime/os/text.h"
#include "trace/format/checksum.h"

extern "C" void _penter();

extern "C" IMAGE_DOS_HEADER __ImageBase;

namespace ticktree::os {
namespace {

constexpr uint8_t kCall = 0xE8;
constexpr uint8_t kJump = 0xE9;
constexpr int kMostJumps = 3;

const uint8_t* bytes_at(uintptr_t address) { return reinterpret_cast<const uint8_t*>(address); }

uintptr_t displaced(uintptr_t end) {
  return end + static_cast<uintptr_t>(format::load_unaligned<int32_t>(bytes_at(end - 4)));
}

// The word that an instruction's last four bytes name, or 0 if that is not in the image.
uintptr_t operand(Image image, uintptr_t end) {
  const uintptr_t place =
      sizeof end == 8 ? displaced(end) : format::load_unaligned<uint32_t>(bytes_at(end - 4));
  const bool is_inside = place - image.base < image.size() && place % sizeof place == 0;
  return is_inside && is_readable(place) ? *reinterpret_cast<const uintptr_t*>(place) : 0;
}

const IMAGE_EXPORT_DIRECTORY* exports_of(Image image) {
  const DWORD offset = image.directory(IMAGE_DIRECTORY_ENTRY_EXPORT).VirtualAddress;
  return offset ? image.at<IMAGE_EXPORT_DIRECTORY>(offset) : nullptr;
}

}  // namespace

bool Import::redirect(uintptr_t to) const {
  // The table may share a page with code that is running.
  MEMORY_BASIC_INFORMATION page;
  if (!VirtualQuery(&slot, &page, sizeof page)) return false;
  DWORD before = 0;
  const DWORD rights = page.Protect & 0xF0 ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE;
  if (!VirtualProtect(&slot, sizeof slot, rights, &before)) return false;
  arch::store(slot, to);
  VirtualProtect(&slot, sizeof slot, before, &before);
  return true;
}

bool Image::imports(const char* name) const {
  bool is_found = false;
  for_each_import([&](const Import& entry) { is_found |= text_of(entry.name) == text_of(name); });
  return is_found;
}

const char* Image::own_name() const {
  const IMAGE_EXPORT_DIRECTORY* const table = exports_of(*this);
  return table && table->Name ? at<char>(table->Name) : "";
}

const char* Image::exported_name(uintptr_t function) const {
  const IMAGE_EXPORT_DIRECTORY* const table = exports_of(*this);
  for (size_t i = 0; table && i < table->NumberOfNames; ++i) {
    const WORD number = at<WORD>(table->AddressOfNameOrdinals)[i];
    if (base + at<DWORD>(table->AddressOfFunctions)[number] == function)
      return at<char>(at<DWORD>(table->AddressOfNames)[i]);
  }
  return nullptr;
}

bool Image::holds_code(uintptr_t address, size_t bytes) const {
  const IMAGE_SECTION_HEADER* section = IMAGE_FIRST_SECTION(&headers());
  for (size_t left = headers().FileHeader.NumberOfSections; left; --left, ++section) {
    const uintptr_t offset = address - base - section->VirtualAddress;
    if (offset < section->Misc.VirtualSize)
      return (section->Characteristics & IMAGE_SCN_MEM_EXECUTE) &&
             offset + bytes <= section->Misc.VirtualSize;
  }
  return false;
}

uintptr_t Image::behind_jumps(uintptr_t code) const {
  for (int jumps = 0; jumps < kMostJumps && holds_code(code, 5); ++jumps) {
    const uint8_t* const bytes = bytes_at(code);
    if (bytes[0] == 0xFF && bytes[1] == 0x25 && holds_code(code, 6))
      return operand(*this, code + 6);
    if (bytes[0] != kJump) break;
    code = displaced(code + 5);
  }
  return code;
}

uintptr_t Image::function_used(uintptr_t end) const {
  if (!holds_code(end - 5, 5)) return 0;
  const uint8_t* const bytes = bytes_at(end);
  if (bytes[-5] == kCall) return behind_jumps(displaced(end));
  const bool names_memory = (bytes[-5] & 0xC7) == 5 && holds_code(end - 6);
  return names_memory && (bytes[-6] == 0xFF || bytes[-6] == 0x8B) ? operand(*this, end) : 0;
}

bool Image::follows_penter(uintptr_t pc) const {
  constexpr uint32_t kNop = 0x00441F0F;
  if (!holds_code(pc - 5, 5)) return false;
  if (format::load_unaligned<uint32_t>(bytes_at(pc - 5)) == kNop)
    return bytes_at(pc)[-1] == kSkippedPenter;
  // Compilers call it directly, and looking at anything else may cost a system call.
  if (bytes_at(pc)[-5] != kCall) return false;
  const auto hook = reinterpret_cast<uintptr_t>(_penter);
  const uintptr_t called = function_used(pc);
  return called == hook || called == own_image().behind_jumps(hook);
}

uintptr_t Image::penter_before(uintptr_t pc, size_t reach) const {
  for (; reach && holds_code(pc - 1); --pc, --reach) {
    if (follows_penter(pc)) return pc;
  }
  return 0;
}

Image own_image() { return {reinterpret_cast<uintptr_t>(&__ImageBase)}; }

}  // namespace ticktree::os
