#include "report/style/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <string_view>

namespace ticktree::report {
namespace {

// Three significant digits, in the largest unit that leaves one before the point.
template <std::size_t kCount>
std::string scaled(double amount, double step, const std::array<std::string_view, kCount>& units) {
  std::size_t unit = 0;
  for (; std::abs(amount) >= 999.5 && unit + 1 < kCount; ++unit) amount /= step;
  const double size = std::abs(amount);
  return fmt::format("{:.{}f} {}", amount,
                     unit == 0 || size >= 99.95 ? 0
                     : size >= 9.995            ? 1
                                                : 2,
                     units.at(unit));
}

}  // namespace

std::string time_text(callgraph::Nanoseconds time) {
  return scaled(static_cast<double>(time), 1000,
                std::array<std::string_view, 4>{"ns", "us", "ms", "s"});
}

std::string time_of(double nanoseconds) { return time_text(std::llround(nanoseconds)); }

std::string bytes_text(std::uint64_t bytes) {
  return scaled(static_cast<double>(bytes), 1024,
                std::array<std::string_view, 5>{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string amount_text(callgraph::Unit unit, std::uint64_t amount) {
  if (unit == callgraph::Unit::kTime) return time_text(static_cast<callgraph::Nanoseconds>(amount));
  return unit == callgraph::Unit::kBytes ? bytes_text(amount) : with_commas(amount);
}

std::string percent_text(double part, double whole) {
  return fmt::format("{:.1f}", whole > 0 ? 100 * part / whole : 0);
}

std::string number_text(double number) {
  const bool is_plain = std::abs(number) >= 1e5 && std::abs(number) < 1e15;
  if (is_plain)
    return (number < 0 ? "-" : "") +
           with_commas(static_cast<std::uint64_t>(std::llround(std::abs(number))));
  return fmt::format("{:.6g}", number);
}

std::string number_text(format::Number number) {
  if (number.type == format::NumberType::kFloat) return number_text(number.to_double());
  if (number.type == format::NumberType::kUnsigned) return with_commas(number.bits);
  return number.bits % 2 ? "-" + with_commas(number.bits / 2 + 1) : with_commas(number.bits / 2);
}

std::string counted(std::uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", with_commas(count), noun,
                     count == 1            ? ""
                     : noun.ends_with('s') ? "es"
                                           : "s");
}

}  // namespace ticktree::report
