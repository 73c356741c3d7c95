#include "callgraph/replay/loaded_process.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "callgraph/replay/code_holders.h"
#include "callgraph/replay/stream_reader.h"
#include "callgraph/replay/variants.h"
#include "symbolizer/names/names.h"
#include "symbolizer/names/paths.h"
#include "trace/error.h"
#include "trace/format/glob.h"

namespace ticktree::callgraph {
namespace {

using format::SiteKind;
using trace::Diagnostic;
using trace::SymbolTable;

constexpr RuleState kRecorded = 1;
constexpr RuleState kAsked = 2;
constexpr RuleState kPaused = 4;

template <typename T>
std::optional<T> number_in(const std::string& text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

Rules read_rules(const trace::Journal& journal, trace::Diagnostics& diagnostics) {
  Rules rules;
  try {
    rules.parse(journal.property("rules"), "TICKTREE_RULES");
    rules.add_variables(
        [&journal](const std::string& keyword) { return journal.property(keyword); });
  } catch (const Error& error) {
    diagnostics.add(Diagnostic::kBadSetting, 1, error.what());
    return {};
  }
  return rules;
}

// "App:Module:Routine" at two levels is "App:Module".
std::string rolled_up(const std::string& name, unsigned levels) {
  for (std::size_t at = 1; levels && at < name.size(); ++at) {
    if (format::parts_levels({name.data(), name.size()}, at) && --levels == 0)
      return name.substr(0, at);
  }
  return name;
}

}  // namespace

LoadedProcess::LoadedProcess(const Recording& source, const Query& question, std::uint32_t number)
    : recording(source), query(question), index(number), process(source.processes[number]) {
  const format::ProcessHeader& header = process.header;
  journal = trace::read_journal(process, diagnostics);
  recorded_rules = read_rules(journal, diagnostics);
  defaults_ =
      (recorded_rules.starts_off() ? kRecorded : 0) | (query.rules.starts_off() ? kAsked : 0);
  if (header.counters[static_cast<std::size_t>(Diagnostic::kTimelineStopped)])
    info.timeline_stops_ns = moment_of(header.stopped_ticks);
  for (std::size_t i = 0; i < trace::Diagnostics::kKinds; ++i) {
    const auto kind = static_cast<Diagnostic>(i);
    const bool is_stop = kind == Diagnostic::kTimelineStopped && info.timeline_stops_ns;
    diagnostics.add(kind, header.counters[i],
                    is_stop
                        ? fmt::format("The timeline stops at {:.1f} ms, but for the last moments.",
                                      static_cast<double>(*info.timeline_stops_ns) / 1e6)
                    : kind == Diagnostic::kNotSampled ? journal.property("not_sampled")
                                                      : "");
  }
  if (has_only_samples()) diagnostics.add(Diagnostic::kOnlySamples);
  if (shows_data())
    diagnostics.add(has_timeline(process) ? Diagnostic::kHoldsData : Diagnostic::kDataNotKept);
  if (process.is_running || header.is_snapshot) diagnostics.add(Diagnostic::kStillRecording);

  if (std::string names = journal.property("left_alone"); !names.empty()) {
    std::ranges::replace(names, ';', ' ');
    diagnostics.add(Diagnostic::kLeftAlone, 1, names);
  }

  info.pid = header.pid;
  info.program = journal.property("program");
  info.command = journal.property("command");
  while (info.command.ends_with('\0')) info.command.pop_back();
  std::ranges::replace(info.command, '\0', ' ');
  info.host = journal.property("host");
  info.rank = number_in<std::uint32_t>(journal.property("rank"));
  info.mode = header.mode <= format::Mode::kFlight ? header.mode : format::Mode::kTrace;
  info.exit_status = number_in<int>(journal.property("status"));
  info.hook_ns = static_cast<double>(format::CostModel(header.hook_cost, false).per_call()) /
                 format::kFinePerTick * process.ns_per_tick;

  end_ticks_ = header.exit_ticks ? header.exit_ticks : last_event_ticks(process);
  if (header.is_snapshot) end_ticks_ = std::max(end_ticks_, header.latest.ticks);
  // It may have been stuck in one call ever since its last event.
  if (process.seen_unix_ns > recording.origin_unix_ns)
    end_ticks_ = std::max(end_ticks_, ticks_at(static_cast<Nanoseconds>(process.seen_unix_ns -
                                                                        recording.origin_unix_ns)));
}

SymbolTable LoadedProcess::resolve() const {
  std::optional<SymbolTable> embedded;
  if (const auto bytes = trace::ChunkReader(process.path).read_parts(process.symbols))
    embedded = trace::decode_symbols(*bytes);
  return recording.resolve(process, journal, std::move(embedded));
}

void LoadedProcess::attach_names(SymbolTable table, FunctionTable& functions) {
  symbols = std::move(table);
  symbols.sites.resize(site_count());
  symbols.modules.resize(journal.modules.size());
  unite_variants(symbols);
  sites_.resize(site_count());
  for (std::uint32_t site = format::kFirstSite; site < site_count(); ++site) {
    sites_[site] = site == format::kPausedSite
                       ? SiteView{FunctionTable::kUncollected, kPaused, kPaused}
                   : key_of(site) == site ? view_of(describe(site), functions)
                                          : sites_[key_of(site)];
    if (const std::uint32_t named = symbols.sites[key_of(site)].function)
      sites_[site].variant = symbols.functions[named - 1].variant;
    const trace::Site& known = journal.sites[site];
    if (!known.is_defined || known.kind != SiteKind::kFunction) continue;
    has_inlined_hooks_ |= known.host && !known.caller.address;
    if (key_of(site) != site) continue;
    hooked_sites_.try_emplace(function_of(site), site);
    if (!symbols.inlined.empty())
      hooked_names_.try_emplace(functions[function_of(site)].name, site);
  }
  if (shows_data()) payloads.add_layouts(journal, functions);
  holders_ = find_code_holders(journal, symbols);
  note_module_problems();
}

LoadedProcess LoadedProcess::with_names(Recording& recording, const Query& query,
                                        std::uint32_t index) {
  LoadedProcess loaded(recording, query, index);
  if (loaded.is_selected()) loaded.attach_names(loaded.resolve(), *recording.functions);
  return loaded;
}

Function LoadedProcess::describe(std::uint32_t id) const {
  const trace::Site& site = journal.sites[id];
  const SymbolTable::Site& named = symbols.sites[id];
  if (!site.is_defined) {
    return {.kind = Kind::kSynthetic,
            .name = id == format::kOverflowSite  ? "(overflow)"
                    : id == format::kOmittedSite ? "(frames omitted)"
                                                 : "(unknown)"};
  }
  if (site.kind == SiteKind::kRegion)
    return {.kind = Kind::kRegion, .name = site.name, .file = call_file(id), .line = named.line};
  if (site.kind == SiteKind::kTag || site.kind == SiteKind::kHeap || site.kind == SiteKind::kPath ||
      site.kind == SiteKind::kBasicBlock)
    return {.kind = Kind::kSynthetic, .name = "(unknown)"};
  if (site.kind == SiteKind::kWait) return {.kind = Kind::kWait, .name = site.name};
  if (site.kind == SiteKind::kValue) return {.kind = Kind::kValue, .name = site.name};
  if (site.kind == SiteKind::kMarker) return {.kind = Kind::kMarker, .name = site.name};

  const trace::Module& module = journal.modules[site.function.module];
  Function function = {.module = symbolizer::file_name(module.path),
                       .module_path = module.path,
                       .build_id = module.build_id,
                       .address = site.function.address};
  if (site.kind == SiteKind::kImport) {
    symbolizer::Name name = symbolizer::demangle(site.name);
    function.name = std::move(name.name);
    function.signature = std::move(name.signature);
    function.address = 0;
    function.is_import = true;
    return function;
  }
  if (!named.function) {
    function.name =
        fmt::format("{}{}{:#x}", function.module, module.path.empty() ? "" : "+", function.address);
    return function;
  }
  const SymbolTable::Function& symbol = symbols.functions[named.function - 1];
  function.name = symbol.name;
  function.signature = symbol.signature;
  function.file = symbols.files[symbol.file];
  function.line = symbol.line;
  function.address = symbol.start;
  function.size = symbol.size;
  function.is_local = symbol.is_local;
  return function;
}

LoadedProcess::SiteView LoadedProcess::view_of(const Function& described,
                                               FunctionTable& functions) const {
  SiteView view = {functions.intern(described)};
  const Function& function = functions[view.function];
  for (const auto& [bit, rules] :
       {std::pair(kRecorded, &recorded_rules), std::pair(kAsked, &query.rules)}) {
    const Rules::Action action = rules->collection_of(function);
    if (action != Rules::Action::kNone) view.ruled |= bit;
    if (action == Rules::Action::kSkip) view.state |= bit;
    view.is_hidden |= rules->hides(function);
  }
  // The guard of <ticktree.h>'s scopes, where a compiler has not inlined it.
  view.is_hidden |= function.name.starts_with("TicktreeScope_::");
  view.state ^= defaults_ & view.ruled;
  // What a rule asks for by name is not folded away.
  view.is_folded =
      query.folds_standard_library && function.is_standard && !view.ruled && !function.is_import;
  if (function.kind == Kind::kRegion && query.region_levels) {
    const std::string name = rolled_up(function.name, query.region_levels);
    view.function = functions.intern({.kind = Kind::kRegion, .name = name});
  }
  return view;
}

void LoadedProcess::note_module_problems() {
  std::vector<bool> has_functions(journal.modules.size());
  for (const trace::Site& site : journal.sites) {
    if (site.is_defined &&
        (site.kind == SiteKind::kFunction || (has_only_samples() && site.function.module == 1)))
      has_functions[site.function.module] = true;
  }
  for (std::size_t id = 0; id < has_functions.size(); ++id) {
    const SymbolTable::Module& module = symbols.modules[id];
    if (!has_functions[id] || module.problem == SymbolTable::Problem::kNone) continue;
    const bool has_names = module.problem == SymbolTable::Problem::kNoLines;
    diagnostics.add(has_names ? Diagnostic::kModulesWithoutLines : Diagnostic::kUnnamedModules, 1,
                    module.explanation);
  }
}

bool LoadedProcess::has_enough_samples() const {
  constexpr std::uint64_t kLeastNs = 64'000'000;  // Sixteen of the timer's, on most kernels.
  return process.header.sampled_ns >= kLeastNs;
}

bool LoadedProcess::is_selected() const {
  const auto stream = query.streams.lower_bound({index, 0});
  if (!query.streams.empty() && (stream == query.streams.end() || stream->first != index))
    return false;
  return query.processes.empty() ||
         std::ranges::any_of(query.processes, [this](const std::string& wanted) {
           return wanted == std::to_string(info.pid) || matches_glob(wanted, info.program) ||
                  (info.rank && wanted == fmt::format("rank:{}", *info.rank));
         });
}

bool LoadedProcess::selects(const ThreadInfo& thread) const {
  if (!query.streams.empty()) return query.streams.contains({index, thread.stream});
  return query.threads.empty() ||
         std::ranges::any_of(query.threads, [&](const std::string& wanted) {
           return wanted == std::to_string(thread.thread_id) || matches_glob(wanted, thread.name) ||
                  (wanted == "main" && thread.thread_id == info.pid);
         });
}

const std::string& LoadedProcess::call_file(std::uint32_t site) const {
  return symbols.files[symbols.sites[site].file];
}

std::uint32_t LoadedProcess::call_line(std::uint32_t site) const {
  return symbols.sites[site].line;
}

RuleState LoadedProcess::state_below(RuleState state, std::uint32_t site) const {
  // Without rules this needs no names, so sealing can build trees while they are being resolved.
  if (!has_rules()) return site == format::kPausedSite ? kPaused : 0;
  for (const std::uint32_t caller : functions_on(journal.sites[site].via))
    state = sites_[caller].state_below(state);
  return sites_[site].state_below(state);
}

bool LoadedProcess::was_recorded(RuleState state) const { return !((state ^ defaults_) & ~kAsked); }

std::uint32_t LoadedProcess::hooked_site(FunctionId function) const {
  const auto found = hooked_sites_.find(function);
  return found == hooked_sites_.end() ? 0 : found->second;
}

std::uint32_t LoadedProcess::hooked_site(const std::string& name) const {
  const auto found = hooked_names_.find(name);
  return found == hooked_names_.end() ? 0 : found->second;
}

std::vector<std::uint32_t> LoadedProcess::functions_on(std::uint32_t chain) const {
  std::vector<std::uint32_t> functions;
  while (chain && journal.sites[chain].kind == SiteKind::kFrame) {
    if (hooked_site(function_of(chain))) functions.push_back(chain);
    const std::uint64_t outer = journal.sites[chain].caller.address;
    chain = outer < chain ? static_cast<std::uint32_t>(outer) : 0;
  }
  if (chain == format::kOmittedSite) functions.push_back(chain);
  std::ranges::reverse(functions);
  return functions;
}

std::vector<std::uint32_t> LoadedProcess::callers_between(std::uint32_t above,
                                                          std::uint32_t site) const {
  std::vector<std::uint32_t> callers = functions_on(journal.sites[site].via);
  const bool is_in_top_frame = callers.empty();
  for (auto [body, end] = symbols.inlined.equal_range(site); body != end; ++body) {
    const std::uint32_t caller = hooked_site(body->second.name);
    if (caller) callers.push_back(caller);
    if (caller && is_in_top_frame && function_of(caller) == function_of(above)) callers.clear();
  }
  return callers;
}

std::uint32_t LoadedProcess::caller_of(std::uint32_t site) const {
  if (journal.sites[site].parent) return journal.sites[site].parent;
  std::uint32_t caller = journal.sites[site].host;
  for (auto [body, end] = symbols.inlined.equal_range(site); body != end; ++body) {
    if (const std::uint32_t inner = hooked_site(body->second.name)) caller = inner;
  }
  return caller;
}

std::optional<FunctionId> LoadedProcess::shown_as(const SiteView& view, CodeId caller,
                                                  RuleState state, FunctionId above) const {
  const bool has_no_caller = above == FunctionTable::kRoot;
  if (!is_collected(state))
    return above == FunctionTable::kUncollected ? std::nullopt
                                                : std::optional(FunctionTable::kUncollected);
  if (view.is_hidden || (view.is_folded && !has_no_caller) || view.code().continues(caller))
    return std::nullopt;
  return view.function;
}

Nanoseconds LoadedProcess::to_ns(double ticks) const {
  constexpr double kDecades = 1e18;  // Damaged input may hold any times.
  return std::llround(std::clamp(ticks * process.ns_per_tick, -kDecades, kDecades));
}

Nanoseconds LoadedProcess::moment_of(std::uint64_t ticks) const {
  constexpr std::uint64_t kDecades = std::uint64_t{1} << 60;
  const format::ProcessHeader& header = process.header;
  const std::uint64_t start = header.started_unix_ns > recording.origin_unix_ns
                                  ? header.started_unix_ns - recording.origin_unix_ns
                                  : 0;
  return static_cast<Nanoseconds>(std::min(start, kDecades)) +
         to_ns(static_cast<double>(static_cast<std::int64_t>(ticks - header.started.ticks)));
}

std::uint64_t LoadedProcess::ticks_at(Nanoseconds moment) const {
  // The first tick at or after the moment, so that an event's own moment gives it back.
  std::uint64_t low = process.header.started.ticks;
  for (std::uint64_t step = std::uint64_t{1} << 58; step; step /= 2) {
    if (moment_of(low + step - 1) < moment) low += step;
  }
  return low;
}

std::uint64_t LoadedProcess::end_ticks() const { return end_ticks_; }

}  // namespace ticktree::callgraph
