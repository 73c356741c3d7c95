#include "cli/manual.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cli/commands.h"

namespace ticktree::cli {
namespace {

// The hidden ones are left out.
std::vector<Option> options_of(Command& command) {
  Options options;
  command.declare(options);
  std::erase_if(options.all, [](const Option& option) { return option.group.empty(); });
  return std::move(options.all);
}

bool is_named(const Option& option) { return option.names.starts_with('-'); }

std::string joined(std::string names, char separator) {
  std::ranges::replace(names, ',', separator);
  return names;
}

std::string escaped(std::string_view text, std::string_view special, std::string_view before,
                    std::string_view after = {}) {
  std::string result;
  for (const char letter : text) {
    const bool is_special = special.find(letter) != std::string_view::npos;
    result += is_special ? fmt::format("{}{}{}", before, letter, after) : std::string(1, letter);
  }
  return result;
}

std::string roff(std::string_view text) { return "\\&" + escaped(text, "\\-", "\\"); }

void write_option(const Option& option, std::ostream& out) {
  out << fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                     roff(is_named(option) ? joined(option.names, ' ') : ""),
                     roff(option.value_name), roff(option.help));
}

}  // namespace

void write_man_page(std::ostream& out) {
  out << ".TH TICKTREE 1 \"\" \"Ticktree " TICKTREE_VERSION
         "\"\n"
         ".SH NAME\nticktree \\- a call\\-graph profiler for C and C++\n"
         ".SH SYNOPSIS\n.B ticktree\n.I COMMAND\n.RI [ OPTIONS ]\n"
         ".SH DESCRIPTION\nRebuild a program with \\fBticktree cc\\fR, record it with \\fBticktree "
         "run\\fR, and read the\n"
         "trace with the other commands. Readers take traces as their last arguments; with none, "
         "the\n"
         "newest *.ticks in the current folder.\n.SH COMMANDS\n";
  std::vector<Option> shared;
  for (const auto& command : all_commands()) {
    out << fmt::format(".SS {} {}\n{}.\n", command->name, roff(command->rest_name),
                       roff(command->summary));
    std::set<std::string> groups;
    for (const Option& option : options_of(*command)) {
      const bool is_own = option.group == "Options" || !is_named(option);
      if (is_own) write_option(option, out);
      if (!is_own) groups.insert(option.group);
      if (!is_own && std::ranges::find(shared, option.names, &Option::names) == shared.end())
        shared.push_back(option);
    }
    if (!groups.empty())
      out << fmt::format(".PP\nAlso the options under: {}.\n", fmt::join(groups, "; "));
    out << ".PP\n.nf\n" << escaped(command->examples, "\\-", "\\") << "\n.fi\n";
  }
  std::ranges::stable_sort(shared, {}, &Option::group);
  out << ".SH SHARED OPTIONS\n";
  for (std::size_t i = 0; i < shared.size(); ++i) {
    if (i == 0 || shared[i].group != shared[i - 1].group) out << ".SS " << shared[i].group << '\n';
    write_option(shared[i], out);
  }
  out << ".SH ENVIRONMENT\nEach recording option and collector rule has a twin, such as "
         "\\fBTICKTREE_MAX_SIZE\\fR, for a\n"
         "program that is linked with the runtime and started without \\fBrun\\fR. "
         "\\fBTICKTREE_OUTPUT\\fR names\n"
         "its trace. \\fBNO_COLOR\\fR turns colour off.\n"
         ".SH EXIT STATUS\n0 when done, 1 on failure or an exceeded budget, 2 for wrong usage.\n"
         "\\fBrun\\fR and \\fBcc\\fR exit with the status of what they start.\n";
}

void write_bash_completion(std::ostream& out) {
  std::vector<std::string> names;
  out << "_ticktree() {\n  local current=${COMP_WORDS[COMP_CWORD]} words=\n  case "
         "${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]} in\n";
  for (const auto& command : all_commands()) {
    names.push_back(command->name);
    std::string flags = "--help";
    for (const Option& option : options_of(*command)) {
      if (is_named(option)) flags += " " + joined(option.names, ' ');
      if (!option.choices.empty())
        out << fmt::format("    {}:{}) words='{}' ;;\n", command->name, option.names,
                           fmt::join(option.choices, " "));
    }
    out << fmt::format("    {}:*) [[ $current != -* ]] || words='{}' ;;\n", command->name, flags);
  }
  out << fmt::format("  esac\n  ((COMP_CWORD > 1)) || words='{}'\n", fmt::join(names, " "))
      << "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\ncomplete -o "
         "default -o bashdefault -F _ticktree ticktree\n";
}

void write_zsh_completion(std::ostream& out) {
  const auto quoted = [](const std::string& text) {
    return escaped(escaped(text, "[]:", "\\"), "'", "'\\", "'");
  };
  const auto commands = all_commands();
  out << "#compdef ticktree\nif ((CURRENT == 2)); then\n  local -a names=(\n";
  for (const auto& command : commands)
    out << fmt::format("    '{}:{}'\n", command->name, quoted(command->summary));
  out << "  )\n  _describe command names\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] "
         "in\n";
  for (const auto& command : commands) {
    out << "  " << command->name << ") _arguments -S";
    for (const Option& option : options_of(*command)) {
      if (!is_named(option)) continue;
      const std::string action =
          option.choices.empty() ? "_files" : fmt::format("({})", fmt::join(option.choices, " "));
      out << fmt::format(" \\\n    '*{}[{}]{}'", option.names.substr(option.names.rfind(',') + 1),
                         quoted(option.help), option.value_name.empty() ? "" : ":value:" + action);
    }
    out << (command->rest_name.empty() ? " '*:file:_files' ;;\n" : " '*::command:_normal' ;;\n");
  }
  out << "esac\n";
}

}  // namespace ticktree::cli
