#include "cli/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/os.h"

namespace ticktree::cli {
namespace {

namespace fs = std::filesystem;
using symbolizer::FileKind;
using symbolizer::Linkage;

constexpr std::string_view kRebuild =
    os::kIsWindows ? "Rebuild it with `ticktree cc cl ...`, or add /Gh /GH and ticktree.lib."
                   : "Rebuild it with `ticktree cc g++ ...`, or add -finstrument-functions.";

bool holds_runtime(const Linkage& module) {
  return module.defines("ticktree_call_on_stack") || module.defines("ticktree_pause");
}

bool is_shared_runtime(const fs::path& path) {
  return path.filename().string().starts_with("libticktree") || path.filename() == "ticktree.dll";
}

// Windows' loader maps these names to other files.
bool is_api_set(std::string_view name) {
  return name.starts_with("api-ms-") || name.starts_with("ext-ms-");
}

std::optional<std::string> find_linking_obstacle(const std::string& name, const Linkage& program) {
  if (program.is_static()) {
    if (holds_runtime(program) || !program.has_symbol_table()) return std::nullopt;
    return fmt::format(
        "{} is linked statically, without Ticktree's runtime, and nothing can be preloaded into "
        "it.\n"
        "Build and link it with `ticktree cc`, or add $(pkg-config --libs ticktree).",
        name);
  }
  if (program.defines("__cyg_profile_func_enter") && !holds_runtime(program))
    return fmt::format(
        "{} defines __cyg_profile_func_enter itself, so Ticktree's is never called.\nBuild it "
        "without its own hooks.",
        name);
  if (program.is_set_uid())
    return fmt::format(
        "{} is set-uid or set-gid, so it ignores the launcher's settings.\nProfile a copy without "
        "that bit.",
        name);
  for (const symbolizer::Library& library : program.libraries()) {
    if (library.path.empty() && !is_shared_runtime(library.name) && !is_api_set(library.name))
      return fmt::format("{} needs {}, which cannot be found.\nAdd its folder to {}.", name,
                         library.name,
                         program.kind() == FileKind::kPe ? "PATH" : "LD_LIBRARY_PATH");
  }
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> modules_of(const fs::path& program) {
  std::vector<fs::path> modules = {program};
  for (const symbolizer::Library& library : Linkage(program.string()).libraries()) {
    if (!library.path.empty() && !is_shared_runtime(library.path))
      modules.emplace_back(library.path);
  }
  return modules;
}

bool calls_hooks(const Linkage& module) {
  // The entry hook proves nothing: the link line asks for it by name.
  return module.imports("__cyg_profile_func_exit") || module.imports("__return__") ||
         module.imports("_penter") || holds_runtime(module);
}

bool calls_markup(const Linkage& module) {
  return holds_runtime(module) ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{
                 "ticktree_region_begin_", "ticktree_marker_", "ticktree_value_signed_",
                 "ticktree_value_unsigned_", "ticktree_value_float_"},
             [&module](std::string_view symbol) { return module.imports(symbol); });
}

std::optional<std::string> find_obstacle(const std::string& name) {
  const fs::path path = os::find_program(name);
  const Linkage program(path.string());
  switch (program.kind()) {
    case FileKind::kMissing:
      return fmt::format("{} was not found.\nGive its path, as in ./{}.", name,
                         fs::path(name).filename().string());
    case FileKind::kUnreadable:
      return fmt::format("{} cannot be read.\nCheck its permissions.", name);
    case FileKind::kOther:
      return fmt::format("{} is not a program.\nName an executable.", name);
    case FileKind::kScript:
      return fmt::format(
          "{} is a script, so it depends on the programs that it starts.\nRebuild those with "
          "`ticktree cc`, and check each with `ticktree doctor`.",
          name);
    case FileKind::kElf:
    case FileKind::kPe:
      break;
  }
  const symbolizer::Machine own = Linkage(os::own_path().string()).machine();
  const std::vector<symbolizer::Library> libraries = program.libraries();
  const bool has_runtime =
      holds_runtime(program) ||
      std::ranges::any_of(libraries, is_shared_runtime, &symbolizer::Library::name);
  if (program.machine() != own && !has_runtime) {
    return fmt::format(
        "{} is built for {}, and this runtime for {}.\nBuild the runtime for it with "
        "-DTICKTREE_RUNTIME_ONLY=ON, and link that.",
        name, machine_name(program.machine()), machine_name(own));
  }
  if (auto obstacle = find_linking_obstacle(name, program)) return obstacle;
  for (const fs::path& module : modules_of(path)) {
    const Linkage linkage(module.string());
    if (calls_hooks(linkage) || calls_markup(linkage) || program.is_static()) return std::nullopt;
  }
  return fmt::format("{} is not instrumented, and nor are the libraries that it needs.\n{}", name,
                     kRebuild);
}

}  // namespace ticktree::cli
