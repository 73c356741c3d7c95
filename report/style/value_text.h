// The program's own data as people read it. All that these return is printable.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "callgraph/model/value.h"

namespace ticktree::report {

// As in source: 1,024, kScan, 0x7f30, "a \"text\"". Dots follow a text that was cut, or that is
// wider than `width`, and what is unknown is a question mark.
std::string value_text(const callgraph::Value& value, std::size_t width = SIZE_MAX);

// `table = "orders", limit = 10`. The texts share what the rest leaves of `width`.
std::string values_text(const callgraph::FunctionTable& names,
                        std::span<const callgraph::NamedValue> values,
                        std::size_t width = SIZE_MAX);

// A lone result without its name, and otherwise the same.
std::string results_text(const callgraph::FunctionTable& names,
                         std::span<const callgraph::NamedValue> values,
                         std::size_t width = SIZE_MAX);

// A function's or region's label as a call: `lookup(limit = 10)`, `parse()`, `[Frame]`.
std::string call_text(const std::string& label, const std::string& arguments);

}  // namespace ticktree::report
