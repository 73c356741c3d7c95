// Finds a module's PDB and makes symbols of it. Procedures have sizes and include the statics, but
// only the mangled public symbols tell overloads apart.

#include <fmt/format.h>

#include <unordered_set>
#include <utility>

#include "symbolizer/names/paths.h"
#include "symbolizer/objects/locate.h"
#include "symbolizer/pdb/reader.h"

namespace ticktree::symbolizer {
namespace {

Pdb combine(const Image& image, PdbContents contents) {
  Pdb pdb{std::move(contents.lines)};
  const auto add = [&](PdbSymbol& symbol, std::uint64_t size, bool size_is_bound) {
    const std::size_t empty = symbol.name.rfind("(void)");
    if (empty != std::string::npos) symbol.name.erase(empty + 1, 4);
    const std::string& name = pdb.names.emplace_back(std::move(symbol.name));
    const Binding binding = symbol.is_local ? Binding::kLocal : Binding::kGlobal;
    pdb.symbols.push_back({symbol.address, size, name, {}, 0, binding, size_is_bound});
  };
  std::unordered_set<std::uint64_t> described;
  std::unordered_set<std::uint64_t> mangled;
  for (const PdbSymbol& procedure : contents.procedures) described.insert(procedure.address);
  std::erase_if(contents.publics, [&](const PdbSymbol& symbol) {
    const auto holds_it = [&](const Section& section) {
      return section.is_code && symbol.address - section.address < section.size;
    };
    if (std::none_of(image.sections.begin(), image.sections.end(), holds_it)) return true;
    if (!symbol.name.starts_with('?') && !symbol.name.starts_with("_Z")) {
      return described.contains(symbol.address);
    }
    mangled.insert(symbol.address);
    return false;
  });
  undecorate(contents.publics);
  for (PdbSymbol& symbol : contents.publics) {
    for (const Section& section : image.sections) {
      const std::uint64_t offset = symbol.address - section.address;
      if (!section.is_code || offset >= section.size) continue;
      add(symbol, section.size - offset, true);
      break;
    }
  }
  for (PdbSymbol& procedure : contents.procedures) {
    // The procedure is added without a name, only to give the public symbol its size.
    if (!procedure.is_local && mangled.contains(procedure.address)) procedure.name.clear();
    add(procedure, procedure.size, false);
  }
  return pdb;
}

}  // namespace

Pdb open_pdb(const Image& image, const SearchPaths& search) {
  Pdb failed;
  failed.failure =
      fmt::format("{} was not found: put it beside {}, or name its folder with --debug-dir",
                  file_name(image.pdb_path), image.path);
  std::unordered_set<std::string> tried;
  for (const std::string& path : companion_paths(image, std::string(image.pdb_path), search)) {
    if (!map_file(path).exists || !tried.insert(real_path(path)).second) continue;
    PdbContents contents = read_pdb(image, real_path(path));
    switch (contents.status) {
      case PdbContents::Status::kRead:
        return combine(image, std::move(contents));
      case PdbContents::Status::kOtherBuild:
        failed.failure = fmt::format(
            "{} belongs to another build of {}: name the right one's folder with --debug-dir", path,
            file_name(image.path));
        break;
      case PdbContents::Status::kRefused:
        failed.failure = fmt::format(
            "{} is of another build, or DbgHelp cannot read it: name the right one's folder with "
            "--debug-dir",
            path);
        break;
      case PdbContents::Status::kUnreadable:
        failed.failure = fmt::format("{} is damaged or is not a PDB: copy it again", path);
        break;
      case PdbContents::Status::kNoReader:
        failed.failure = fmt::format(
            "reading {} needs llvm-pdbutil and llvm-symbolizer: install LLVM (Debian: llvm)", path);
        return failed;
    }
  }
  return failed;
}

}  // namespace ticktree::symbolizer
