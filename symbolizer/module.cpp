#include "symbolizer/module.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "symbolizer/objects/debug_info.h"
#include "symbolizer/objects/locate.h"
#include "symbolizer/objects/mini_debug_info.h"
#include "symbolizer/objects/open.h"
#include "symbolizer/objects/pe.h"
#include "symbolizer/objects/symbol_table.h"

namespace ticktree::symbolizer {

struct Module::State {
  Problem problem = Problem::kNone;
  std::string explanation;
  std::shared_ptr<const Image> image;
  std::shared_ptr<const Image> debug_file;
  std::shared_ptr<const Image> mini_debug_info;
  std::unique_ptr<DebugInfo> debug_info;
  std::deque<std::string> pdb_names;
  SymbolTable symbols;
  std::unordered_map<SymbolTable::Index, Function> described;

  const Function& describe(SymbolTable::Index index) {
    const auto [it, is_new] = described.try_emplace(index);
    if (is_new) it->second = symbols.describe(index);
    return it->second;
  }
};

Module::Module(const ModuleIdentity& identity, const SearchPaths& search)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  Located located = locate_module(identity, search);
  state.problem = located.problem;
  state.explanation = std::move(located.explanation);
  state.image = std::move(located.image);
  if (!state.image) return;

  const Image& image = *state.image;
  if (!image.has_dwarf() || !image.has_symbol_table) {
    state.debug_file = locate_debug_file(image, identity.path, search);
  }
  Pdb pdb;
  if (!image.pdb_path.empty()) pdb = open_pdb(image, search);
  const std::string pdb_failure = pdb.failure;
  // Beside a PDB that describes functions, DWARF is only what mingw's start-up code brought along.
  const bool has_procedures =
      std::ranges::any_of(pdb.symbols, [](const Symbol& symbol) { return !symbol.size_is_bound; });
  const auto& dwarf = image.has_dwarf() ? state.image : state.debug_file;
  Located shared;
  if (!has_procedures && dwarf && dwarf->has_dwarf()) {
    pdb = {};
    shared = locate_shared_dwarf(*dwarf, search);
    state.debug_info = open_dwarf(dwarf, shared.image, search);
  } else {
    state.debug_info = std::move(pdb.lines);
    state.pdb_names = std::move(pdb.names);
  }

  std::vector<Symbol> symbols = std::move(pdb.symbols);
  bool has_names = !symbols.empty();
  if (!has_names) {
    const bool use_debug_file =
        !image.has_symbol_table && state.debug_file && state.debug_file->has_symbol_table;
    const Image& source = use_debug_file ? *state.debug_file : image;
    add_function_symbols(source, symbols);
    has_names = source.has_symbol_table;
  }
  if (!has_names) state.mini_debug_info = open_mini_debug_info(image);
  if (state.mini_debug_info) {
    add_function_symbols(*state.mini_debug_info, symbols);
    has_names = state.mini_debug_info->has_symbol_table;
  }
  state.symbols = SymbolTable(std::move(symbols), pe::read_fragments(image));

  if (!has_names) {
    state.problem = Problem::kNoSymbols;
    state.explanation = fmt::format(
        "{} has no symbol table, so only exported functions have names: do not strip it, or name "
        "its debug file's folder with --debug-dir",
        image.path);
  } else if (!state.debug_info) {
    state.problem = Problem::kNoLines;
    state.explanation = fmt::format(
        "{} has no debug data, so files and lines are unknown: compile with -g, or name its debug "
        "file's folder with --debug-dir",
        image.path);
  } else {
    state.problem = shared.problem;
    state.explanation = shared.explanation;
  }
  // DWARF makes up for a PDB only if there are names too.
  if (!pdb_failure.empty() && (!has_names || !pdb.failure.empty())) state.explanation = pdb_failure;
}

Module::Module(Module&&) noexcept = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

Problem Module::problem() const {
  if (state_->problem != Problem::kNone) return state_->problem;
  return state_->debug_info->failure().empty() ? Problem::kNone : Problem::kNoLines;
}

std::string Module::explanation() const {
  return problem() == state_->problem ? state_->explanation : state_->debug_info->failure();
}

std::optional<Function> Module::function_at(std::uint64_t address) {
  SymbolTable& symbols = state_->symbols;
  const auto index = symbols.find(address);
  if (!index) return std::nullopt;
  Function function = state_->describe(*index);
  if (state_->debug_info) {
    Definition found =
        state_->debug_info->definition_at(symbols.start(symbols.original_of(*index)));
    function.defined_at = std::move(found.at);
    if (found.is_external) function.is_local = false;
  }
  if (function.defined_at.file.empty()) function.defined_at = {symbols.source_hint(*index)};
  return function;
}

std::vector<InlineFrame> Module::frames_at(std::uint64_t address) {
  const auto index = state_->symbols.find(address);
  if (!index) return {};
  std::vector<InlineFrame> frames;
  if (state_->debug_info) frames = state_->debug_info->frames_at(address);
  if (frames.empty()) frames.emplace_back();
  frames.back().name = state_->describe(*index).name;
  return frames;
}

std::vector<Function> Module::functions() {
  std::vector<Function> all;
  all.reserve(state_->symbols.size());
  for (SymbolTable::Index i = 0; i < state_->symbols.size(); ++i) {
    all.push_back(state_->symbols.describe(i));
  }
  return all;
}

std::optional<Prototype> Module::prototype_at(std::uint64_t function_start) {
  return state_->debug_info ? state_->debug_info->prototype_at(function_start) : std::nullopt;
}

std::string_view Module::bytes_at(std::uint64_t address) const {
  if (!state_->image) return {};
  for (const Section& section : state_->image->sections) {
    if (section.address && address >= section.address &&
        address - section.address < section.bytes.size())
      return section.bytes.substr(address - section.address);
  }
  return {};
}

std::optional<ModuleIdentity> identify(const std::string& path) {
  const auto image = open_image(path);
  if (!image) return std::nullopt;
  return ModuleIdentity{path, image->build_id, image->file.bytes.size(), image->file.modified_ns};
}

}  // namespace ticktree::symbolizer
