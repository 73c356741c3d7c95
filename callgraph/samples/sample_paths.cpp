#include "callgraph/samples/sample_paths.h"

#include <algorithm>
#include <array>

namespace ticktree::callgraph {

SamplePaths::SamplePaths(const LoadedProcess& process, Profile& profile)
    : process_(process), profile_(profile), walker_(process, profile.tree) {}

// The runtime tells its own code by its module, which it cannot in a static program.
bool SamplePaths::is_profilers(std::uint32_t place) const {
  constexpr std::array kPrefixes = {"ticktree::runtime::", "ticktree::os::", "ticktree::arch::",
                                    "ticktree::format::",  "ticktree_",      "__cyg_profile_func_",
                                    "__fentry__",          "__return__"};
  const FunctionId function = process_.function_of(place);
  return !process_.hooked_site(function) && std::ranges::any_of(kPrefixes, [&](const char* prefix) {
    return profile_.function(function).name.starts_with(prefix);
  });
}

const LoadedProcess::SiteView& SamplePaths::synthetic(const std::string& name) {
  const auto [view, is_new] = views_.try_emplace({name, ""});
  if (is_new)
    view->second =
        process_.view_of({.kind = Kind::kSynthetic, .name = name}, *process_.recording.functions);
  return view->second;
}

const LoadedProcess::SiteView& SamplePaths::inlined_body(const trace::SymbolTable::Inlined& body,
                                                         FunctionId around) {
  const Function& host = profile_.function(around);
  const auto [view, is_new] = views_.try_emplace({body.name, host.module_path});
  if (is_new)
    view->second = process_.view_of({.name = body.name,
                                     .module = host.module,
                                     .module_path = host.module_path,
                                     .build_id = host.build_id,
                                     .file = process_.symbols.files[body.file],
                                     .is_inlined = true},
                                    *process_.recording.functions);
  return view->second;
}

void SamplePaths::add_levels(std::uint32_t place) {
  if (!place || is_profilers(place)) return;
  const FunctionId function = process_.function_of(place);
  levels_.push_back({process_.view(place), process_.hooked_site(function) != 0, place});
  for (auto [body, end] = process_.symbols.inlined.equal_range(place); body != end; ++body) {
    if (const std::uint32_t site =
            process_.has_inlined_hooks() ? process_.hooked_site(body->second.name) : 0) {
      levels_.push_back({process_.view(site), true, place});
    } else if (process_.query.shows_inlined) {
      levels_.push_back({inlined_body(body->second, function), false, place});
    }
  }
}

// The outermost place lies in the recorded frame's own code, which the tree has already. So it has
// the bodies there that are timed.
void SamplePaths::drop_recorded_levels(std::uint32_t frame) {
  if (levels_.empty()) return;
  path_.spot = levels_[0].place;
  std::size_t recorded = 1;
  for (std::size_t i = 1; i < levels_.size() && levels_[i].place == path_.spot; ++i) {
    if (levels_[i].view.function == process_.function_of(frame)) recorded = i + 1;
  }
  levels_.erase(levels_.begin(), levels_.begin() + static_cast<std::ptrdiff_t>(recorded));
}

const SamplePaths::Path& SamplePaths::follow(const format::SampleTotals& sample,
                                             std::uint32_t frame, TreePosition position) {
  const trace::Journal& journal = process_.journal;
  const std::uint32_t leaf = journal.site_of_place(sample.place);
  path_ = {.is_in_profiler = sample.place == format::kProfilerPlace || (leaf && is_profilers(leaf)),
           .node = position.node};
  if (path_.is_in_profiler) return path_;

  constexpr std::size_t kMostCalls = 256;  // More than the runtime keeps.
  std::vector<std::uint32_t> places = {leaf};
  std::uint32_t stack = sample.stack;
  for (;
       stack >= format::kFirstStack && stack < journal.stacks.size() && places.size() < kMostCalls;
       stack = journal.stacks[stack].outer)
    places.push_back(journal.site_of_place(journal.stacks[stack].place));
  levels_.clear();
  for (auto place = places.rbegin(); place != places.rend(); ++place) add_levels(*place);
  const bool is_cut = stack != 0;
  if (frame && !is_cut) drop_recorded_levels(frame);

  // Code without hooks is shown only beneath the last function that has them, as timed calls are.
  const auto last_hooked =
      std::ranges::find_if(levels_.rbegin(), levels_.rend(), &Level::has_hooks).base();
  const bool shows_libraries =
      !process_.query.folds_standard_library || process_.has_only_samples();
  if (!frame && last_hooked == levels_.begin() && !process_.has_only_samples())
    position = walker_.enter(position, synthetic("(not instrumented)"));
  // A cut stack that starts inside a muted recursion would otherwise show a call that was never
  // made.
  if (is_cut && (last_hooked != levels_.begin() || levels_.empty()) && (frame || levels_.empty()) &&
      places.size() > 1) {
    position = walker_.enter(position, process_.view(format::kOmittedSite));
  }
  std::uint32_t call_site = path_.spot;
  bool is_in_shown_code = frame && !is_cut;
  for (auto level = levels_.begin(); level != levels_.end(); ++level) {
    const bool is_body = profile_.function(level->view.function).is_inlined;
    const bool is_asked_for = level->view.ruled || (is_body ? is_in_shown_code : shows_libraries);
    const bool is_shown = level->has_hooks || (level >= last_hooked && is_asked_for);
    if (!is_body) is_in_shown_code = is_shown;
    if (!is_shown) continue;
    const TreePosition below = walker_.enter(position, level->view);
    if (level->has_hooks) {
      path_.steps.push_back({position, below, call_site});
    } else {
      profile_.only_sampled.insert(level->view.function);
    }
    if (below.node != position.node) path_.spot = level->place;
    call_site = level->place;
    position = below;
  }
  if (!position.node) position = walker_.enter(position, process_.view(format::kUnknownSite));
  path_.node = position.node;
  path_.is_collected = process_.is_collected(position.state);
  return path_;
}

}  // namespace ticktree::callgraph
