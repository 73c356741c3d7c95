// Answers from DWARF: finds the unit of an address, and follows references between units.

#include <dwarf.h>
#include <fmt/format.h>

#include <map>
#include <utility>

#include "symbolizer/dwarf/prototypes.h"
#include "symbolizer/dwarf/unit.h"
#include "symbolizer/names/names.h"
#include "symbolizer/names/paths.h"
#include "symbolizer/objects/debug_info.h"
#include "symbolizer/objects/locate.h"
#include "symbolizer/objects/open.h"

namespace ticktree::symbolizer {
namespace dwarf {
namespace {

constexpr int kMaxReferences = 8;

// An inlined or cloned function leads to its abstract form, and that to its declaration.
Die origin_of(const Die& die) {
  Die origin = die.follow(DW_AT_abstract_origin);
  return origin ? std::move(origin) : die.follow(DW_AT_specification);
}

class DwarfInfo final : public DebugInfo {
 public:
  DwarfInfo(std::shared_ptr<const Image> image, std::shared_ptr<const Image> shared,
            SearchPaths search)
      : image_(std::move(image)), shared_(std::move(shared)), search_(std::move(search)) {}

  Definition definition_at(std::uint64_t function_start) override {
    const std::uint64_t address = function_start + image_->image_base;
    Unit* unit = unit_at(address);
    if (unit == nullptr) return {};
    Definition definition;
    const std::vector<const Die*> scopes = unit->scopes_at(address, false);
    if (!scopes.empty()) definition = declared(*scopes.front());
    if (definition.at.line == 0 || definition.at.file.empty()) {
      const LineTable::Row* row = unit->lines().first_row_at(address);
      if (row != nullptr) definition.at = unit->position(row->file, row->line);
    }
    return definition;
  }

  std::vector<InlineFrame> frames_at(std::uint64_t address) override {
    address += image_->image_base;
    Unit* unit = unit_at(address);
    if (unit == nullptr) return {};
    const LineTable::Row* row = unit->lines().last_row_at(address);
    SourceLine at = row != nullptr ? unit->position(row->file, row->line) : SourceLine();
    const std::vector<const Die*> scopes = unit->scopes_at(address, true);
    std::vector<InlineFrame> frames;
    for (std::size_t i = scopes.size(); i-- > 1;) {
      const Die& call = *scopes[i];
      frames.push_back({name_of(call.follow(DW_AT_abstract_origin), 0), std::move(at)});
      const auto file = call.number(DW_AT_call_file);
      at = file ? unit->position(*file, call.number(DW_AT_call_line).value_or(0)) : SourceLine();
    }
    frames.push_back({"", std::move(at)});
    return frames;
  }

  std::optional<Prototype> prototype_at(std::uint64_t function_start) override {
    const std::uint64_t address = function_start + image_->image_base;
    Unit* unit = unit_at(address);
    if (unit == nullptr) return std::nullopt;
    const std::vector<const Die*> scopes = unit->scopes_at(address, false);
    return scopes.empty() ? std::nullopt : read_prototype(*scopes.front(), address, *unit, types_);
  }

  std::string failure() const override {
    for (const auto& session : sessions_) {
      if (session->unread_section().empty()) continue;
      return fmt::format(
          "{}'s compressed {} is damaged or over 4 GB, so files and lines are missing: link it "
          "again, without compressing the debug sections",
          session->image().path, session->unread_section());
    }
    return {};
  }

 private:
  using Key = std::pair<const Session*, std::uint64_t>;

  Session& open(std::shared_ptr<const Image> image, bool is_split) {
    return *sessions_.emplace_back(std::make_unique<Session>(std::move(image), is_split));
  }

  // Finds each unit's addresses from its root entry, because clang writes no .debug_aranges.
  void index_units() {
    main_ = &open(image_, false);
    if (shared_) main_->share_with(open(shared_, false));
    sections_ = {main_->section(".debug_addr"), main_->section(".debug_rnglists"),
                 main_->section(".debug_ranges")};
    std::vector<Range> ranges;
    while (const Die root = main_->next_unit()) {
      all_roots_.push_back(root.offset());
      read_ranges(root, address_space_of(root, sections_), ranges);
      for (const Range range : ranges) roots_.add(range, root.offset());
    }
    roots_.sort();
  }

  Unit* unit_at(std::uint64_t address) {
    if (main_ == nullptr) index_units();
    const std::uint64_t* root = roots_.find(address);
    return root != nullptr ? unit(*main_, *root) : nullptr;
  }

  std::vector<const Die*> all_units() {
    std::vector<const Die*> all;
    for (const std::uint64_t root : all_roots_) {
      if (const Unit* found = unit(*main_, root)) all.push_back(&found->entries());
    }
    return all;
  }

  Unit* unit_of(const Die& die) { return unit(die.session(), die.unit_offset()); }

  Unit* unit(Session& session, std::uint64_t root_offset) {
    const auto [it, is_new] = units_.try_emplace({&session, root_offset});
    if (!is_new) return it->second.get();
    if (Die root = session.die_at(root_offset)) {
      it->second = std::make_shared<Unit>(std::move(root), sections_);
      if (Die split = find_split_unit(it->second->root())) {
        units_[{&split.session(), split.offset()}] = it->second;
        it->second->attach(std::move(split));
      }
    }
    return it->second.get();
  }

  Die find_split_unit(const Die& skeleton) {
    std::string_view name = skeleton.text(DW_AT_dwo_name);
    if (name.empty()) name = skeleton.text(DW_AT_GNU_dwo_name);
    const auto id = name.empty() ? std::nullopt : skeleton.split_id();
    if (!id) return {};
    if (!package_) {
      package_ = nullptr;
      std::string path = image_->path;
      if (path.ends_with(".debug")) path.resize(path.rfind('.'));
      for (const std::string& candidate : companion_paths(*image_, path + ".dwp", search_)) {
        auto image = *package_ == nullptr ? open_image(candidate) : nullptr;
        if (image) package_ = &open(std::move(image), true);
      }
    }
    if (*package_ != nullptr) {
      if (Die root = (*package_)->split_unit(*id)) return root;
    }
    const std::string path = resolve(skeleton.text(DW_AT_comp_dir), name);
    for (const std::string& candidate : companion_paths(*image_, path, search_)) {
      auto image = open_image(candidate);
      if (!image) continue;
      if (Die root = open(std::move(image), true).split_unit(*id)) return root;
      sessions_.pop_back();
    }
    return {};
  }

  // An entry repeats only what differs from its origin, so file and line may come from two.
  Definition declared(const Die& function) {
    Definition definition;
    std::optional<std::uint64_t> line;
    Die origin;
    const Die* die = &function;
    for (int i = 0; i < kMaxReferences && *die; ++i, origin = origin_of(*die), die = &origin) {
      if (!line) line = die->number(DW_AT_decl_line);
      if (die->number(DW_AT_external).value_or(0) != 0) definition.is_external = true;
      if (!definition.at.file.empty()) continue;
      const auto file = die->number(DW_AT_decl_file);
      Unit* unit = file ? unit_of(*die) : nullptr;
      if (unit != nullptr) definition.at = unit->position(*file, 0);
    }
    definition.at.line = static_cast<std::uint32_t>(line.value_or(0));
    return definition;
  }

  std::string name_of(Die die, int depth) {
    if (!die || depth > kMaxReferences) return "(unknown)";
    const auto [it, is_new] = names_.try_emplace({&die.session(), die.offset()});
    if (!is_new) return it->second;
    std::string_view plain;
    for (int i = 0; i < kMaxReferences; ++i) {
      std::string_view symbol = die.text(DW_AT_linkage_name);
      if (symbol.empty()) symbol = die.text(DW_AT_MIPS_linkage_name);
      if (symbol.starts_with("_Z") || symbol.starts_with("_R"))
        return it->second = demangle(symbol).name;
      if (plain.empty()) plain = die.text(DW_AT_name);
      Die origin = origin_of(die);
      if (!origin) break;
      die = std::move(origin);
    }
    return it->second = scope_of(die, depth).append(plain.empty() ? "(unknown)" : plain);
  }

  // gcc mangles no name for an inlined function with internal linkage.
  std::string scope_of(const Die& die, int depth) {
    Unit* unit = unit_of(die);
    std::string scope;
    if (unit == nullptr || unit->is_c()) return scope;
    for (Die& parent : unit->parents_of(die.offset())) {
      const unsigned tag = parent.tag();
      const std::string_view name = parent.text(DW_AT_name);
      if (tag == DW_TAG_lexical_block) continue;
      if (tag == DW_TAG_subprogram) {
        scope = name_of(std::move(parent), depth + 1);
      } else if (!name.empty()) {
        scope += name;
      } else {
        scope += tag == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
      }
      scope += "::";
    }
    return scope;
  }

  std::shared_ptr<const Image> image_;
  std::shared_ptr<const Image> shared_;
  SearchPaths search_;
  // Declared before the units, so that it outlives their entries.
  std::vector<std::unique_ptr<Session>> sessions_;
  Session* main_ = nullptr;
  std::optional<Session*> package_;  // The .dwp file, once it has been looked for.
  AddressSections sections_;
  RangeIndex<std::uint64_t> roots_;
  std::map<Key, std::shared_ptr<Unit>> units_;
  std::map<Key, std::string> names_;
  std::vector<std::uint64_t> all_roots_;
  TypeTable types_{
      {[this](const Die& die) { return scope_of(die, 0); }, [this] { return all_units(); }}};
};

}  // namespace
}  // namespace dwarf

std::unique_ptr<DebugInfo> open_dwarf(std::shared_ptr<const Image> image,
                                      std::shared_ptr<const Image> shared,
                                      const SearchPaths& search) {
  return std::make_unique<dwarf::DwarfInfo>(std::move(image), std::move(shared), search);
}

}  // namespace ticktree::symbolizer
