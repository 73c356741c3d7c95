// What a command declares about itself. Only main.cpp knows the parser.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ticktree::cli {

struct Option {
  std::string names;       // "-o,--output", or for a positional argument its name in capitals.
  std::string value_name;  // Empty for a flag.
  std::string help;
  std::function<void(const std::string&)> take;  // Called for each occurrence, in the order typed.
  std::vector<std::string> choices;
  std::string group = "Options";
  bool repeats = false;
  bool is_required = false;
};

class Options {
 public:
  Option& flag(std::string names, bool& target, std::string help);
  Option& text(std::string names, std::string value_name, std::string& target, std::string help);
  Option& choice(std::string names, std::vector<std::string> choices, std::string& target,
                 std::string help);
  Option& count(std::string names, std::size_t& target, std::string help);
  Option& ordinal(std::string names, std::size_t& target, std::string help);  // From 1.
  Option& percent(std::string names, double& target, std::string help);
  Option& list(std::string names, std::string value_name, std::vector<std::string>& target,
               std::string help);
  Option& add(Option option);

  std::vector<Option> all;
  std::string group = "Options";  // Of those that are added next.
};

class Command {
 public:
  Command(std::string command_name, std::string command_summary, std::string command_examples)
      : name(std::move(command_name)),
        summary(std::move(command_summary)),
        examples(std::move(command_examples)) {}
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  virtual int run() = 0;

  const std::string name;
  const std::string summary;
  const std::string examples;
  std::string purpose;  // The heading that --help lists it under.
  // If not empty, options end at the first other word, and the words from there on go to `rest`.
  std::string rest_name;
  std::vector<std::string> rest;
};

}  // namespace ticktree::cli
