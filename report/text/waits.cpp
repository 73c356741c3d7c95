#include "report/text/waits.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "callgraph/model/wait_profile.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/notes.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::FileTotals;
using callgraph::FunctionId;
using callgraph::Profile;
using Align = Table::Align;

constexpr std::size_t kSummaryRows = 3;
constexpr std::size_t kCallersOfFile = 3;

std::vector<FunctionId> all_functions(const Profile& profile) {
  std::vector<FunctionId> all(profile.functions->size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<std::string> file_cells(const FileTotals& totals, std::string name) {
  const auto count = [](std::uint64_t number) { return number ? with_commas(number) : "-"; };
  const auto bytes = [](std::uint64_t number) { return number ? bytes_text(number) : "-"; };
  if (totals.syncs) name += fmt::format(" ({})", counted(totals.syncs, "sync"));
  if (totals.failures) name += fmt::format(" ({} failed)", with_commas(totals.failures));
  return {time_text(totals.time),   count(totals.opens),  count(totals.reads),
          bytes(totals.read_bytes), count(totals.writes), bytes(totals.written_bytes),
          std::move(name)};
}

class WaitsWriter {
 public:
  WaitsWriter(const Profile& profile, const Terminal& terminal, std::size_t limit,
              std::ostream& out)
      : profile_(profile),
        terminal_(terminal),
        limit_(limit ? limit : SIZE_MAX),
        out_(out),
        labels_(*profile.functions, all_functions(profile), terminal.width * 3 / 10) {}

  void write_split() {
    const callgraph::Costs& whole = profile_.total();
    out_ << fmt::format("Of {} in all threads: {} running, {} blocked, {} preempted.\n",
                        time_text(whole.time), time_text(whole.running()), time_text(whole.blocked),
                        time_text(whole.preempted));
  }

  void write_callers() {
    std::vector<const callgraph::Edge*> edges;
    for (const callgraph::Edge& edge : profile_.edges) {
      if (profile_.function(edge.callee).kind == callgraph::Kind::kWait) edges.push_back(&edge);
    }
    write_table("Waits",
                {{"time"}, {"blocked"}, {"count"}, {"wait", Align::kLeft}, {"in", Align::kLeft}},
                edges, [this](const callgraph::Edge* edge, Table& table) {
                  table.add({time_text(edge->total.time), time_text(edge->total.blocked),
                             with_commas(edge->calls), name(edge->callee), name(edge->caller)});
                });
  }

  void write_contention(const callgraph::WaitProfile& waits) {
    write_table("Contended locks",
                {{"time"},
                 {"longest"},
                 {"waits"},
                 {"waiter", Align::kLeft},
                 {"the holder was in", Align::kLeft},
                 {"holder of the longest", Align::kDimLeft}},
                waits.contention, [this](const callgraph::Contention& row, Table& table) {
                  table.add({time_text(row.time), time_text(row.longest_ns), with_commas(row.waits),
                             name(row.waiter), name(row.holder),
                             thread_label(row.holder_thread,
                                          profile_.processes.at(row.holder_thread.process),
                                          profile_.processes.size() > 1)});
                });
    if (waits.unheld_ns) {
      out_ << terminal_.dim(
                  fmt::format(" For another {} the lock was free, and the waiter not yet running.",
                              time_text(waits.unheld_ns)))
           << '\n';
    }
  }

  void write_files(const callgraph::WaitProfile& waits, std::size_t most_callers) {
    write_table("Files",
                {{"time"},
                 {"opens"},
                 {"reads"},
                 {"read"},
                 {"writes"},
                 {"written"},
                 {most_callers ? "path, and callers" : "path", Align::kLeft}},
                waits.files, [&](const callgraph::FileActivity& file, Table& table) {
                  table.add(file_cells(file.totals, file.path), most_callers != 0);
                  for (std::size_t i = 0; i < std::min(file.callers.size(), most_callers); ++i) {
                    const auto& [caller, totals] = file.callers[i];
                    if (caller || file.callers.size() > 1)
                      table.add(file_cells(totals, "  " + name(caller)));
                  }
                });
  }

 private:
  std::string name(FunctionId id) const { return id ? labels_[id] : "(unrecorded code)"; }

  template <typename Item, typename Add>
  void write_table(const char* title, std::vector<Table::Column> columns,
                   const std::vector<Item>& items, const Add& add) {
    if (items.empty()) return;
    Table table(std::move(columns));
    for (std::size_t i = 0; i < std::min(items.size(), limit_); ++i) add(items[i], table);
    if (items.size() > limit_)
      table.add_line(terminal_.dim(" ... and " + with_commas(items.size() - limit_) + " more."));
    out_ << '\n' << terminal_.bold(title) << '\n';
    table.write(out_, terminal_);
  }

  const Profile& profile_;
  const Terminal& terminal_;
  std::size_t limit_;
  std::ostream& out_;
  Labels labels_;
};

}  // namespace

void write_waits(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  if (!profile.has_waits)
    throw Error("the trace has no waits. Record with `ticktree run --waits`.");
  write_headline(profile, options, out);
  WaitsWriter writer(profile, options.terminal, options.limit, out);
  writer.write_split();
  writer.write_callers();
  if (profile.waits) {
    writer.write_contention(*profile.waits);
    writer.write_files(*profile.waits, options.limit ? kCallersOfFile : SIZE_MAX);
  }
  write_notes(profile.diagnostics, Topic::kWaits, options.terminal, out);
}

void write_waits_summary(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  if (!profile.has_waits) return;
  WaitsWriter writer(profile, options.terminal, kSummaryRows, out << '\n');
  writer.write_split();
  if (!profile.waits) return;
  writer.write_contention(*profile.waits);
  writer.write_files(*profile.waits, 0);
}

}  // namespace ticktree::report
