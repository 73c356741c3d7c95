#include <iostream>

#include "cli/reading.h"

namespace ticktree::cli {
namespace {

class Calls : public Command {
 public:
  Calls()
      : Command("calls", "Call by call, indented like source",
                "  ticktree calls --depth 3 | less\n"
                "  ticktree calls --last 20\n"
                "  ticktree calls --from 'level loaded' --thread main") {}

  void declare(Options& options) override {
    options.count("--last", last_, "Only each thread's last N calls, the dying thread first");
    options.count("--depth", view_.depth, "Show this many levels");
    options.count("-n,--limit", view_.limit, "Stop after this many lines");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    Reading reading = reader_.open();
    reading.recording.progress = {};  // The lines themselves show it.
    const report::ViewOptions view = reader_.view(view_);
    const trace::Diagnostics diagnostics =
        last_ ? report::write_last_calls(reading.recording, reading.query, last_, view, std::cout)
              : report::write_calls(reading.recording, reading.query, view, std::cout);
    report::write_diagnostics(diagnostics, view.terminal, std::cout);
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_;
  std::size_t last_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_calls() { return std::make_unique<Calls>(); }

}  // namespace ticktree::cli
