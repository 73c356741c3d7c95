#include "recorder/plan/planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "recorder/arguments/capture_planner.h"
#include "recorder/target/diagnosis.h"
#include "symbolizer/objects/linkage.h"
#include "trace/error.h"
#include "trace/format/fields.h"
#include "trace/format/plan.h"

namespace ticktree::recorder {
namespace {

namespace fs = std::filesystem;
using callgraph::Pattern;
using callgraph::Rules;

struct StringSink {
  std::string* bytes;
  void operator()(std::uint8_t byte) const { bytes->push_back(static_cast<char>(byte)); }
};

format::Text text_of(const std::string& string) { return {string.data(), string.size()}; }

std::uint32_t effect_of(Rules::Action action) {
  return action == Rules::Action::kCollect ? format::kCollects
         : action == Rules::Action::kSkip  ? format::kSkips
                                           : 0U;
}

class Planner {
 public:
  Planner(const RecordingOptions& options, const symbolizer::SearchPaths& search)
      : options_(options),
        search_(search),
        rules_need_files_(std::ranges::any_of(options.rules.rules(), &Pattern::names_a_place,
                                              &Rules::Rule::pattern)),
        needs_files_(rules_need_files_ ||
                     std::ranges::any_of(options.arguments, &Pattern::names_a_place,
                                         &ArgumentRequest::pattern)),
        captures_(options) {}

  void add_module(const fs::path& path) {
    const std::optional<symbolizer::ModuleIdentity> identity = symbolizer::identify(path.string());
    if (!identity) return;
    symbolizer::Module module(*identity, search_);
    // With no plan everything is recorded, and a reader that finds the names can still apply rules.
    if (module.problem() != symbolizer::Problem::kNone &&
        (rules_need_files_ || module.problem() != symbolizer::Problem::kNoLines))
      return;

    std::string ranges;
    std::string captures;
    format::FieldWriter out(StringSink{&ranges});
    for (symbolizer::Function& symbol : module.functions()) {
      if (const auto located = needs_files_ ? module.function_at(symbol.start) : std::nullopt)
        symbol = *located;
      const callgraph::Function function = {.name = symbol.name,
                                            .signature = symbol.signature,
                                            .module_path = path.string(),
                                            .file = symbol.defined_at.file};
      const bool is_slowest = options_.slowest && options_.slowest->matches(function);
      const bool has_arguments = captures_.add_function(module, symbol, function, captures);
      const std::uint32_t effect = effect_of(options_.rules.collection_of(function)) |
                                   (is_slowest ? format::kKeepsSlowest : 0U) |
                                   (options_.rules.hides(function) ? format::kHides : 0U) |
                                   (has_arguments ? format::kHasArguments : 0U);
      if (effect) out.numbers(symbol.start, std::max<std::uint64_t>(symbol.size, 1), effect);
      has_slowest_ |= is_slowest;
      if ((options_.slowest && !has_slowest_) || !options_.arguments.empty())
        seen_.intern(function);
    }
    format::FieldWriter entry(StringSink{&modules_});
    entry.text(text_of(identity->build_id));
    entry.text(text_of(fs::weakly_canonical(path).string()));
    entry.text(text_of(ranges));
    entry.text(text_of(captures));
    ++module_count_;
  }

  std::string plan() const {
    std::vector<std::pair<std::uint32_t, std::string>> patterns;
    for (const Rules::Rule& rule : options_.rules.rules()) {
      if (effect_of(rule.action) && !rule.pattern.names_a_place())
        patterns.emplace_back(effect_of(rule.action), rule.pattern.text());
    }
    if (options_.slowest) patterns.emplace_back(format::kKeepsSlowest, options_.slowest->text());
    for (const std::string& glob : captures_.import_globs())
      patterns.emplace_back(format::kHasArguments, glob);
    std::string bytes;
    format::FieldWriter out(StringSink{&bytes});
    out.numbers(options_.rules.starts_off(), options_.slowest_count, patterns.size());
    for (const auto& [effect, pattern] : patterns) {
      out.number(effect);
      out.text(text_of(pattern));
    }
    out.number(module_count_);
    return bytes + modules_ + captures_.end_of_plan();
  }

  void check_arguments(const Notify& notify) { captures_.finish(seen_, notify); }

  // A rule that matched nothing can still be applied when reading; calls that were not kept are
  // gone.
  void check_slowest(bool may_have_regions, const Notify& notify) const {
    if (!options_.slowest || has_slowest_) return;
    const std::string advice = callgraph::suggest(options_.slowest->text(), seen_);
    const std::string message = fmt::format(
        "--keep-slowest: no function of the program or its libraries matches \"{}\"{}. {}",
        options_.slowest->text(), may_have_regions ? ", so it is taken for a region" : "",
        advice.empty() ? "Give its qualified name, and run the program itself, not a script."
                       : advice);
    if (!may_have_regions) throw Error(message, Error::kWrongUsage);
    notify(message);
  }

 private:
  const RecordingOptions& options_;
  const symbolizer::SearchPaths& search_;
  bool rules_need_files_;
  bool needs_files_;
  CapturePlanner captures_;
  bool has_slowest_ = false;
  callgraph::FunctionTable seen_;
  std::string modules_;
  std::size_t module_count_ = 0;
};

}  // namespace

std::string make_plan(const RecordingOptions& options, const std::vector<fs::path>& modules,
                      const symbolizer::SearchPaths& search, const Notify& notify) {
  Planner planner(options, search);
  bool may_have_regions = false;
  for (const fs::path& path : modules) {
    const symbolizer::Linkage linkage(path.string());
    if (calls_hooks(linkage)) planner.add_module(path);
    may_have_regions |= calls_markup(linkage);
  }
  planner.check_slowest(may_have_regions, notify);
  planner.check_arguments(notify);
  return planner.plan();
}

}  // namespace ticktree::recorder
