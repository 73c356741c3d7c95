// attach: records a program that is on standby through recorder::Attachment, and prints a summary.
#include <fmt/format.h>

#include "callgraph/replay/moments.h"
#include "cli/common/console.h"
#include "cli/common/interrupts.h"
#include "cli/common/shared_options.h"
#include "cli/common/summary.h"
#include "recorder/attach/attachment.h"
#include "report/style/units.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

class Attach : public Command {
 public:
  Attach()
      : Command("attach", "Record a running program that is on standby, and leave it as it was",
                "  TICKTREE_MODE=standby ./server &\n"
                "  ticktree attach $! --for 10s --adaptive\n"
                "  ticktree attach $(pidof server) --adaptive --keep-slowest handle:10") {}

  void declare(Options& options) override {
    options.ordinal("PID", pid_, "The program").is_required = true;
    options.text("--for", "TIME", duration_,
                 "How long to record, such as 10s; by default until Ctrl-C");
    options.text("-o,--output", "TRACE", request_.output,
                 "The trace to write; by default PROGRAM.ticks");
    options.flag("-q,--quiet", is_quiet_, "Print only warnings, and when the recording has begun");
    declare_recording(options, request_.options);
    declare_search_paths(options, request_.search);
  }

  int run() override {
    const std::optional<callgraph::Nanoseconds> time =
        duration_.empty() ? INT64_MAX : callgraph::parse_duration(duration_);
    if (!time)
      throw Error(
          fmt::format("--for takes a time such as 10s, 500ms or 2min, not \"{}\".", duration_),
          Error::kWrongUsage);
    request_.pid = static_cast<std::uint32_t>(std::min<std::size_t>(pid_, UINT32_MAX));
    request_.options.complete_for_attach(tell);
    recorder::Attachment attachment(request_, tell, progress_bar("Sealing"));
    catch_interrupts();
    attachment.begin();
    tell(fmt::format("recording of process {} ({}) has begun, {}.", pid_,
                     attachment.process().program.filename().string(),
                     duration_.empty() ? "until Ctrl-C" : "for " + duration_));
    wait_for(std::chrono::nanoseconds(*time), [&] { return attachment.is_recording(); });
    if (!attachment.is_recording())
      tell("the process has ended, or has stopped recording by itself.");
    try {
      attachment.seal([&](callgraph::Recording& sealed) {
        print_summary(sealed, attachment.folder().trace, is_quiet_);
      });
    } catch (const std::exception& error) {
      if (!attachment.folder().has_traces()) throw;
      throw Error(
          fmt::format("{}\nThe program is on standby again. The raw trace is kept: read it in {}.",
                      error.what(), report::shell_word(attachment.folder().path.string())));
    }
    return 0;
  }

 private:
  recorder::AttachRequest request_;
  std::size_t pid_ = 0;
  std::string duration_;
  bool is_quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_attach() { return std::make_unique<Attach>(); }

}  // namespace ticktree::cli
