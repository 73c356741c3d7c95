// The diagnostics of format/diagnostics.h that have occurred, with their counts.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trace/format/diagnostics.h"

namespace ticktree::trace {

using format::Diagnostic;

class Diagnostics {
 public:
  struct Entry {
    std::string_view name;
    format::Severity severity;
    std::uint64_t count;
    std::string message;
  };

  // `detail` follows the table's message. The first few different ones are kept.
  void add(Diagnostic diagnostic, std::uint64_t count = 1, const std::string& detail = {});
  void add(const Diagnostics& other);
  void forget(Diagnostic diagnostic) { counts_.at(index(diagnostic)) = 0; }

  std::uint64_t count(Diagnostic diagnostic) const { return counts_.at(index(diagnostic)); }
  std::vector<Entry> entries() const;  // Losses first.
  Diagnostics losses(std::initializer_list<Diagnostic> and_notes = {}) const;

  static constexpr std::size_t kKinds = static_cast<std::size_t>(Diagnostic::kCount);

 private:
  static std::size_t index(Diagnostic diagnostic) { return static_cast<std::size_t>(diagnostic); }

  std::array<std::uint64_t, kKinds> counts_{};
  std::array<std::vector<std::string>, kKinds> details_;
};

// "1,234,567"
std::string with_commas(std::uint64_t number);

}  // namespace ticktree::trace
