// Parses the command line, runs the command, and turns an Error into a message and a status.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "cli/commands.h"
#include "cli/manual.h"
#include "platform/environment.h"
#include "report/style/table.h"
#include "trace/error.h"

namespace ticktree::cli {
namespace {

constexpr const char* kFirstSteps =
    "The first minute:\n"
    "  ticktree cc g++ -O2 -g app.cpp -o app    rebuild\n"
    "  ticktree run ./app                       record, and see where the time went\n"
    "  ticktree report -o app.html              the whole call graph, in one file\n\n"
    "`ticktree COMMAND --help` has each command's options and examples.";

void declare(const Option& option, CLI::App& parser) {
  if (option.value_name.empty()) {
    parser
        .add_flag_callback(
            option.names, [take = option.take] { take(""); }, option.help)
        ->group(option.group);
    return;
  }
  const auto take_all = [take = option.take](const CLI::results_t& values) {
    for (const std::string& value : values) take(value);
    return true;
  };
  CLI::Option* added =
      parser.add_option(option.names, take_all, option.help)->required(option.is_required);
  if (option.names.starts_with('-')) {
    added->type_name(option.value_name)->group(option.group)->trigger_on_parse();
  } else if (option.repeats) {
    added->expected(option.is_required ? 1 : 0, -1)->allow_extra_args();
  }
}

// Whether the next word is this one's value. Short options may be joined, as in "-qo".
bool takes_next(const Options& options, const std::string& word) {
  const auto takes_value = [&options](const std::string& name) {
    return std::ranges::any_of(options.all, [&name](const Option& option) {
      return !option.value_name.empty() &&
             ("," + option.names + ",").find("," + name + ",") != std::string::npos;
    });
  };
  if (word.starts_with("--")) return takes_value(word);
  for (std::size_t i = 1; i < word.size(); ++i) {
    if (takes_value({'-', word[i]})) return i + 1 == word.size();
  }
  return false;
}

// Moves the words from the first that is no option to `command.rest`.
void split_rest(Command& command, const Options& options, std::vector<std::string>& words) {
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-') && *word != "--")
    word += takes_next(options, *word) && word + 1 != words.end() ? 2 : 1;
  command.rest.assign(word + (word != words.end() && *word == "--"), words.end());
  words.erase(word, words.end());
}

int run_command(Command& command, std::vector<std::string> words) {
  Options options;
  command.declare(options);
  CLI::App parser(
      command.summary +
          (command.rest_name.empty() ? "" : "\nAfter the options: " + command.rest_name),
      "ticktree " + command.name);
  parser.get_formatter()->column_width(32);
  parser.footer("Examples:\n" + command.examples);
  for (const Option& option : options.all) declare(option, parser);
  if (!command.rest_name.empty()) split_rest(command, options, words);
  std::ranges::reverse(words);
  const std::string see_help = " See `ticktree " + command.name + " --help`.";
  try {
    parser.parse(words);
  } catch (const CLI::Success& help) {
    return parser.exit(help);
  } catch (const CLI::ParseError& error) {
    throw Error(error.what() + ("." + see_help), Error::kWrongUsage);
  }
  if (!command.rest_name.empty() && command.rest.empty())
    throw Error(command.name + " needs " + command.rest_name + see_help, Error::kWrongUsage);
  return command.run();
}

int dispatch(const std::vector<std::string>& words) {
  const auto commands = all_commands();
  const std::string first = words.empty() ? "" : words[0];
  const bool asks_help = first == "help" && words.size() == 2;
  for (const auto& command : commands) {
    if (command->name == first) return run_command(*command, {words.begin() + 1, words.end()});
    if (asks_help && command->name == words[1]) return run_command(*command, {"--help"});
  }
  for (const auto& [option, write] : {std::pair("--man-page", &write_man_page),
                                      std::pair("--bash-completion", &write_bash_completion),
                                      std::pair("--zsh-completion", &write_zsh_completion)}) {
    if (first != option) continue;
    write(std::cout);
    return 0;
  }
  if (first == "--version" || first == "-V") {
    std::cout << "ticktree " TICKTREE_VERSION "\n";
    return 0;
  }
  if (!words.empty() && first != "--help" && first != "-h" && (first != "help" || asks_help))
    throw Error("there is no command \"" + words[asks_help] + "\". `ticktree --help` lists them.",
                Error::kWrongUsage);
  std::ostream& out = words.empty() ? std::cerr : std::cout;
  out << "Ticktree, a call-graph profiler for C and C++.\nUsage: ticktree COMMAND [OPTIONS]\n";
  std::string purpose;
  for (const auto& command : commands) {
    if (purpose != command->purpose) out << '\n' << (purpose = command->purpose) << '\n';
    out << "  " << command->name
        << std::string(std::max<std::size_t>(command->name.size() + 1, 12) - command->name.size(),
                       ' ')
        << command->summary << '\n';
  }
  out << '\n' << kFirstSteps << '\n';
  return words.empty() ? Error::kWrongUsage : 0;
}

}  // namespace
}  // namespace ticktree::cli

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  const auto fail = [](const std::string& message, int status) {
    std::cout.flush();
    std::cerr << ticktree::report::wrapped("ticktree: " + message, SIZE_MAX, 2) << '\n';
    return status;
  };
  try {
    const int status = ticktree::cli::dispatch(ticktree::platform::start_up(argc, argv));
    return std::cout.flush() ? status
                             : fail("cannot write to the standard output. Is the disk full?", 1);
  } catch (const ticktree::Error& error) {
    return fail(error.what(), error.status());
  } catch (const std::bad_alloc&) {
    return fail("out of memory. Look at a part of the trace, with --thread, --from or --to.", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
