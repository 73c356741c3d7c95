#include "cli/common/shared_options.h"

#include "callgraph/rules/config_text.h"

namespace ticktree::cli {
namespace {

using callgraph::Rules;
using format::OptionName;
using format::RecordingOption;

Option& declare_from_table(Options& options, const RecordingOption& option,
                           std::function<void(const std::string&)> take) {
  return options.add(
      {option.name, option.value, option.help, std::move(take), recorder::choices_of(option)});
}

}  // namespace

void declare_recording(Options& options, recorder::RecordingOptions& recording) {
  options.group = "Recording";
  for (const RecordingOption& option : format::kRecordingOptions) {
    if (option.kind == RecordingOption::kRule) continue;
    declare_from_table(options, option, [&recording, &option](const std::string& value) {
      recording.set(option, value);
    });
  }
  declare_rules(options, recording.rules);
}

void declare_rules(Options& options, Rules& rules) {
  options.group = "Collector rules";
  const auto declare_rule = [&](OptionName name, Rules::Action action) {
    declare_from_table(options, *name, [&rules, action, name](const std::string& pattern) {
      rules.add(action, pattern, name->name);
    }).repeats = true;
  };
  declare_rule(OptionName("--collect"), Rules::Action::kCollect);
  declare_rule(OptionName("--skip"), Rules::Action::kSkip);
  declare_rule(OptionName("--hide"), Rules::Action::kHide);
  declare_from_table(options, *OptionName("--default"),
                     [&rules](const std::string& word) { rules.set_default(word, "--default"); });
  declare_from_table(options, *OptionName("--rules"), [&rules](const std::string& path) {
    rules.parse(callgraph::read_config_file(path, Rules::kMaxBytes), path);
  }).repeats = true;
}

void declare_search_paths(Options& options, symbolizer::SearchPaths& search) {
  options.group = "Names";
  options.list("--debug-dir", "FOLDER", search.debug_dirs,
               "Also look here for separate debug files");
  options.text("--sysroot", "FOLDER", search.sysroot,
               "Look for the program's files under this root");
}

}  // namespace ticktree::cli
