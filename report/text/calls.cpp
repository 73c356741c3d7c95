#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "callgraph/answers/matching_calls.h"
#include "callgraph/replay/loaded_process.h"
#include "report/style/units.h"
#include "report/style/value_text.h"
#include "report/text/call_printer.h"

namespace ticktree::report {
namespace {

using callgraph::Call;
using callgraph::FunctionId;
using callgraph::Nanoseconds;

constexpr std::size_t kIndentedCalls = 32;

std::string ending_of(const Call& call) {
  switch (call.end) {
    case Call::End::kRepaired:
      return "left without returning";
    case Call::End::kSuspended:
      return "goes on";
    case Call::End::kOpen:
      return "still open";
    case Call::End::kReturned:
      break;
  }
  return {};
}

}  // namespace

bool CallPrinter::begin_thread(const callgraph::LoadedProcess& process,
                               const callgraph::ThreadInfo& thread) {
  title_ = options_.terminal.bold(
               printable(thread_label(thread, process.info, recording_.processes.size() > 1))) +
           std::exchange(thread_remark, {});
  entry_.reset();
  depth_ = 0;
  return !has_seen_enough();
}

std::size_t CallPrinter::width() const {
  return std::max<std::size_t>(options_.terminal.width, 90) - 40;
}

std::string CallPrinter::name_of(FunctionId id) {
  const callgraph::FunctionTable& functions = *recording_.functions;
  if (id >= labelled_) {
    std::vector<FunctionId> all(labelled_ = functions.size());
    std::iota(all.begin(), all.end(), 0);
    labels_.emplace(functions, all, width());
  }
  const std::string& label = (*labels_)[id];
  if (!arguments_.empty()) return call_text(label, std::exchange(arguments_, {}));
  const bool needs_parentheses =
      functions[id].kind == callgraph::Kind::kFunction && label.find('(') == std::string::npos;
  return needs_parentheses ? label + "()" : label;
}

void CallPrinter::line(std::optional<Nanoseconds> at, std::optional<Nanoseconds> duration,
                       std::size_t depth, const std::string& text, const std::string& comment) {
  if (has_seen_enough() || (options_.depth && depth >= options_.depth)) return;
  if (!title_.empty())
    out_ << (lines_ ? "\n" : "") << std::exchange(title_, {}) << '\n'
         << options_.terminal.dim("      at (ms)  duration") << '\n';
  const std::size_t unindented = depth / kIndentedCalls * kIndentedCalls;
  out_ << options_.terminal.dim(fmt::format(
              "{:>13}", at ? fmt::format("{:.4f}", static_cast<double>(*at) / 1e6) : ""))
       << fmt::format("{:>10}  {}{:{}}{}", duration ? time_text(*duration) : "",
                      unindented ? fmt::format("+{} ", unindented) : "", "",
                      2 * (depth - unindented), printable(text))
       << options_.terminal.dim(
              comment.empty() ? "" : (text.empty() ? "// " : "  // ") + printable(comment))
       << '\n';
  if (++lines_ == options_.limit)
    out_ << options_.terminal.dim(fmt::format("Stopped at --limit {}.", lines_)) << '\n';
}

void CallPrinter::flush_entry() {
  if (!entry_) return;
  line(entry_->begin_ns, {}, depth_ - 1, name_of(entry_->function) + " {",
       entry_->is_resumed ? "began earlier" : "");
  entry_.reset();
}

void CallPrinter::enter(const Call& call) {
  if (++depth_ > options_.depth && options_.depth) return;
  --depth_;
  flush_entry();
  ++depth_;
  entry_ = call;
  results_.resize(depth_);
  results_.back().clear();
}

void CallPrinter::arguments(const callgraph::NamedValues& values) {
  if (options_.depth && depth_ > options_.depth) return;
  arguments_ = values_text(*recording_.functions, values, width());
  // A signal handler's calls have come in between.
  if (!entry_) line({}, {}, depth_, std::exchange(arguments_, {}));
}

void CallPrinter::results(const callgraph::NamedValues& values) {
  if (options_.depth && depth_ > options_.depth) return;
  results_[depth_ - 1] = " -> " + results_text(*recording_.functions, values, width());
}

void CallPrinter::text(FunctionId name, const callgraph::Value& text, Nanoseconds at) {
  if (options_.depth && depth_ >= options_.depth) return;
  flush_entry();
  line(at, {}, depth_,
       fmt::format("{} = {}", (*recording_.functions)[name].name, value_text(text)));
}

void CallPrinter::leave(const Call& call) {
  if (--depth_ >= options_.depth && options_.depth) return;
  std::string comment = ending_of(call);
  if (entry_) {
    if (call.is_resumed) comment = "began earlier" + (comment.empty() ? "" : "; " + comment);
    line(call.begin_ns, call.duration_ns, depth_, name_of(call.function) + results_[depth_] + ";",
         comment);
  } else {
    line({}, call.duration_ns, depth_, "}" + results_[depth_],
         (*labels_)[call.function] + (comment.empty() ? "" : ": " + comment));
  }
  entry_.reset();
}

void CallPrinter::value(FunctionId name, format::Number number, Nanoseconds at) {
  if (options_.depth && depth_ >= options_.depth) return;
  flush_entry();
  line(at, {}, depth_,
       fmt::format("{} = {}", (*recording_.functions)[name].name, number_text(number)));
}

void CallPrinter::marker(FunctionId name, std::int32_t /*color*/, Nanoseconds at) {
  if (options_.depth && depth_ >= options_.depth) return;
  flush_entry();
  line(at, {}, depth_, "! " + (*recording_.functions)[name].name);
}

void CallPrinter::remark(const std::string& text) {
  if (options_.depth && depth_ >= options_.depth) return;
  flush_entry();
  line({}, {}, depth_, "", text);
}

void CallPrinter::gap() { remark("calls are missing here"); }

bool CallPrinter::has_seen_enough() const {
  return !out_ || (options_.limit && lines_ >= options_.limit);
}

trace::Diagnostics write_calls(callgraph::Recording& recording, const callgraph::Query& query,
                               const std::vector<std::string>& conditions,
                               const ViewOptions& options, std::ostream& out) {
  callgraph::require_timeline(recording);
  CallPrinter printer(recording, options, out);
  if (conditions.empty()) return callgraph::replay(recording, query, printer);
  const trace::Diagnostics diagnostics = callgraph::replay_matching(
      recording, query, read_conditions(recording, query, conditions), printer);
  if (!printer.has_printed()) out << "No call meets the conditions.\n";
  return diagnostics;
}

}  // namespace ticktree::report
