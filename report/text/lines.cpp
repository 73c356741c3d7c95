#include "report/text/lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/style/source_file.h"
#include "report/style/units.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using TimedLine = decltype(callgraph::Profile::lines)::value_type;

std::vector<const TimedLine*> longest_lines(const callgraph::Profile& profile, std::size_t limit) {
  std::vector<const TimedLine*> entries;
  entries.reserve(profile.lines.size());
  for (const TimedLine& entry : profile.lines) entries.push_back(&entry);
  std::ranges::stable_sort(entries, std::greater(),
                           [](const TimedLine* entry) { return entry->second.time; });
  if (limit && entries.size() > limit) entries.resize(limit);
  std::ranges::sort(entries, [](const TimedLine* left, const TimedLine* right) {
    return left->first < right->first;
  });
  return entries;
}

}  // namespace

void write_lines(const callgraph::Profile& profile, std::uint64_t recorded_unix_ns,
                 const ViewOptions& options, std::ostream& out) {
  if (profile.lines.empty())
    throw Error(
        "the trace has no line times. Build with `ticktree cc --lines FILE COMPILER -g ...`, "
        "and record with --mode trace.");
  write_headline(profile, options, out);
  double whole = 0;
  for (const TimedLine& entry : profile.lines) whole += static_cast<double>(entry.second.time);
  const std::vector<const TimedLine*> entries = longest_lines(profile, options.limit);
  Table table({{"time%"}, {"time"}, {"hits"}, {"line"}, {"", Table::Align::kLeft}});
  const std::string* current = nullptr;
  std::vector<std::string> source;
  for (const TimedLine* entry : entries) {
    const auto& [file, number] = entry->first;
    if (!current || *current != file) {
      current = &file;
      const std::filesystem::path path(std::u8string(file.begin(), file.end()));
      source = read_lines(path);
      table.add_line(
          options.terminal.bold(file.empty() ? "(no line known: build with -g)" : printable(file)));
      if (is_newer(path, recorded_unix_ns))
        table.add_line(options.terminal.warning(
            "It has changed since the recording, so its text may not fit the numbers."));
    }
    std::string text = number && number <= source.size() ? source[number - 1] : "";
    std::ranges::replace(text, '\t', ' ');
    text.resize(std::min(text.size(), std::max<std::size_t>(options.terminal.width, 80) - 38));
    table.add({percent_text(static_cast<double>(entry->second.time), whole),
               time_text(entry->second.time), with_commas(entry->second.hits),
               number ? std::to_string(number) : "-", text});
  }
  if (entries.size() < profile.lines.size())
    table.add_line(options.terminal.dim(
        fmt::format(" ... and {} more.", with_commas(profile.lines.size() - entries.size()))));
  table.write(out, options.terminal);
  write_diagnostics(profile.diagnostics, options.terminal, out);
}

}  // namespace ticktree::report
