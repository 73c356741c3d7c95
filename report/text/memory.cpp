// Allocations by function, path, tag, heap or size, and the heap over time.
#include "report/text/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/notes.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::HeapCosts;
using callgraph::HeapProfile;
using callgraph::Origin;
using callgraph::Profile;

struct HeapSortKey {
  std::string_view name;
  std::uint64_t (*of)(const HeapCosts&);
};

constexpr std::array kHeapSortKeys = {
    HeapSortKey{"bytes", [](const HeapCosts& costs) { return costs.allocated.bytes; }},
    HeapSortKey{"allocations", [](const HeapCosts& costs) { return costs.allocated.blocks; }},
    HeapSortKey{"temporaries", [](const HeapCosts& costs) { return costs.temporaries; }},
    HeapSortKey{"peak", [](const HeapCosts& costs) { return costs.at_peak_bytes; }},
    HeapSortKey{"unfreed", [](const HeapCosts& costs) { return costs.unfreed.bytes; }},
    HeapSortKey{"lost", [](const HeapCosts& costs) { return costs.lost.bytes; }}};

using Group = std::pair<std::uint32_t, HeapCosts>;

class MemoryView {
 public:
  MemoryView(const HeapProfile& heap, const MemoryOptions& memory, const ViewOptions& options,
             std::ostream& out)
      : heap_(heap),
        memory_(memory),
        options_(options),
        out_(out),
        weigh_(std::ranges::find(kHeapSortKeys, memory.sort, &HeapSortKey::name)->of) {}

  void by_function() const {
    std::vector<Group> groups = grouped([](const Origin& origin) { return origin.owner; });
    const std::size_t left_out = cut(groups);
    std::vector<callgraph::FunctionId> shown;
    shown.reserve(groups.size());
    for (const Group& group : groups) shown.push_back(group.first);
    const Labels labels(heap_.functions, shown, std::max<std::size_t>(name_width(), 46) - 18);
    Table table = make_table({{"function", Table::Align::kLeft}, {"", Table::Align::kDimLeft}});
    for (const auto& [id, costs] : groups)
      table.add(cells(costs, {labels[id], place_of(heap_.functions[id])}));
    finish(table, left_out);
  }

  void by_path() const {
    const std::vector<callgraph::PathId> merged = merge_paths(heap_, memory_.shows_system);
    std::vector<Group> groups = grouped([&](const Origin& origin) {
      return merged[origin.path] ? merged[origin.path] : origin.path;
    });
    const std::size_t left_out = cut(groups);
    Table table = make_table({{"allocated in, and its callers", Table::Align::kLeft}});
    for (const auto& [path, costs] : groups) {
      std::vector<std::string> row = cells(costs, {""});
      std::string indent;
      for (const std::string& line :
           path_lines(heap_, path, memory_.shows_system, options_, name_width())) {
        row.back() = indent + line;
        table.add(row, indent.empty());
        std::ranges::fill(row, "");
        indent = "  ";
      }
    }
    finish(table, left_out);
  }

  void by_size() const {
    std::vector<Group> groups = grouped([](const Origin& origin) { return origin.size_class; });
    std::ranges::sort(groups, {}, &Group::first);
    Table table = make_table({{"size up to"}});
    for (const auto& [bits, costs] : groups)
      table.add(cells(costs, {bytes_text(std::uint64_t{1} << bits)}));
    finish(table, 0);
  }

  void by_heap() const {
    Table table = make_table({{"own peak"}, {"overhead"}, {"heap", Table::Align::kLeft}});
    for (const auto& [id, costs] : grouped([](const Origin& origin) { return origin.heap; })) {
      const callgraph::HeapGroup& group = heap_.heaps[id];
      table.add(cells(costs, {bytes_text(group.peak_bytes),
                              id ? bytes_text(costs.overhead_bytes) : "-", group.name}));
    }
    finish(table, 0);
  }

  void by_tag() const {
    constexpr std::size_t kDeepestIndent = 16;
    std::vector<std::vector<std::uint32_t>> children(heap_.tags.size());
    for (std::uint32_t id = 1; id < heap_.tags.size(); ++id)
      children[heap_.tags[id].parent].push_back(id);
    Table table = make_table({{"own peak"}, {"tag, with its children", Table::Align::kLeft}});
    std::vector<std::pair<std::uint32_t, std::size_t>> pending = {{0, 0}};
    while (!pending.empty()) {
      const auto [id, depth] = pending.back();
      pending.pop_back();
      const callgraph::HeapGroup& tag = heap_.tags[id];
      const std::string indent = std::string(2 * std::min(depth, kDeepestIndent), ' ') +
                                 (depth > kDeepestIndent ? fmt::format("[{}] ", depth) : "");
      table.add(cells(tag.costs, {bytes_text(tag.peak_bytes), id ? indent + tag.name : "(all)"}));
      std::ranges::stable_sort(children[id], {}, [this](std::uint32_t child) {
        return weigh_(heap_.tags[child].costs);
      });
      for (const std::uint32_t child : children[id]) pending.emplace_back(child, depth + 1);
    }
    finish(table, 0);
  }

 private:
  template <typename Key>
  std::vector<Group> grouped(Key key) const {
    std::map<std::uint32_t, HeapCosts> sums;
    for (const Origin& origin : heap_.origins) sums[key(origin)] += origin.costs;
    std::vector<Group> groups(sums.begin(), sums.end());
    std::ranges::stable_sort(groups, std::greater(),
                             [this](const Group& group) { return weigh_(group.second); });
    return groups;
  }

  std::size_t cut(std::vector<Group>& groups) const {
    const std::size_t size = groups.size();
    if (options_.limit && size > options_.limit) groups.resize(options_.limit);
    return size - groups.size();
  }

  std::size_t name_width() const {
    const std::size_t numbers = heap_.is_scanned() ? 62 : 52;
    return std::max(options_.terminal.width, numbers) - numbers;
  }

  Table make_table(const std::vector<Table::Column>& last) const {
    std::vector<Table::Column> columns = {
        {"allocs"}, {"bytes"}, {"temporary"}, {"at peak"}, {"unfreed"}};
    if (heap_.is_scanned()) columns.push_back({"lost"});
    columns.insert(columns.end(), last.begin(), last.end());
    return Table(std::move(columns));
  }

  std::vector<std::string> cells(const HeapCosts& costs,
                                 const std::vector<std::string>& last) const {
    std::vector<std::string> row = {with_commas(costs.allocated.blocks),
                                    bytes_text(costs.allocated.bytes),
                                    with_commas(costs.temporaries), bytes_text(costs.at_peak_bytes),
                                    bytes_text(costs.unfreed.bytes)};
    if (heap_.is_scanned()) row.push_back(bytes_text(costs.lost.bytes));
    row.insert(row.end(), last.begin(), last.end());
    return row;
  }

  void finish(const Table& table, std::size_t left_out) const {
    table.write(out_, options_.terminal);
    if (left_out)
      out_ << options_.terminal.dim(fmt::format(" ... and {} more.", with_commas(left_out)))
           << '\n';
  }

  const HeapProfile& heap_;
  const MemoryOptions& memory_;
  const ViewOptions& options_;
  std::ostream& out_;
  std::uint64_t (*weigh_)(const HeapCosts&);
};

const callgraph::HeapProcess& largest_process(const HeapProfile& heap) {
  return *std::ranges::max_element(heap.processes, {},
                                   [](const auto& process) { return process.peak.bytes; });
}

std::string totals_text(const HeapProfile& heap) {
  const callgraph::HeapPoint& peak = largest_process(heap).peak;
  return fmt::format("{} of {}, {} temporary; {} {} at {}",
                     counted(heap.total.allocated.blocks, "allocation"),
                     bytes_text(heap.total.allocated.bytes), with_commas(heap.total.temporaries),
                     heap.processes.size() > 1 ? "largest process's peak" : "peak",
                     bytes_text(peak.bytes), time_text(peak.at));
}

// Each bar is the most that was held in its stretch of time.
void write_counter(const char* name, const std::vector<callgraph::HeapPoint>& samples,
                   const Profile& profile, std::ostream& out) {
  constexpr std::array kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr int kWidth = 60;
  if (samples.empty()) return;
  const std::uint64_t most = std::ranges::max(samples, {}, &callgraph::HeapPoint::bytes).bytes;
  const auto span = static_cast<double>(profile.end_ns - profile.begin_ns);
  std::string bars;
  std::uint64_t held = 0;
  auto next = samples.begin();
  for (int column = 1; column <= kWidth; ++column) {
    std::uint64_t highest = held;
    for (; next != samples.end() &&
           (column == kWidth ||
            static_cast<double>(next->at - profile.begin_ns) < span * column / kWidth);
         ++next)
      highest = std::max(highest, held = next->bytes);
    bars +=
        kBars.at(static_cast<std::size_t>(7.0 * static_cast<double>(highest) /
                                          static_cast<double>(std::max<std::uint64_t>(most, 1))));
  }
  out << fmt::format(" {:<9} {}  up to {}\n", name, bars, bytes_text(most));
}

void write_bad_frees(const HeapProfile& heap, const MemoryOptions& memory,
                     const ViewOptions& options, std::ostream& out) {
  const auto write_path = [&](const char* title, callgraph::PathId path) {
    out << "  " << title << '\n';
    for (const std::string& line :
         path_lines(heap, path, memory.shows_system, options, options.terminal.width - 4))
      out << "    " << printable(line) << '\n';
  };
  for (std::size_t i = 0; i < heap.bad_frees.size() && (!options.limit || i < options.limit); ++i) {
    const callgraph::BadFree& bad = heap.bad_frees[i];
    const std::string what = bad.is_double ? "Double free of " + counted(bad.size, "byte")
                                           : "Free of an address that was not allocated";
    out << '\n'
        << options.terminal.warning(what + (bad.count > 1 ? ", " + counted(bad.count, "time") : ""))
        << '\n';
    write_path(bad.is_double ? "freed again in" : "in", bad.freed);
    if (!bad.is_double) continue;
    write_path("first freed in", bad.first_freed);
    write_path("allocated in", bad.allocated);
  }
}

}  // namespace

std::vector<std::string> memory_groupings() { return {"function", "path", "tag", "heap", "size"}; }

std::vector<std::string> memory_sort_keys() {
  std::vector<std::string> names;
  names.reserve(kHeapSortKeys.size());
  for (const HeapSortKey& key : kHeapSortKeys) names.emplace_back(key.name);
  return names;
}

const HeapProfile& require_heap(const Profile& profile) {
  if (profile.heap) return *profile.heap;
  for (const trace::Diagnostics::Entry& entry : profile.diagnostics.entries()) {
    if (entry.name == "heap_not_followed") throw Error(entry.message + ".");
    if (entry.name == "blocks_unknown")
      throw Error(entry.message + ". `ticktree top --sort bytes` shows the counts.");
  }
  throw Error(
      "this trace has no allocations. Record with `ticktree run --memory PROGRAM`, or --leaks.");
}

void write_memory(const Profile& profile, const MemoryOptions& memory, const ViewOptions& options,
                  std::ostream& out) {
  const HeapProfile& heap = require_heap(profile);
  const callgraph::HeapProcess& largest = largest_process(heap);
  out << options.terminal.bold(printable(profile.processes[largest.process].program) + ": " +
                               totals_text(heap))
      << '\n';
  if (memory.has_window)
    out << "Allocated and not freed in the window: " << amount_text(heap.total.unfreed) << ".\n";
  out << '\n';
  write_counter("live heap", largest.live, profile, out);
  write_counter("resident", largest.resident, profile, out);
  out << '\n';

  const MemoryView view(heap, memory, options, out);
  if (memory.by == "function") view.by_function();
  if (memory.by == "path") view.by_path();
  if (memory.by == "size") view.by_size();
  if (memory.by == "heap") view.by_heap();
  if (memory.by == "tag") view.by_tag();
  if (memory.by == "function" && heap.tags.size() > 1) {
    out << '\n';
    view.by_tag();
  }
  if (memory.by == "function" && heap.heaps.size() > 1) {
    out << '\n';
    view.by_heap();
  }
  write_bad_frees(heap, memory, options, out);
  write_notes(profile.diagnostics, Topic::kMemory, options.terminal, out);
  out << fmt::format("\nNext: ticktree memory --by {1}{0} | ticktree leaks{0}\n",
                     trace_argument(options), memory.by == "path" ? "size" : "path");
}

void write_memory_summary(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  if (!profile.heap) return;
  const HeapProfile& heap = *profile.heap;
  // A program that was not rebuilt has no other table.
  if (profile.rows.empty()) MemoryView(heap, {}, options, out).by_function();
  out << "\nHeap: " << totals_text(heap) << ".\n"
      << options.terminal.bold(leak_verdict(heap, find_leaks(heap, {}), {}))
      << fmt::format("\nMore: ticktree memory{0} | ticktree leaks{0}\n", trace_argument(options));
}

}  // namespace ticktree::report
