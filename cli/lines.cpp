#include "report/text/lines.h"

#include <algorithm>
#include <iostream>

#include "callgraph/rules/lookup.h"
#include "cli/common/reading.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

class Lines : public ViewCommand {
 public:
  Lines()
      : ViewCommand("lines",
                    "The hot lines: from samples, or with exact hits from `ticktree cc --lines`",
                    "  ticktree lines\n"
                    "  ticktree lines parse            in one function\n"
                    "  ticktree lines --instructions\n"
                    "  ticktree cc --lines hot.c gcc -O1 -g main.c hot.c -o app\n"
                    "  ticktree run ./app && ticktree lines\n"
                    "  ticktree lines --thread 'worker-*' --from 1.5s --to 2s",
                    {.limit = 40}) {}

  void declare_own(Options& options) override {
    declare_limit(options, "of the longest lines");
    options.flag("--instructions", by_instruction_, "Show the hot instructions instead");
  }

  // Unlike `callers`, this needs no function. So the first argument is one only if it is no trace.
  int run() override {
    std::vector<std::string>& words = reader.traces;
    std::error_code too_long;
    if (!words.empty() && words[0].find(".ticks") == std::string::npos &&
        !std::filesystem::exists(words[0], too_long)) {
      function_ = words[0];
      words.erase(words.begin());
    }
    return ViewCommand::run();
  }

  int show(Reading& reading) override {
    callgraph::Profile profile = reading.profile();
    if (!function_.empty()) keep_samples_of_function(profile);
    if (by_instruction_) {
      report::write_instructions(profile, view, std::cout);
    } else {
      report::write_lines(profile, reading.recording.origin_unix_ns, view, std::cout);
    }
    return 0;
  }

 private:
  void keep_samples_of_function(callgraph::Profile& profile) const {
    std::vector<callgraph::FunctionId> wanted = callgraph::find_functions(profile, function_);
    std::ranges::sort(wanted);
    const auto is_elsewhere = [&wanted](const callgraph::HotSpot& spot) {
      return !std::ranges::binary_search(wanted, spot.function);
    };
    std::erase_if(profile.hot_lines, is_elsewhere);
    std::erase_if(profile.hot_instructions, is_elsewhere);
    profile.lines.clear();  // Exact hits are by file alone.
    if (profile.hot_lines.empty())
      throw Error("no sample fell in " + function_ +
                  " itself. Record for longer, or see its callees with `ticktree callers`.");
  }

  std::string function_;
  bool by_instruction_ = false;
};

}  // namespace

std::unique_ptr<Command> make_lines() { return std::make_unique<Lines>(); }

}  // namespace ticktree::cli
