#include <iostream>

#include "callgraph/aggregate/build_profile.h"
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
                "  ticktree calls --from 'level loaded' --thread main") {}

  void declare(Options& options) override {
    options.ordinal("--last", last_, "Only each thread's last N calls, the dying thread first");
    options.text("--slowest", "FUNCTION", slowest_, "List its slowest calls, with a histogram");
    options.ordinal("--call", show_, "With --slowest: show the Nth slowest in full");
    options.count("--depth", view_.depth, "Show this many levels");
    options.count("-n,--limit", limit_,
                  "Stop after this many lines; with --slowest, calls (10); 0 for all");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    if ((show_ && slowest_.empty()) || (last_ && !slowest_.empty()))
      throw Error("--call goes with --slowest, and --last does not.", Error::kWrongUsage);
    view_.limit = limit_ != kUnsaid ? limit_ : slowest_.empty() || show_ ? 0 : 10;
    Reading reading = reader_.open();
    if (!slowest_.empty()) return show_slowest(reading);
    reading.recording.progress = {};  // The lines themselves show it.
    const report::ViewOptions view = reader_.view(view_);
    const trace::Diagnostics diagnostics =
        last_ ? report::write_last_calls(reading.recording, reading.query, last_, view, std::cout)
              : report::write_calls(reading.recording, reading.query, view, std::cout);
    report::write_diagnostics(diagnostics, view.terminal, std::cout);
    return 0;
  }

 private:
  int show_slowest(Reading& reading) const {
    const report::ViewOptions view = reader_.view(view_);
    const callgraph::Profile profile = callgraph::build_profile(reading.recording, reading.query);
    const report::Job job = {reading.recording, reading.query, profile, view};
    const report::SlowCalls slow(job, slowest_, show_ ? show_ : view.limit);
    show_ ? report::write_one_call(job, slow, show_, std::cout)
          : report::write_slowest(job, slow, std::cout);
    return 0;
  }

  static constexpr std::size_t kUnsaid = SIZE_MAX;

  ReaderOptions reader_;
  std::size_t limit_ = kUnsaid;
  std::string slowest_;
  std::size_t show_ = 0;
  report::ViewOptions view_;
  std::size_t last_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_calls() { return std::make_unique<Calls>(); }

}  // namespace ticktree::cli
