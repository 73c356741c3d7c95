#include "recorder/resolve/resolver.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "symbolizer/names/names.h"

namespace ticktree::recorder {
namespace {

using symbolizer::Problem;
using trace::SymbolTable;
using Frames = std::span<const symbolizer::InlineFrame>;  // Innermost first.

// A module, with the answers so far: forked processes ask the same questions.
struct KnownModule {
  symbolizer::Module module;
  std::unordered_map<std::uint64_t, std::optional<symbolizer::Function>> functions;
  std::unordered_map<std::uint64_t, std::vector<symbolizer::InlineFrame>> frames;

  const std::optional<symbolizer::Function>& function_at(std::uint64_t address) {
    const auto [entry, is_new] = functions.try_emplace(address);
    if (is_new) entry->second = module.function_at(address);
    return entry->second;
  }

  // A return address may be the first of the next line, or of the next function.
  const std::vector<symbolizer::InlineFrame>& frames_of_call(std::uint64_t return_address) {
    const auto [entry, is_new] = frames.try_emplace(return_address);
    if (is_new) entry->second = module.frames_at(return_address - 1);
    return entry->second;
  }
};

class Modules {
 public:
  explicit Modules(symbolizer::SearchPaths search) : search_(std::move(search)) {}

  KnownModule& open(const trace::Module& module, const std::filesystem::path& trace) {
    const std::string folder = trace.has_parent_path() ? trace.parent_path().string() : ".";
    const auto key = std::tuple(module.path, module.build_id, module.modified_ns, folder);
    if (const auto known = known_.find(key); known != known_.end()) return known->second;
    symbolizer::SearchPaths search = search_;
    search.module_dirs.push_back(folder);
    symbolizer::Module opened({module.path, module.build_id, module.file_size, module.modified_ns},
                              search);
    return known_.emplace(key, KnownModule{std::move(opened)}).first->second;
  }

  std::mutex mutex;

 private:
  symbolizer::SearchPaths search_;
  std::map<std::tuple<std::string, std::string, std::int64_t, std::string>, KnownModule> known_;
};

SymbolTable::Module state_of(const symbolizer::Module& module) {
  const Problem problem = module.problem();
  return {problem == Problem::kNone      ? SymbolTable::Problem::kNone
          : problem == Problem::kNoLines ? SymbolTable::Problem::kNoLines
                                         : SymbolTable::Problem::kNoNames,
          module.explanation()};
}

bool is_foreign(const trace::Site& site) {
  return site.kind == format::SiteKind::kWait || site.kind == format::SiteKind::kImport;
}

class TableBuilder {
 public:
  TableBuilder(Modules& modules, const trace::Process& process, const trace::Journal& journal,
               std::optional<SymbolTable> embedded)
      : modules_(modules),
        process_(process),
        journal_(journal),
        is_embedded_(embedded),
        table_(std::move(embedded).value_or(SymbolTable())) {
    table_.modules.resize(journal.modules.size());
    table_.sites.resize(journal.sites.size());
    opened_.resize(journal.modules.size());
    for (std::uint32_t i = 0; i < table_.files.size(); ++i) files_.emplace(table_.files[i], i);
  }

  SymbolTable build() && {
    // Callers' lines come second, and only from modules that have sites: the others are the
    // system's, and opening them would take longer than all the rest.
    for (std::uint32_t id = 0; id < journal_.sites.size(); ++id) {
      const trace::Site& site = journal_.sites[id];
      if (!site.is_defined) continue;
      if (!is_foreign(site)) open(site.hook.module);  // That would be Ticktree's own.
      if (site.kind == format::SiteKind::kFunction) name_function(id);
      if (site.kind == format::SiteKind::kFrame && site.first == id) name_frame(id);
      if (site.kind == format::SiteKind::kPlace) name_frame(id);
    }
    for (const trace::Site& site : journal_.sites) {
      const Frames frames = frames_of_hook(site);
      if (frames.size() > 1) recorded_inlines_.insert(frames[0].name);
    }
    for (std::uint32_t id = 0; id < journal_.sites.size(); ++id) {
      if (journal_.sites[id].is_defined) find_line(id);
      if (journal_.sites[id].host && !recorded_inlines_.empty()) find_inlined_callers(id);
    }
    for (std::size_t id = 0; id < opened_.size(); ++id) {
      if (const KnownModule* known = opened_[id].value_or(nullptr))
        table_.modules[id] = state_of(known->module);
    }
    return std::move(table_);
  }

 private:
  // Null if it has nothing to add.
  KnownModule* open(std::uint32_t id) {
    std::optional<KnownModule*>& opened = opened_[id];
    if (opened) return *opened;
    opened = nullptr;
    const SymbolTable::Module& state = table_.modules[id];
    if (journal_.modules[id].path.empty() ||
        (is_embedded_ && state.problem == SymbolTable::Problem::kNone))
      return nullptr;
    KnownModule& known = modules_.open(journal_.modules[id], process_.path);
    if (is_embedded_ && state_of(known.module).problem >= state.problem) return nullptr;
    return *(opened = &known);
  }

  std::uint32_t file_index(const std::string& file) {
    const auto [entry, is_new] =
        files_.try_emplace(file, static_cast<std::uint32_t>(table_.files.size()));
    if (is_new) table_.files.push_back(file);
    return entry->second;
  }

  void name_function(std::uint32_t id) {
    const trace::Site& site = journal_.sites[id];
    if (site.first != id) {
      table_.sites[id].function = table_.sites[site.first].function;
      return;
    }
    KnownModule* const module = open(site.function.module);
    if (!module || !module->function_at(site.function.address)) return;
    const symbolizer::Function& function = *module->function_at(site.function.address);
    table_.functions.push_back({function.name, function.signature,
                                file_index(function.defined_at.file), function.defined_at.line,
                                site.function.module, function.start, function.size,
                                function.is_local, function.variant});
    table_.sites[id].function = static_cast<std::uint32_t>(table_.functions.size());
  }

  void name_frame(std::uint32_t id) {
    const format::CodeAddress& address = journal_.sites[id].hook;
    KnownModule* const module = open(address.module);
    if (!module) return;
    name_function(id);
    const std::vector<symbolizer::InlineFrame>& frames = module->frames_of_call(address.address);
    if (frames.empty()) return;
    table_.sites[id].file = file_index(frames.back().at.file);
    table_.sites[id].line = frames.back().at.line;
    table_.inlined.erase(id);
    for (auto body = frames.rbegin() + 1; body != frames.rend(); ++body)
      table_.inlined.insert({id, {body->name, file_index(body->at.file), body->at.line}});
  }

  Frames frames_at(const format::CodeAddress& address) {
    KnownModule* const module = opened_[address.module].value_or(nullptr);
    return module && address.address ? module->frames_of_call(address.address) : Frames();
  }

  // Of a function's entry hook. A bare hook is never in an inlined body.
  Frames frames_of_hook(const trace::Site& site) {
    const bool is_bare = site.function.address + 1 == site.hook.address;
    return site.is_defined && site.kind == format::SiteKind::kFunction && !is_bare
               ? frames_at(site.hook)
               : Frames();
  }

  // In the recorded caller: an inlined body without hooks is part of the line that it came from.
  const symbolizer::SourceLine* callers_line(Frames frames) const {
    while (frames.size() > 1 && !recorded_inlines_.contains(frames[0].name))
      frames = frames.subspan(1);
    return frames.empty() ? nullptr : &frames[0].at;
  }

  const symbolizer::SourceLine* line_of(const trace::Site& site) {
    if (site.kind == format::SiteKind::kFunction) {
      // An inlined body is called from the frame around its hook.
      const Frames hook = frames_of_hook(site);
      return callers_line(hook.size() > 1 ? hook.subspan(1) : frames_at(site.caller));
    }
    if (is_foreign(site)) return callers_line(frames_at(site.caller));
    Frames frames = frames_at(site.hook);
    // What was inlined from the system's headers belongs to the user's line.
    while (site.kind == format::SiteKind::kBasicBlock && frames.size() > 1 &&
           symbolizer::is_system_path(frames[0].at.file))
      frames = frames.subspan(1);
    return frames.empty() ? nullptr : &frames[0].at;
  }

  void find_inlined_callers(std::uint32_t id) {
    const trace::Site& site = journal_.sites[id];
    const Frames hook = frames_of_hook(site);
    const Frames frames = hook.size() > 1 ? hook.subspan(1) : frames_at(site.caller);
    if (frames.empty()) return;
    table_.inlined.erase(id);
    for (auto body = frames.rbegin() + 1; body != frames.rend(); ++body) {
      if (recorded_inlines_.contains(body->name)) table_.inlined.insert({id, {body->name}});
    }
  }

  void find_line(std::uint32_t id) {
    const trace::Site& site = journal_.sites[id];
    if (site.kind == format::SiteKind::kFrame || site.kind == format::SiteKind::kPlace) return;
    const symbolizer::SourceLine* const line = line_of(site);
    if (!line) return;
    table_.sites[id].file = file_index(line->file);
    table_.sites[id].line = line->line;
  }

  Modules& modules_;
  const trace::Process& process_;
  const trace::Journal& journal_;
  bool is_embedded_;
  SymbolTable table_;
  std::vector<std::optional<KnownModule*>> opened_;
  std::unordered_map<std::string, std::uint32_t> files_;
  std::unordered_set<std::string> recorded_inlines_;
};

}  // namespace

callgraph::Resolver make_resolver(const symbolizer::SearchPaths& search) {
  return [modules = std::make_shared<Modules>(search)](const trace::Process& process,
                                                       const trace::Journal& journal,
                                                       std::optional<SymbolTable> embedded) {
    const std::lock_guard lock(modules->mutex);
    return TableBuilder(*modules, process, journal, std::move(embedded)).build();
  };
}

}  // namespace ticktree::recorder
