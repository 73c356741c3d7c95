// One process of a recording with its names attached, seen through a query. Once made, it may be
// read from several threads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "callgraph/replay/recording.h"
#include "callgraph/replay/window.h"
#include "trace/format/cost_model.h"

namespace ticktree::callgraph {

// One bit for each source of rules: the recording, the query, and a pause. At a node, a bit is set
// where that source's rules differ from its default, so the root's state is always 0.
using RuleState = std::uint16_t;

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
  bool selects(const ThreadInfo& thread) const;

  // --- Sites

  std::uint32_t site_count() const { return static_cast<std::uint32_t>(journal.sites.size()); }
  std::uint32_t key_of(std::uint32_t site) const { return journal.sites[site].first; }
  FunctionId function_of(std::uint32_t site) const { return sites_[site].function; }
  const std::string& call_file(std::uint32_t site) const;
  std::uint32_t call_line(std::uint32_t site) const;

  // --- Rules and folding

  bool has_rules() const { return !recorded_rules.empty() || !query.rules.empty(); }
  RuleState state_below(RuleState state, std::uint32_t site) const;
  bool is_collected(RuleState state) const { return state == defaults_; }

  // The function that a call is shown as, or none if it is part of what is shown above it.
  // `above` is that function, `state` the call's own, and `caller` the site of the frame above.
  std::optional<FunctionId> shown_as(std::uint32_t site, std::uint32_t caller, RuleState state,
                                     FunctionId above) const;
  // Whether a call only goes on with its caller's, in another variant of the same function.
  bool continues(std::uint32_t site, std::uint32_t caller) const {
    return sites_[site].variant < sites_[caller].variant &&
           sites_[site].function == sites_[caller].function;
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
  Rules recorded_rules;
  ProcessInfo info;

 private:
  struct SiteView {
    FunctionId function = FunctionTable::kRoot;
    RuleState ruled = 0;  // The bits of the sources that have a rule for it.
    RuleState state = 0;  // What those rules set the bits to.
    bool is_hidden = false;
    bool is_folded = false;
    std::uint8_t variant = 0;
  };

  Function describe(std::uint32_t site) const;
  SiteView view_of(std::uint32_t site, FunctionTable& functions) const;
  void note_module_problems();

  std::vector<SiteView> sites_;
  RuleState defaults_ = 0;
  std::uint64_t end_ticks_ = 0;
};

}  // namespace ticktree::callgraph
