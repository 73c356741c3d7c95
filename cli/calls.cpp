#include <iostream>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/replay/moments.h"
#include "cli/common/reading.h"
#include "report/text/slowest.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

class Calls : public Command {
 public:
  Calls()
      : Command("calls", "Call by call, indented like source",
                "  ticktree calls --depth 3 | less\n"
                "  ticktree calls --last 20\n"
                "  ticktree calls --slowest handle --call 1\n"
                "  ticktree calls --slowest lookup --by key --where 'size > 100'\n"
                "  ticktree calls --slowest Frame --over 16ms\n"
                "  ticktree calls --from 'level loaded' --thread main") {}

  void declare(Options& options) override {
    options.ordinal("--last", last_, "Only each thread's last N calls, the dying thread first");
    options.text("--slowest", "FUNCTION", question_.function,
                 "List its slowest calls, with a histogram");
    options.ordinal("--call", show_, "With --slowest: show the Nth slowest in full");
    options.text("--by", "NAME", question_.group_by,
                 "With --slowest: group the calls by an argument or value");
    options.text("--over", "TIME", over_,
                 "With --slowest: count and list the calls that took longer");
    declare_conditions(options, question_.conditions);
    options.count("--depth", view_.depth, "Show this many levels");
    options.count("-n,--limit", limit_,
                  "Stop after this many lines; with --slowest, calls (10); 0 for all");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    const bool ranks = !question_.function.empty();
    if (!ranks && (show_ || !over_.empty() || !question_.group_by.empty()))
      throw Error("--call, --by and --over go with --slowest FUNCTION.", Error::kWrongUsage);
    if (last_ && (ranks || !question_.conditions.empty()))
      throw Error("--last goes with neither --slowest nor --where.", Error::kWrongUsage);
    if (show_ && !question_.group_by.empty())
      throw Error("--call shows one call, and does not go with --by. Pick a group with --where.",
                  Error::kWrongUsage);
    if (!over_.empty() && !(question_.over = callgraph::parse_duration(over_)))
      throw Error("--over takes a time with its unit, such as 16ms, not \"" + over_ + "\".",
                  Error::kWrongUsage);
    view_.limit = limit_ != kUnsaid ? limit_ : !ranks || show_ ? 0 : 10;
    question_.count = show_ ? show_ : question_.group_by.empty() ? view_.limit : 1;
    Reading reading = reader_.open();
    if (ranks) return show_slowest(reading);
    reading.recording.progress = {};  // The lines themselves show it.
    const report::ViewOptions view = reader_.view(view_);
    const trace::Diagnostics diagnostics =
        last_ ? report::write_last_calls(reading.recording, reading.query, last_, view, std::cout)
              : report::write_calls(reading.recording, reading.query, question_.conditions, view,
                                    std::cout);
    report::write_notes(diagnostics, report::Topic::kSingleCalls, view.terminal, std::cout);
    return 0;
  }

 private:
  int show_slowest(Reading& reading) const {
    const report::ViewOptions view = reader_.view(view_);
    const callgraph::Profile profile = callgraph::build_profile(reading.recording, reading.query);
    const report::Job job = {reading.recording, reading.query, profile, view};
    const report::SlowCalls slow(job, question_);
    if (show_) {
      report::write_one_call(job, slow, show_, std::cout);
    } else if (!question_.group_by.empty()) {
      report::write_call_groups(job, slow, std::cout);
    } else {
      report::write_slowest(job, slow, std::cout);
    }
    return 0;
  }

  static constexpr std::size_t kUnsaid = SIZE_MAX;

  ReaderOptions reader_;
  std::size_t limit_ = kUnsaid;
  report::CallQuestion question_;
  std::string over_;
  std::size_t show_ = 0;
  report::ViewOptions view_;
  std::size_t last_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_calls() { return std::make_unique<Calls>(); }

}  // namespace ticktree::cli
