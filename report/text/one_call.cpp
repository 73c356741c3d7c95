// One call in full, with repeats collapsed.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/style/value_text.h"
#include "report/text/slowest.h"

namespace ticktree::report {
namespace {

using callgraph::Call;
using callgraph::FunctionId;
using callgraph::Nanoseconds;

constexpr std::size_t kLongestPeriod = 8;
constexpr std::size_t kDeepest = 200;
constexpr std::size_t kMostItems = 2000;  // The most distinct items that are kept within one call.

// A call, a value or a marker; or, with `repeats`, a group of those that came again and again.
struct Item {
  FunctionId function = 0;
  std::uint64_t shape = 0;  // A hash of the functions in it.
  Nanoseconds time = 0;     // Over all repeats.
  std::uint64_t repeats = 0;
  std::string note;
  std::vector<Item> children;
  std::string arguments;
  std::string results;
  bool varies = false;  // Its repeats had other arguments or results.
};

class Collapser : public callgraph::TimelineVisitor {
 public:
  Collapser(const callgraph::FunctionTable& functions, Nanoseconds whole, std::size_t depth,
            std::size_t width)
      : functions_(functions),
        width_(width),
        notable_(whole / 20),
        deepest_(depth ? std::min(depth, kDeepest) : kDeepest) {}

  void enter(const Call& call) override {
    if (++depth_ > deepest_) return;
    open_.push_back({call.function});
    shown.push_back(call.function);
    if (shown.size() % 4096 == 0) tidy_shown();
  }

  void leave(const Call& call) override {
    if (depth_-- > deepest_) return;
    Item item = std::move(open_.back());
    open_.pop_back();
    item.time = call.duration_ns;
    if (call.end == Call::End::kRepaired) item.note = "left without returning";
    if (call.end == Call::End::kOpen) item.note = "still open";
    if (call.is_resumed) item.note = "began earlier";
    item.shape = shape_of(item.children, call.function + 1);
    add(std::move(item));
  }

  void value(FunctionId name, format::Number number, Nanoseconds /*at*/) override {
    if (depth_ < deepest_)
      add({0, ~std::uint64_t{name}, 0, 0, functions_[name].name + " = " + number_text(number)});
  }
  void arguments(const callgraph::NamedValues& values) override {
    if (depth_ <= deepest_) open_.back().arguments = values_text(functions_, values, width_);
  }
  void results(const callgraph::NamedValues& values) override {
    if (depth_ <= deepest_) open_.back().results = results_text(functions_, values, width_);
  }
  void text(FunctionId name, const callgraph::Value& text, Nanoseconds /*at*/) override {
    if (depth_ < deepest_)
      add({0, ~std::uint64_t{name}, 0, 0,
           functions_[name].name + " = " + value_text(text, width_)});
  }
  void marker(FunctionId name, std::int32_t /*color*/, Nanoseconds /*at*/) override {
    if (depth_ < deepest_) add({0, ~std::uint64_t{name}, 0, 0, "! " + functions_[name].name});
  }

  const std::vector<Item>& items() const { return open_.front().children; }
  std::vector<FunctionId> shown;

 private:
  static std::uint64_t shape_of(std::span<const Item> items, std::uint64_t seed) {
    for (const Item& item : items) seed = (seed ^ item.shape ^ seed >> 29) * 0x9E3779B97F4A7C15;
    return seed;
  }

  static void merge(Item& into, const Item& again) {
    into.time += again.time;
    into.repeats += again.repeats;
    into.varies |=
        again.varies || into.arguments != again.arguments || into.results != again.results;
    for (std::size_t i = 0; i < std::min(into.children.size(), again.children.size()); ++i)
      merge(into.children[i], again.children[i]);
  }

  // A repeat that took far longer than its fellows is the very thing that is being looked for.
  bool are_alike(std::span<const Item> first, std::uint64_t repeats,
                 std::span<const Item> again) const {
    return std::ranges::equal(first, again, [&](const Item& left, const Item& right) {
      const Nanoseconds mean = left.time / static_cast<Nanoseconds>(repeats);
      return left.shape == right.shape &&
             (std::max(mean, right.time) < notable_ ||
              std::max(mean, right.time) < 4 * std::min(mean, right.time));
    });
  }

  bool collapse(std::vector<Item>& items, std::size_t period) const {
    if (items.size() <= period) return false;
    const std::span<Item> last = std::span(items).last(period);
    const std::size_t before = items.size() - period;
    const bool extends = items[before - 1].repeats &&
                         are_alike(items[before - 1].children, items[before - 1].repeats, last);
    if (!extends &&
        (before < period || !are_alike(std::span(items).subspan(before - period, period), 1, last)))
      return false;
    const std::size_t at = before - (extends ? 1 : period);
    Item group = extends ? std::move(items[at]) : Item{.shape = shape_of(last, 0), .repeats = 1};
    for (std::size_t i = 0; i < period; ++i) {
      if (!extends) group.time += group.children.emplace_back(std::move(items[at + i])).time;
      group.time += last[i].time;
      merge(group.children[i], last[i]);
    }
    ++group.repeats;
    items.resize(at);
    items.push_back(std::move(group));
    return true;
  }

  void add(Item item) {
    std::vector<Item>& items = open_.back().children;
    if (items.size() >= kMostItems && item.time < notable_) {
      if (items.back().note != "...") items.push_back({.note = "..."});
      items.back().time += item.time;
      return;
    }
    items.push_back(std::move(item));
    for (std::size_t period = 1; period <= kLongestPeriod; ++period) {
      if (collapse(items, period)) period = 0;
    }
  }

  void tidy_shown() {
    std::ranges::sort(shown);
    shown.erase(std::unique(shown.begin(), shown.end()), shown.end());
  }

  const callgraph::FunctionTable& functions_;
  std::size_t width_;
  Nanoseconds notable_;
  std::size_t deepest_;
  std::size_t depth_ = 0;
  std::vector<Item> open_ = {{}};
};

struct Printer {
  const Labels& labels;
  const ViewOptions& options;
  std::ostream& out;
  std::size_t lines = 0;

  void line(const std::string& time, std::size_t depth, const std::string& text,
            const std::string& comment = {}) {
    if (options.limit && ++lines > options.limit) return;
    out << fmt::format("{:>10}  {:{}}{}", time, "", 2 * depth, printable(text))
        << options.terminal.dim(comment.empty() ? "" : "  // " + comment) << '\n';
  }

  // `rounds` is how often the groups around the item came.
  void print(const Item& item, std::size_t depth, std::uint64_t rounds,
             const std::string& prefix = {}) {
    const std::string time = time_text(item.time);
    const std::string returned = item.results.empty() ? "" : " -> " + item.results;
    if (item.repeats) {
      const std::string times = with_commas(item.repeats) + (rounds > 1 ? " x in all: " : " x ");
      if (item.children.size() == 1) return print(item.children[0], depth, item.repeats, times);
      line(time, depth, times + "{");
    } else if (!item.function) {
      return line(item.time ? time : "", depth,
                  prefix + item.note + (rounds > 1 && !item.time ? " (the first)" : ""));
    } else {
      const std::string name = prefix + call_text(labels[item.function], item.arguments);
      const std::string note =
          item.varies && item.note.empty() ? "the first one's values" : item.note;
      if (item.children.empty()) return line(time, depth, name + returned + ";", note);
      line(time, depth, name + " {", note);
    }
    for (const Item& child : item.children)
      print(child, depth + 1, item.repeats ? item.repeats : rounds);
    line("", depth, "}" + returned);
  }
};

}  // namespace

void write_one_call(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out) {
  const callgraph::FoundCall& found = slow.at(rank);
  const Terminal& terminal = job.options.terminal;
  const std::size_t width = std::max<std::size_t>(terminal.width, 100) - 40;
  Collapser collapser(*job.profile.functions, found.call.duration_ns, job.options.depth, width);
  callgraph::replay_call(job.recording, job.query, slow.choice, found, collapser);
  out << terminal.bold(
             wrapped(fmt::format("{} #{}: {}, {}", slow.question.function, rank,
                                 time_text(found.duration_ns()), describe(job.profile, found)),
                     terminal.width, 2))
      << "\n\n"
      << terminal.dim("  duration") << '\n';
  const Labels labels(*job.profile.functions, collapser.shown, width);
  Printer printer = {labels, job.options, out};
  for (const Item& item : collapser.items()) printer.print(item, 0, 1);
  if (printer.lines > job.options.limit)
    out << terminal.dim(fmt::format("Stopped at --limit {}.", job.options.limit)) << '\n';
  write_caveats(job, slow, rank, out);
}

}  // namespace ticktree::report
