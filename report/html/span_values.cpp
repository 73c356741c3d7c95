#include "report/html/span_values.h"

#include "report/style/value_text.h"

namespace ticktree::report {

void SpanValues::results(const callgraph::NamedValues& values) {
  constexpr std::size_t kWidestLine = 200;
  std::string& lines = open_.back();
  for (const callgraph::NamedValue& named : values)
    lines += (lines.empty() ? "" : "\n") + values_text(names_, {&named, 1}, kWidestLine);
}

void SpanValues::text(callgraph::FunctionId name, const callgraph::Value& text,
                      callgraph::Nanoseconds /*at*/) {
  constexpr std::size_t kMostLoggedBytes = 600;  // A loop may log without end.
  if (open_.empty() || open_.back().ends_with("\n...")) return;
  if (open_.back().size() < kMostLoggedBytes) return results({{name, text}});
  open_.back() += "\n...";
}

std::shared_ptr<const std::string> SpanValues::take() {
  std::string lines = std::move(open_.back());
  open_.pop_back();
  return lines.empty() ? nullptr : std::make_shared<const std::string>(std::move(lines));
}

}  // namespace ticktree::report
