// What was never freed.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/style/units.h"
#include "report/text/memory.h"

namespace ticktree::report {
namespace {

using callgraph::HeapProfile;
using callgraph::Leak;
using callgraph::Leaks;

std::string title_of(const HeapProfile& heap, const Leak& leak) {
  std::string title = fmt::format("{} {}", amount_text(leak.amount), fate_of(leak));
  if (leak.heap) title += fmt::format(" in the heap \"{}\"", heap.heaps[leak.heap].name);
  if (leak.indirect.blocks == leak.amount.blocks) return title + ", held only by other lost blocks";
  if (!leak.indirect.blocks) return title;
  return fmt::format("{}, {} of them held only by other lost blocks", title,
                     with_commas(leak.indirect.blocks));
}

std::vector<std::string> remarks(const HeapProfile& heap, const Leaks& leaks,
                                 const callgraph::LeakQuery& query) {
  std::vector<std::string> lines;
  const char* const how_to_list = query.shows_reachable ? "" : " (--reachable lists them)";
  if (leaks.reachable.blocks)
    lines.push_back(
        fmt::format("Still reachable at exit: {}{}.", amount_text(leaks.reachable), how_to_list));
  if (leaks.cut_short.blocks && !query.ends_early) {
    lines.push_back(fmt::format(
        "Not judged, because their process crashed, called exec or _exit, or still runs: {}{}.",
        amount_text(leaks.cut_short), how_to_list));
  }
  if (leaks.system.blocks) {
    lines.push_back(fmt::format(
        "Held by system libraries: {}{} (--system lists them).", amount_text(leaks.system),
        leaks.system_lost.blocks ? ", of which " + amount_text(leaks.system_lost) + " lost" : ""));
  }
  for (const callgraph::Suppression& suppression : leaks.suppressions) {
    lines.push_back(
        fmt::format("Suppressed by `{}` ({}): {}.", suppression.pattern.text(), suppression.place,
                    suppression.matched.blocks ? amount_text(suppression.matched) : "nothing"));
  }
  if (leaks.unfreed.blocks && !heap.is_scanned() && !query.ends_early)
    lines.emplace_back(
        "To tell lost blocks from reachable ones, record with `ticktree run --leaks`.");
  return lines;
}

}  // namespace

std::string amount_text(const callgraph::Amount& amount) {
  return fmt::format("{} in {}", counted(amount.bytes, "byte"), counted(amount.blocks, "block"));
}

const char* fate_of(const Leak& leak) {
  constexpr std::array kVerdicts = {"lost", "not freed", "still reachable",
                                    "in use when the process was cut short"};
  return kVerdicts.at(static_cast<std::size_t>(leak.verdict));
}

std::string leak_verdict(const HeapProfile& heap, const Leaks& leaks,
                         const callgraph::LeakQuery& query) {
  const std::string unfreed = amount_text(leaks.unfreed) + " not freed " +
                              (query.ends_early ? "by the end of the window" : "at exit");
  const std::string others = leaks.suppressed.blocks ? ", apart from what is suppressed." : ".";
  if (leaks.lost.blocks)
    return amount_text(leaks.lost) + " lost" + (leaks.unfreed.blocks ? ", and " + unfreed : "") +
           ".";
  if (leaks.unfreed.blocks) return unfreed + ".";
  if (!leaks.has_verdict) return "No verdict on leaks: the program did not get to its exit.";
  if (heap.is_scanned()) return "No leaks: nothing was lost" + others;
  return "No leaks: the program freed all that it allocated" + others;
}

void write_leaks(const HeapProfile& heap, const Leaks& leaks, const callgraph::LeakQuery& query,
                 const ViewOptions& options, std::ostream& out) {
  const Terminal& terminal = options.terminal;
  out << terminal.bold(leak_verdict(heap, leaks, query)) << '\n';
  const std::size_t shown =
      options.limit ? std::min(options.limit, leaks.listed.size()) : leaks.listed.size();
  for (std::size_t i = 0; i < shown; ++i) {
    const Leak& leak = leaks.listed[i];
    out << '\n' << printable(title_of(heap, leak)) << '\n';
    bool is_first = true;
    for (const std::string& line :
         path_lines(heap, leak.path, query.shows_system, options, terminal.width - 4)) {
      out << "    " << (is_first ? terminal.bold(printable(line)) : printable(line)) << '\n';
      is_first = false;
    }
  }
  std::vector<std::string> lines = remarks(heap, leaks, query);
  if (shown < leaks.listed.size())
    lines.insert(lines.begin(), fmt::format("... and {} (-n 0 lists all).",
                                            counted(leaks.listed.size() - shown, "more path")));
  if (!lines.empty()) out << '\n';
  for (const std::string& line : lines)
    out << terminal.dim(wrapped(printable(line), terminal.width, 2)) << '\n';
}

}  // namespace ticktree::report
