#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "callgraph/rules/config_text.h"
#include "cli/common/console.h"
#include "cli/common/output_file.h"
#include "cli/common/reading.h"
#include "report/html/page.h"
#include "report/style/units.h"
#include "report/text/diff.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

std::string format_of(const std::string& output) {
  const std::string extension =
      callgraph::lower_case(std::filesystem::path(output).extension().string());
  if (extension.empty() || extension == ".txt") return "text";
  if (extension == ".md") return "markdown";
  if (extension == ".json") return "json";
  if (extension == ".html" || extension == ".htm") return "html";
  throw Error("cannot tell the format of " + output + " from its extension. Add --format.",
              Error::kWrongUsage);
}

class Diff : public Command {
 public:
  Diff()
      : Command("diff", "What changed between two builds",
                "  ticktree diff before.ticks after.ticks\n"
                "  ticktree diff old-*.ticks vs new-*.ticks      # several runs a side, to judge "
                "noise\n"
                "  ticktree diff -o diff.html before.ticks after.ticks") {}

  void declare(Options& options) override {
    options.text("-o,--output", "FILE", output_,
                 "Write here, in the format that the extension says");
    options.choice("--format", {"text", "markdown", "json", "html"}, format_,
                   "The format, whatever the extension");
    options.count("-n,--limit", view_.limit, "Show this many functions (20); 0 for all");
    reader_.declare(options);
    options.list("TRACES", "TRACES", traces_, "BEFORE AFTER, or BEFORE... vs AFTER...")
        .is_required = true;
  }

  int run() override {
    auto middle = std::ranges::find(traces_, "vs");
    if (middle != traces_.end())
      middle = traces_.erase(middle);
    else if (traces_.size() == 2)
      --middle;
    if (middle == traces_.begin() || middle == traces_.end())
      throw Error("diff takes BEFORE AFTER, or several a side with the word vs between them.",
                  Error::kWrongUsage);
    const std::string format = format_.empty() ? format_of(output_) : format_;
    if (traces_.size() == 2 && show_stretch(format)) return 0;
    const std::vector<callgraph::Profile> before = reader_.profile_each({traces_.begin(), middle});
    const std::vector<callgraph::Profile> after = reader_.profile_each({middle, traces_.end()});
    const callgraph::Comparison comparison = callgraph::compare(before, after);
    if (output_.empty()) view_.terminal = standard_output();
    write_output(output_, [&](std::ostream& out) {
      if (format == "text") report::write_diff_text(comparison, view_, out);
      if (format == "markdown") report::write_diff_markdown(comparison, view_, out);
      if (format == "json") report::write_diff_json(comparison, out);
      if (format == "html") write_page(before.front(), *middle, out);
    });
    return 0;
  }

 private:
  // Of two snapshots of one run, the later holds the earlier, so nothing in it has become slower.
  bool show_stretch(const std::string& format) {
    if (reader_.has_window()) return false;
    bool is_reversed = false;
    Reading reading = reader_.open({traces_[1]});
    if (!ReaderOptions::start_after(traces_[0], reading)) {
      is_reversed = true;
      reading = reader_.open({traces_[0]});
      if (!ReaderOptions::start_after(traces_[1], reading)) return false;
    }
    const std::string& earlier = traces_[is_reversed];
    const std::string& later = traces_[!is_reversed];
    const std::string advice = fmt::format("Every command that reads a trace takes --since {} {}.",
                                           report::shell_word(earlier), report::shell_word(later));
    if (format != "text") {
      tell(
          "these are two snapshots of one run, so what has grown is only the stretch between "
          "them. " +
          advice);
      return false;
    }
    const callgraph::Profile profile = reading.profile();
    if (output_.empty()) view_.terminal = standard_output();
    write_output(output_, [&](std::ostream& out) {
      out << "These are two snapshots of one run. This is the stretch between them.\n";
      report::write_headline(profile, view_, out);
      report::write_first_top(profile, view_, out);
      report::write_diagnostics(profile.diagnostics, view_.terminal, out);
      out << '\n' << report::printable(advice) << '\n';
    });
    return true;
  }

  void write_page(const callgraph::Profile& before, const std::string& after,
                  std::ostream& out) const {
    Reading reading = reader_.open({after});
    report::write_html(reading.recording, reading.query, view_, out, &before);
  }

  ReaderOptions reader_;
  report::ViewOptions view_ = {.limit = 20};
  std::vector<std::string> traces_;
  std::string output_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_diff() { return std::make_unique<Diff>(); }

}  // namespace ticktree::cli
