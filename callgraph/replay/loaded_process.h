// One process of a recording with its names attached, seen through a query. Once made, it may be
// read from several threads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "callgraph/replay/payloads.h"
#include "callgraph/replay/recording.h"
#include "callgraph/replay/window.h"
#include "trace/format/cost_model.h"

namespace ticktree::callgraph {

// One bit for each source of rules: the recording, the query, and a pause. At a node, a bit is set
// where that source's rules differ from its default, so the root's state is always 0.
using RuleState = std::uint16_t;

// One compiled variant of a function; see symbolizer/names/variants.h.
struct CodeId {
  FunctionId function = FunctionTable::kRoot;
  std::uint8_t variant = 0;

  // Whether a call of this only goes on with its caller's, in another variant of the same function.
  bool continues(CodeId caller) const {
    return function == caller.function && variant < caller.variant;
  }
  auto operator<=>(const CodeId&) const = default;
};

class LoadedProcess {
 public:
  // Reads the journal. Nothing that has to do with names may be used before `attach_names`.
  LoadedProcess(const Recording& recording, const Query& query, std::uint32_t index);

  // What the recording's resolver gives. Slow, and safe to run beside other work.
  trace::SymbolTable resolve() const;
  void attach_names(trace::SymbolTable table, FunctionTable& functions);
  // Both.
  static LoadedProcess with_names(Recording& recording, const Query& query, std::uint32_t index);

  bool is_selected() const;
  bool has_allocations() const { return journal.properties.contains("heap"); }
  bool has_waits() const { return journal.properties.contains("waits"); }
  bool is_sampled() const { return journal.properties.contains("sampled"); }
  bool shows_data() const { return journal.holds_data() && !query.omits_data; }
  bool has_only_samples() const { return journal.has_only_samples(); }
  // Whether it ran long enough for its samples to say more than its stamps do.
  bool has_enough_samples() const;
  bool uses_samples() const {
    return has_only_samples() || (has_enough_samples() && !query.is_raw);
  }
  bool selects(const ThreadInfo& thread) const;

  // --- Sites

  std::uint32_t site_count() const { return static_cast<std::uint32_t>(journal.sites.size()); }
  std::uint32_t key_of(std::uint32_t site) const { return journal.sites[site].first; }
  // The key of the site's nodes in a stream's tree.
  std::uint32_t node_key_of(std::uint32_t site) const {
    return journal.sites[site].is_indirect ? site : key_of(site);
  }
  FunctionId function_of(std::uint32_t site) const { return sites_[site].function; }
  const std::string& call_file(std::uint32_t site) const;
  std::uint32_t call_line(std::uint32_t site) const;
  // The function in whose machine code the call is made; the root if that is not known.
  FunctionId holder_of(std::uint32_t site) const { return function_of(holders_[site]); }

  // --- Muted callers. Each function is given as a site.

  // Whether any hook lies in an inlined body, as with -finstrument-functions.
  bool has_inlined_hooks() const { return has_inlined_hooks_; }
  // 0 if the function, or the inlined body of this name, has no hooks that ran.
  std::uint32_t hooked_site(FunctionId function) const;
  std::uint32_t hooked_site(const std::string& name) const;
  // The functions that lie between the frame on top, which is `above`, and a call of an indirect
  // site. Outermost first.
  std::vector<std::uint32_t> callers_between(std::uint32_t above, std::uint32_t site) const;
  // Which function makes the calls that were counted by this site; 0 if unknown.
  std::uint32_t caller_of(std::uint32_t site) const;

  // --- Rules and folding

  // What rules and folding make of one function.
  struct SiteView {
    FunctionId function = FunctionTable::kRoot;
    RuleState ruled = 0;  // The sets of rules that name it,
    RuleState state = 0;  // and the state that they give.
    bool is_hidden = false;
    bool is_folded = false;
    std::uint8_t variant = 0;

    CodeId code() const { return {function, variant}; }
    RuleState state_below(RuleState above) const { return (above & ~ruled) | state; }
  };
  const SiteView& view(std::uint32_t site) const { return sites_[site]; }
  SiteView view_of(const Function& function, FunctionTable& functions) const;

  bool has_rules() const { return !recorded_rules.empty() || !query.rules.empty(); }
  RuleState state_below(RuleState state, std::uint32_t site) const;
  bool is_collected(RuleState state) const { return state == defaults_; }

  // Whether the runtime kept calls there, whatever the query leaves out.
  bool was_recorded(RuleState state) const;

  // The function that a call is shown as, or none if it is part of what is shown above it.
  // `above` is that function, `state` the call's own, and `caller` the frame above.
  std::optional<FunctionId> shown_as(const SiteView& view, CodeId caller, RuleState state,
                                     FunctionId above) const;
  std::optional<FunctionId> shown_as(std::uint32_t site, std::uint32_t caller, RuleState state,
                                     FunctionId above) const {
    return shown_as(sites_[site], sites_[caller].code(), state, above);
  }
  bool continues(std::uint32_t site, std::uint32_t caller) const {
    return sites_[site].code().continues(sites_[caller].code());
  }

  // --- Time

  Nanoseconds to_ns(double ticks) const;
  Nanoseconds moment_of(std::uint64_t ticks) const;
  std::uint64_t ticks_at(Nanoseconds moment) const;
  // The query's window, with both ends in it.
  std::uint64_t from_ticks() const { return query.from_ns ? ticks_at(*query.from_ns) : 0; }
  std::uint64_t to_ticks() const {
    return query.to_ns ? ticks_at(*query.to_ns + 1) - 1 : UINT64_MAX;
  }
  std::optional<TickRange> window() const {
    return query.has_window() ? std::optional(TickRange{from_ticks(), to_ticks()}) : std::nullopt;
  }
  // Whether its trees are whole ones less the query's earlier snapshot, and not cut by the window.
  bool subtracts() const {
    return query.earlier && !query.to_ns && info.mode != format::Mode::kFlight;
  }
  // When calls that never returned are taken to end.
  std::uint64_t end_ticks() const;
  format::CostModel cost_model() const { return {process.header.hook_cost, query.is_raw}; }

  const Recording& recording;
  const Query& query;
  const std::uint32_t index;
  const trace::Process& process;
  trace::Diagnostics diagnostics;
  trace::Journal journal;
  trace::SymbolTable symbols;
  PayloadDecoder payloads;
  Rules recorded_rules;
  ProcessInfo info;

 private:
  Function describe(std::uint32_t site) const;
  std::vector<std::uint32_t> functions_on(std::uint32_t chain) const;
  void note_module_problems();

  std::vector<SiteView> sites_;
  std::vector<std::uint32_t> holders_;
  std::unordered_map<FunctionId, std::uint32_t> hooked_sites_;
  std::unordered_map<std::string_view, std::uint32_t> hooked_names_;
  bool has_inlined_hooks_ = false;
  RuleState defaults_ = 0;
  std::uint64_t end_ticks_ = 0;
};

}  // namespace ticktree::callgraph
