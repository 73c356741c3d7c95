// Numbers as people read them.
#pragma once

#include <cstdint>
#include <string>

#include "callgraph/model/metrics.h"
#include "trace/diagnostics.h"
#include "trace/format/values.h"

namespace ticktree::report {

using trace::with_commas;

std::string time_text(callgraph::Nanoseconds time);  // "190 ns", "6.70 ms"
std::string time_of(double nanoseconds);
std::string bytes_text(std::uint64_t bytes);  // "512 B", "22.3 KiB"
std::string amount_text(callgraph::Unit unit, std::uint64_t amount);
std::string percent_text(double part, double whole);  // "41.2"
std::string number_text(format::Number number);
std::string number_text(double number);
std::string counted(std::uint64_t count, const std::string& noun);  // "1 call", "2,000 calls"

}  // namespace ticktree::report
