#include "report/text/lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "report/style/labels.h"
#include "report/style/source_file.h"
#include "report/style/units.h"
#include "report/text/notes.h"
#include "symbolizer/names/paths.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

// From basic blocks, with hits, or else from samples.
struct LineCost {
  std::string file;
  std::uint32_t number = 0;
  callgraph::Nanoseconds time = 0;
  std::uint64_t count = 0;
};

std::vector<LineCost> all_lines(const callgraph::Profile& profile) {
  std::vector<LineCost> lines;
  for (const auto& [place, line] : profile.lines)
    lines.push_back({place.first, place.second, line.time, line.hits});
  if (!lines.empty()) return lines;
  // One line may be inlined into several functions.
  std::map<std::pair<std::string, std::uint32_t>, LineCost> sampled;
  for (const callgraph::HotSpot& spot : profile.hot_lines) {
    LineCost& line =
        sampled.try_emplace({spot.file, spot.line}, LineCost{spot.file, spot.line}).first->second;
    line.time = callgraph::capped_sum(line.time, spot.time);
    line.count += spot.samples;
  }
  for (auto& [place, line] : sampled) lines.push_back(std::move(line));
  return lines;
}

// In the order of the source.
std::vector<LineCost> longest(std::vector<LineCost> lines, std::size_t limit) {
  std::ranges::stable_sort(lines, std::greater(), &LineCost::time);
  if (limit && lines.size() > limit) lines.resize(limit);
  std::ranges::sort(lines, {},
                    [](const LineCost& line) { return std::tie(line.file, line.number); });
  return lines;
}

double sampled_time(const callgraph::Profile& profile) {
  double whole = 0;
  for (const callgraph::HotSpot& spot : profile.hot_instructions)
    whole += static_cast<double>(spot.time);
  return whole;
}

void add_rest(std::size_t shown, std::size_t all, const Terminal& terminal, Table& table) {
  if (shown < all)
    table.add_line(terminal.dim(fmt::format(" ... and {} more.", with_commas(all - shown))));
}

}  // namespace

void write_lines(const callgraph::Profile& profile, std::uint64_t recorded_unix_ns,
                 const ViewOptions& options, std::ostream& out) {
  const std::vector<LineCost> all = all_lines(profile);
  if (all.empty())
    throw Error(
        "the trace has no line times. Samples give them for a program that is built with -g and "
        "runs for a tenth of a second or more. For exact hits, build with `ticktree cc --lines "
        "FILE COMPILER -g ...`, "
        "and record with --mode trace.");
  write_headline(profile, options, out);
  const bool is_sampled = profile.lines.empty();
  double whole = is_sampled ? sampled_time(profile) : 0;
  for (const auto& [place, line] : profile.lines) whole += static_cast<double>(line.time);
  const std::vector<LineCost> lines = longest(all, options.limit);
  Table table({{"time%"},
               {"time"},
               {is_sampled ? "samples" : "hits"},
               {"line"},
               {"", Table::Align::kLeft}});
  const std::string* current = nullptr;
  std::vector<std::string> source;
  for (const auto& [file, number, time, count] : lines) {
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
    table.add({percent_text(static_cast<double>(time), whole), time_text(time), with_commas(count),
               number ? std::to_string(number) : "-", text});
  }
  add_rest(lines.size(), all.size(), options.terminal, table);
  table.write(out, options.terminal);
  write_notes(profile.diagnostics, Topic::kLines, options.terminal, out);
}

void write_instructions(const callgraph::Profile& profile, const ViewOptions& options,
                        std::ostream& out) {
  const std::vector<callgraph::HotSpot>& spots = profile.hot_instructions;
  if (spots.empty())
    throw Error(
        "the trace has too few samples. Record a run of a tenth of a second or more, with the "
        "sampler on.");
  write_headline(profile, options, out);
  const std::span shown(spots.data(),
                        options.limit ? std::min(options.limit, spots.size()) : spots.size());
  std::vector<callgraph::FunctionId> functions;
  for (const callgraph::HotSpot& spot : shown) functions.push_back(spot.function);
  const Labels labels(*profile.functions, functions,
                      std::max<std::size_t>(options.terminal.width, 90) - 62);
  const double whole = sampled_time(profile);
  Table table({{"time%"},
               {"time"},
               {"samples"},
               {"address"},
               {"function", Table::Align::kLeft},
               {"", Table::Align::kDimLeft}});
  for (const callgraph::HotSpot& spot : shown) {
    table.add({percent_text(static_cast<double>(spot.time), whole), time_text(spot.time),
               with_commas(spot.samples), fmt::format("{:#x}", spot.address), labels[spot.function],
               spot.line ? fmt::format("{}:{}", symbolizer::file_name(spot.file), spot.line)
                         : profile.function(spot.function).module});
  }
  add_rest(shown.size(), spots.size(), options.terminal, table);
  table.write(out, options.terminal);
  out << options.terminal.dim(" A sample lands on a slow instruction or just after it.") << '\n';
  write_notes(profile.diagnostics, Topic::kLines, options.terminal, out);
}

}  // namespace ticktree::report
