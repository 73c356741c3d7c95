#include "toolchain/driver/gnu.h"

#include <cstdlib>

#include "toolchain/driver/arguments.h"
#include "trace/error.h"

namespace ticktree::toolchain {
namespace {

struct Compiler {
  bool is_clang = false;
  bool has_return_hook = false;  // gcc's -minstrument-return, for a target that the runtime serves.
  bool makes_elf = true;
  bool is_x86_64_linux = false;
};

// Names prove nothing (cc, mpicc, a script), so the compiler is asked for its predefined macros.
Compiler identify(Words probe, const DriverWork& work, const CompilerHost& host) {
  append(probe, work.target_flags);
  append(probe, {"-dM", "-E", "-x", "c", "-"});
  const std::string macros = host.output_of(probe);
  const auto value = [&](const std::string& name) {
    const std::string definition = "#define " + name + " ";
    const size_t at = macros.find(definition);
    return at == std::string::npos ? 0 : std::strtol(&macros[at + definition.size()], nullptr, 10);
  };
  if (value("__linux__") != 0 && value("__SIZEOF_POINTER__") == 4)
    throw Error(
        "32-bit Linux programs are not supported. Build for x86-64 or aarch64, or compile this "
        "part "
        "without `ticktree cc`.");
  const bool imitates_gcc =
      value("__clang__") != 0 || value("__INTEL_COMPILER") != 0 || value("__NVCOMPILER") != 0;
  return {.is_clang = value("__clang__") != 0,
          .has_return_hook = !imitates_gcc && value("__GNUC__") >= kFirstGccWithReturnHooks &&
                             value("__x86_64__") != 0 && value("__LP64__") != 0 &&
                             value("__linux__") != 0,
          .makes_elf = macros.empty() || value("__ELF__") != 0,
          .is_x86_64_linux = value("__x86_64__") != 0 && value("__linux__") != 0};
}

// libtool links a shared library with the compiler that it was configured with, whatever `make
// CC=...` says. Unless that is us, the library gets no runtime and can only call hooks that libc
// has too.
bool is_for_plain_libtool(const DriverWork& work, const CompilerHost& host) {
  constexpr int kDeepestFolder = 16;
  if (work.link != LinkKind::kNone ||
      std::filesystem::path(work.output).parent_path().filename() != ".libs")
    return false;
  std::string script = "libtool";
  for (int level = 0; level < kDeepestFolder; ++level, script.insert(0, "../")) {
    const std::string text = host.read_file(script).value_or("");
    std::size_t line = text.find("\nCC=");
    if (line == std::string::npos) continue;
    // One line for each language. That of a language that is not in use is empty.
    for (; line != std::string::npos; line = text.find("\nCC=", line + 1)) {
      const std::string linker = text.substr(line, text.find('\n', line + 1) - line);
      if (linker != "\nCC=\"\"" && linker.find("ticktree") == std::string::npos) return true;
    }
    return false;
  }
  return true;
}

const Words& portable_hook_flags(const Compiler& compiler, const Words& arguments,
                                 Instrumentation instrumentation) {
  if (instrumentation == Instrumentation::kEveryFunction) return kEveryFunctionFlags;
  if (!compiler.is_clang) return kPortableFlags;
  return contains_any(arguments, kGprofFlags) ? kEveryFunctionFlags : kClangFlags;
}

// glibc exports empty hooks, which win if the linker may skip the runtime or meets libc first.
Words runtime_library(bool return_hooks) {
  Words flags = {"-Wl,-u," + kPortableHooks[0]};
  if (return_hooks) flags.push_back("-Wl,-u," + kReturnHooks[0]);
  append(flags, {"-Wl,--push-state,--no-as-needed", "-lticktree", "-Wl,--pop-state"});
  // gcc leaves the index of the unwind tables out of static programs unless asked.
  append(flags, {"-Wl,--eh-frame-hdr"});
  return flags;
}

Words elf_link_flags(const DriverWork& work, const InstallationPaths& paths, bool return_hooks) {
  Words flags;
  // An rpath crashes -static-pie. -Wl would split a path at its commas.
  if (work.link == LinkKind::kDynamic) {
    flags = {"-Xlinker", "-rpath=" + paths.lib_dir.string(), "-Wl"};
    for (const std::string& hook : kStubbedHooks) flags.back() += ",--wrap=" + hook;
  }
  flags.emplace_back("-lticktree_stubs");
  if (!work.chooses_build_id) flags.emplace_back("-Wl,--build-id");
  append(flags, runtime_library(return_hooks));
  return flags;
}

Words with_options(Words arguments, const Words& options) {
  arguments.insert(std::ranges::find(arguments, "--"), options.begin(), options.end());
  return arguments;
}

}  // namespace

Words gnu_arguments(const Invocation& invocation, const InstallationPaths& paths,
                    Instrumentation instrumentation, const CompilerHost& host) {
  const Words& arguments = invocation.arguments;
  const DriverWork work = driver_work(arguments);
  Words added;
  if (work.preprocesses) added = {"-idirafter", paths.include_dir.string()};
  const bool is_freestanding =
      work.link == LinkKind::kFreestanding ||
      (work.link == LinkKind::kNone && contains(arguments, "-ffreestanding") &&
       contains(arguments, "-nostdlib"));
  if (is_freestanding || (!work.compiles && work.link == LinkKind::kNone))
    return with_options(invocation.typed, added);

  const Compiler compiler = identify(invocation.compiler, work, host);
  const bool return_hooks = compiler.has_return_hook && !work.chooses_hooks &&
                            instrumentation == Instrumentation::kAfterInlining &&
                            !contains_any(arguments, kFlagsAgainstReturnHooks) &&
                            !is_for_plain_libtool(work, host);
  if (return_hooks) {
    append(added, kReturnHookFlags);  // When linking too, or LTO drops every hook.
    if (contains(arguments, "-foptimize-sibling-calls"))
      std::erase(added, "-fno-optimize-sibling-calls");
  } else if (work.compiles && !work.chooses_hooks) {
    append(added, portable_hook_flags(compiler, arguments, instrumentation));
  }
  if (!return_hooks && compiler.has_return_hook && contains_any(arguments, kGprofFlags))
    append(added, kGccFlagsBesideGprof);

  Words result;
  if (work.link == LinkKind::kStatic || work.link == LinkKind::kDynamic) {
    if (compiler.makes_elf || !paths.is_elf) added.push_back("-L" + paths.lib_dir.string());
    append(added,
           compiler.makes_elf ? elf_link_flags(work, paths, return_hooks) : Words{"-lticktree"});
    if (compiler.makes_elf && work.names_libc) result = runtime_library(return_hooks);
  }
  append(result, with_options(invocation.typed, added));
  return result;
}

Words gnu_arguments_with_standby(const Invocation& invocation, const CompilerHost& host) {
  const DriverWork work = driver_work(invocation.arguments);
  if (work.link != LinkKind::kStatic && work.link != LinkKind::kDynamic) return invocation.typed;
  if (!identify(invocation.compiler, work, host).is_x86_64_linux)
    throw Error(
        "--standby needs x86-64 Linux, as `attach` does. Leave it out, and set TICKTREE_MODE=off.");
  return with_options(invocation.typed, {"-Wl,-u," + kStandbySymbol[0]});
}

Words gnu_arguments_with_line_hooks(const Invocation& invocation, const CompilerHost& host) {
  const DriverWork work = driver_work(invocation.arguments);
  const bool is_clang = identify(invocation.compiler, work, host).is_clang;
  Words added = is_clang ? kClangLineFlags : kGccLineFlags;
  const bool has_sanitizer = std::ranges::any_of(invocation.arguments, [](const std::string& word) {
    return word.starts_with("-fsanitize=");
  });
  // Or clang would link a hook of its own.
  if (is_clang && work.link != LinkKind::kNone && !has_sanitizer)
    added.emplace_back("-fno-sanitize-link-runtime");
  return with_options(invocation.typed, added);
}

}  // namespace ticktree::toolchain
