#include "recorder/target/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "platform/environment.h"
#include "toolchain/table/hooks.h"

namespace ticktree::recorder {
namespace {

namespace fs = std::filesystem;
using symbolizer::FileKind;
using symbolizer::Linkage;

constexpr std::string_view kBuildTheRuntime =
    "Build the runtime with its compiler and -DTICKTREE_RUNTIME_ONLY=ON, and link that.";
constexpr std::string_view kRebuild =
    platform::kIsWindows ? "Rebuild it with `ticktree cc cl ...`, or add /Gh /GH and ticktree.lib."
                         : "Rebuild it with `ticktree cc g++ ...`, or add -finstrument-functions.";

bool imports_any(const Linkage& module, const toolchain::Words& symbols) {
  return std::ranges::any_of(symbols,
                             [&](const std::string& name) { return module.imports(name); });
}

// clang's -pg takes the place of the entry hook, and leaves the exit hook. The link line may ask
// for the entry hook by name, but takes a stub only for a hook that is called.
bool lost_entry_hooks_to_mcount(const Linkage& module) {
  const std::string& entry = toolchain::kPortableHooks[0];
  const std::string& exit = toolchain::kPortableHooks[1];
  return imports_any(module, {"mcount", "_mcount"}) && module.imports(exit) &&
         (!module.imports(entry) ||
          (module.defines("__wrap_" + exit) && !module.defines("__wrap_" + entry)));
}

bool holds_runtime(const Linkage& module) {
  return module.defines("ticktree_call_on_stack") || module.defines("ticktree_pause");
}

bool is_shared_runtime(const fs::path& path) {
  return path.filename().string().starts_with("libticktree") || path.filename() == "ticktree.dll";
}

bool is_heap_library(std::string_view name) { return name.starts_with("libticktree_heap"); }

bool uses_musl(const Linkage& program) {
  return program.interpreter().find("ld-musl") != std::string::npos;
}

bool has_runtime_for(const Linkage& program) {
  using symbolizer::Machine;
  return program.machine() == Machine::kX86_64 ||
         program.machine() == (program.kind() == FileKind::kPe ? Machine::kX86 : Machine::kAarch64);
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
  if (program.defines(toolchain::kPortableHooks[0]) && !holds_runtime(program))
    return fmt::format(
        "{} defines {} itself, so Ticktree's is never called.\nBuild it without its own hooks.",
        name, toolchain::kPortableHooks[0]);
  if (lost_entry_hooks_to_mcount(program))
    return fmt::format(
        "{} was built by clang with -pg, which displaces the entry hooks of {}.\nDrop -pg, or "
        "build with `ticktree cc`.",
        name, toolchain::kClangFlags[0]);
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
  return imports_any(module, toolchain::kTelltaleHooks) || holds_runtime(module);
}

bool calls_markup(const Linkage& module) {
  return imports_any(module, toolchain::kHeaderFunctions) || holds_runtime(module);
}

bool takes_our_runtime(const fs::path& program) {
  const Linkage linkage(program.string());
  const Linkage command(platform::own_path().string());
  return linkage.kind() != FileKind::kElf || linkage.is_static() ||
         (linkage.machine() == command.machine() && uses_musl(linkage) == uses_musl(command));
}

std::optional<std::string> find_obstacle(const std::string& name) {
  const fs::path path = platform::find_program(name);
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
  const symbolizer::Machine own = Linkage(platform::own_path().string()).machine();
  const std::vector<symbolizer::Library> libraries = program.libraries();
  const bool has_runtime =
      holds_runtime(program) ||
      std::ranges::any_of(libraries, is_shared_runtime, &symbolizer::Library::name);
  if (!has_runtime_for(program))
    return fmt::format("{} is built for {}, which Ticktree does not support {}.\nBuild it for {}.",
                       name, machine_name(program.machine()),
                       program.kind() == FileKind::kPe ? "on Windows" : "on Linux",
                       program.kind() == FileKind::kPe ? "x64 or x86" : "x86-64 or aarch64");
  if (program.machine() != own && !has_runtime)
    return fmt::format("{} is built for {}, and this runtime for {}.\n{}", name,
                       machine_name(program.machine()), machine_name(own), kBuildTheRuntime);
  if (!takes_our_runtime(path) && !has_runtime)
    return fmt::format("{} uses another C library than this runtime does.\n{}", name,
                       kBuildTheRuntime);
  // The heap library records by being linked.
  if (std::ranges::any_of(libraries, is_heap_library, &symbolizer::Library::name))
    return find_linking_obstacle(name, program);
  if (auto obstacle = find_linking_obstacle(name, program)) return obstacle;
  for (const fs::path& module : modules_of(path)) {
    const Linkage linkage(module.string());
    if (calls_hooks(linkage) || calls_markup(linkage) || program.is_static()) return std::nullopt;
  }
  return fmt::format("{} is not instrumented, and nor are the libraries that it needs.\n{}", name,
                     kRebuild);
}

}  // namespace ticktree::recorder
