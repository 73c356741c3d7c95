#include "symbolizer/names/libiberty.h"

#include <array>
#include <csetjmp>

namespace ticktree::symbolizer {
namespace {

// libiberty works on the stack, with some 200 bytes for each character at worst.
constexpr std::size_t kMaxSymbolBytes = 16 << 10;
// Substitutions let a short symbol stand for gigabytes of text.
constexpr std::size_t kMaxTextBytes = 1 << 20;

struct Output {
  std::string* text;
  std::jmp_buf give_up;
};

// The bits of safe-ctype.h for the only classes that the demangler asks about.
constexpr unsigned short kDigit = 0x04, kLower = 0x08, kUpper = 0x80;

constexpr std::array<unsigned short, 256> character_classes() {
  std::array<unsigned short, 256> table{};
  for (unsigned i = 0; i < 26; ++i) table['a' + i] = kLower, table['A' + i] = kUpper;
  for (unsigned i = 0; i < 10; ++i) table['0' + i] = kDigit;
  return table;
}

}  // namespace

// The table of character classes that libiberty's Rust demangler reads. Defining it here keeps
// libiberty's own out of the program: that file's licence lacks the exception for linking.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" constinit const std::array<unsigned short, 256> _sch_istable = character_classes();

bool run_demangler(Demangler demangler, const std::string& symbol, int options, std::string& text) {
  if (symbol.size() > kMaxSymbolBytes) return false;
  Output output{&text, {}};
  // The callback has no other way to stop the demangler.
  if (setjmp(output.give_up) != 0) return false;  // NOLINT(cert-err52-cpp)
  const auto append = [](const char* part, std::size_t size, void* opaque) {
    auto* out = static_cast<Output*>(opaque);
    if (out->text->size() > kMaxTextBytes) std::longjmp(out->give_up, 1);  // NOLINT(cert-err52-cpp)
    out->text->append(part, size);
  };
  return demangler(symbol.c_str(), options, append, &output) != 0;
}

}  // namespace ticktree::symbolizer
