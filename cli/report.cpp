#include <iostream>

#include "callgraph/model/sorting.h"
#include "callgraph/rules/config_text.h"
#include "cli/common/console.h"
#include "cli/common/output_file.h"
#include "cli/common/reading.h"
#include "platform/environment.h"
#include "report/formats.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

// The longest extension that fits wins, so that ".perfetto.json" could differ from ".json".
const report::Format& choose_format(const std::string& name, const std::string& output) {
  const std::string path = callgraph::lower_case(output);
  if (path.ends_with(".ticks"))
    throw Error("-o " + output + " would replace a trace. Name the trace last, without -o.",
                Error::kWrongUsage);
  const report::Format* chosen = nullptr;
  std::size_t longest = 0;
  for (const report::Format& format : report::formats()) {
    if (format.name == name) return format;
    for (std::string_view left = format.extensions; !left.empty();) {
      const std::string_view extension = left.substr(0, left.find(' '));
      left.remove_prefix(extension.size() + 1);
      if (extension.size() <= longest || !path.ends_with(extension)) continue;
      chosen = &format;
      longest = extension.size();
    }
  }
  if (chosen) return *chosen;
  if (!std::filesystem::path(output).has_extension()) return report::formats().front();
  throw Error("cannot tell the format of " + output + " from its extension. Add --format.",
              Error::kWrongUsage);
}

class Report : public Command {
 public:
  Report()
      : Command("report", "The call-graph report, as text or in another format",
                "  ticktree report\n"
                "  ticktree report -o app.html\n"
                "  ticktree report --format json --no-fold before.ticks") {}

  void declare(Options& options) override {
    std::vector<std::string> names;
    for (const report::Format& format : report::formats()) names.emplace_back(format.name);
    options.text("-o,--output", "FILE", output_,
                 "Write here, in the format that the extension says");
    options.choice("--format", names, format_, "The format, whatever the extension");
    options.choice("--sort", callgraph::row_sort_keys(), view_.sort, "Order functions by");
    options.count("-n,--limit", view_.limit, "In text, show this many functions (20); 0 for all");
    options.count("--depth", view_.depth, "In text, show this many levels of the tree");
    options.percent("--min-share", view_.min_share,
                    "In text, merge branches with less of the time (1)");
    options.flag("--wide", view_.is_wide, "In text, also show min, mean and max");
    options.choice("--weight", callgraph::metric_keys(), view_.weight,
                   "For dot, svg, folded and pprof");
    options.flag("--no-source", view_.omits_source, "In html, leave out source and machine code");
    reader_.declare(options);
    reader_.declare_traces(options);
  }

  int run() override {
    const report::Format& format = choose_format(format_, output_);
    if (format.needs_file && output_.empty() && platform::terminal_width(false)) {
      throw Error(std::string(format.name).append(" is not for a terminal. Name a file with -o."),
                  Error::kWrongUsage);
    }
    Reading reading = reader_.open();
    report::ViewOptions view = reader_.view(view_, reading);
    if (!output_.empty()) view.terminal = {};
    write_output(output_, [&](std::ostream& out) {
      const trace::Diagnostics untold =
          report::write_report(format, reading.recording, reading.query, view, out);
      report::write_diagnostics(untold, standard_error(), std::cerr);
    });
    return 0;
  }

 private:
  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 20, .min_share = 1};
  std::string output_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<Report>(); }

}  // namespace ticktree::cli
