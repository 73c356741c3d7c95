#include "cli/rule_options.h"

#include "callgraph/rules/config_text.h"

namespace ticktree::cli {

using callgraph::Rules;

void declare_rules(Options& options, Rules& rules) {
  options.group = "Collector rules";
  const auto add_rule = [&](Rules::Action action, const std::string& help) {
    const std::string name = "--" + std::string(keyword_of(action));
    options
        .add({name, "PATTERN", help,
              [&rules, action, name](const std::string& pattern) {
                rules.add(action, pattern, name);
              }})
        .repeats = true;
  };
  add_rule(Rules::Action::kCollect, "Collect this function or region, and all beneath it");
  add_rule(Rules::Action::kSkip, "Leave out this function or region, with all beneath it");
  add_rule(Rules::Action::kHide,
           "Fold this function alone into its caller; also file:GLOB, module:GLOB");
  options.add({"--default",
               "on|off",
               "Whether to collect where no rule says",
               [&rules](const std::string& word) { rules.set_default(word, "--default"); },
               {"on", "off"}});
  options
      .add({"--rules", "FILE", "Read collector rules from a file",
            [&rules](const std::string& path) {
              rules.parse(callgraph::read_config_file(path, Rules::kMaxBytes), path);
            }})
      .repeats = true;
}

}  // namespace ticktree::cli
