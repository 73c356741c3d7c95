#include "cli/compiler_command.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <span>
#include <string_view>

#include "cli/compiler_arguments.h"
#include "symbolizer/names/paths.h"
#include "trace/format/glob.h"

namespace ticktree::cli {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool contains(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

// "C:\VC\CL.EXE" is "cl".
std::string program_name(const std::string& path) {
  std::string name = symbolizer::file_name(path);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  return name;
}

// How many words come before the compiler's arguments.
size_t compiler_length(const Words& command) {
  const Words launchers = {"ccache",     "sccache", "distcc", "icecc",
                           "buildcache", "env",     "nice",   "time"};
  const auto leads_on = [&launchers](const std::string& word) {
    return contains(launchers, program_name(word)) || word.find('=') < word.find('/');
  };
  size_t length = 1;
  while (length < command.size() && leads_on(command[length - 1]) &&
         !command[length].starts_with('-')) {
    ++length;
  }
  return length;
}

struct Compiler {
  bool is_clang = false;
  bool has_return_hook = false;  // gcc's -minstrument-return, for a target that the runtime serves.
  bool makes_elf = true;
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
  const bool imitates_gcc =
      value("__clang__") != 0 || value("__INTEL_COMPILER") != 0 || value("__NVCOMPILER") != 0;
  return {.is_clang = value("__clang__") != 0,
          .has_return_hook = !imitates_gcc && value("__GNUC__") >= 9 && value("__x86_64__") != 0 &&
                             value("__LP64__") != 0 && value("__linux__") != 0,
          .makes_elf = macros.empty() || value("__ELF__") != 0};
}

Words return_hook_flags() {
  // -fprofile is -pg without gmon.out. The last three keep one entry and one exit for each call,
  // under the right name: no tail jumps, no function split in two, no two functions merged.
  return {"-fprofile",
          "-mfentry",
          "-minstrument-return=call",
          "-fno-optimize-sibling-calls",
          "-fno-partial-inlining",
          "-fno-ipa-icf"};
}

Words portable_hook_flags(const Compiler& compiler, Instrumentation instrumentation) {
  if (instrumentation == Instrumentation::kEveryFunction) return {"-finstrument-functions"};
  if (compiler.is_clang) return {"-finstrument-functions-after-inlining"};
  // The next best thing: most inlined calls are the standard library's. These match as substrings.
  return {"-finstrument-functions",
          "-finstrument-functions-exclude-file-list=/usr/include/,/include/c++/,/lib/gcc"};
}

// glibc exports empty hooks, which win if the linker may skip the runtime or meets libc first.
Words runtime_library(bool return_hooks) {
  Words flags = {"-Wl,-u,__cyg_profile_func_enter"};
  if (return_hooks) flags.emplace_back("-Wl,-u,__fentry__");
  append(flags, {"-Wl,--push-state,--no-as-needed", "-lticktree", "-Wl,--pop-state"});
  // gcc leaves the index of the unwind tables out of static programs unless asked.
  append(flags, {"-Wl,--eh-frame-hdr"});
  return flags;
}

// See runtime/arch/hook_stub.S.
Words hook_stubs() {
  return {
      "-Wl,--wrap=__cyg_profile_func_enter,--wrap=__cyg_profile_func_exit,--wrap=__return__,"
      "--wrap=__sanitizer_cov_trace_pc",
      "-lticktree_stubs"};
}

Words gnu_command(Words command, size_t length, const Words& arguments,
                  const InstallationPaths& paths, Instrumentation instrumentation,
                  const CompilerHost& host) {
  const DriverWork work = driver_work(arguments);
  const auto first_argument = static_cast<std::ptrdiff_t>(length);
  const bool is_freestanding = work.link == LinkKind::kNone &&
                               contains(arguments, "-ffreestanding") &&
                               contains(arguments, "-nostdlib");
  Words front;
  Words back;

  if (work.preprocesses) back = {"-idirafter", paths.include_dir.string()};

  if ((work.compiles || work.link != LinkKind::kNone) && work.link != LinkKind::kFreestanding &&
      !is_freestanding) {
    const Compiler compiler =
        identify({command.begin(), command.begin() + first_argument}, work, host);
    // gcc writes the call of __fentry__ in AT&T syntax, whatever -masm says, and puts it where gold
    // looks for a split stack's check.
    const bool return_hooks =
        compiler.has_return_hook && !work.chooses_hooks && !contains(arguments, "-masm=intel") &&
        !contains(arguments, "-fsplit-stack") && instrumentation == Instrumentation::kAfterInlining;
    if (return_hooks) {
      append(back, return_hook_flags());  // When linking too, or LTO drops every hook.
      if (contains(arguments, "-foptimize-sibling-calls"))
        std::erase(back, "-fno-optimize-sibling-calls");
    } else if (work.compiles && !work.chooses_hooks) {
      append(back, portable_hook_flags(compiler, instrumentation));
    }

    if (work.link == LinkKind::kStatic || work.link == LinkKind::kDynamic) {
      if (compiler.makes_elf || !paths.is_elf) back.push_back("-L" + paths.lib_dir.string());
      if (compiler.makes_elf) {
        // An rpath crashes -static-pie. -Wl would split a path at its commas.
        if (work.link == LinkKind::kDynamic) {
          append(back, {"-Xlinker", "-rpath=" + paths.lib_dir.string()});
          append(back, hook_stubs());
        }
        if (!work.chooses_build_id) back.emplace_back("-Wl,--build-id");
        if (work.names_libc) front = runtime_library(return_hooks);
        append(back, runtime_library(return_hooks));
      } else {
        back.emplace_back("-lticktree");
      }
    }
  }

  command.insert(std::ranges::find(command, "--"), back.begin(), back.end());
  command.insert(command.begin() + first_argument, front.begin(), front.end());
  return command;
}

Words microsoft_command(Words command, bool is_clang, Words arguments,
                        const InstallationPaths& paths, Instrumentation instrumentation) {
  const auto ends_options = [](const std::string& word) {
    return word == "/link" || word == "-link" || word == "--";
  };
  const auto has_option = [&](const std::string& name) {
    return contains(arguments, "/" + name) || contains(arguments, "-" + name);
  };
  // Options start with a slash as paths may, but have no file suffix unless they name an output.
  const bool has_input = std::ranges::any_of(arguments, [](const std::string& word) {
    return !word.starts_with('-') && word.find('.') != std::string::npos;
  });
  if (!has_input) return command;

  Words flags = {"/I" + paths.include_dir.string()};
  if (!has_option("E") && !has_option("EP") && !has_option("P")) {
    if (is_clang) {
      // clang-cl accepts /Gh and /GH, and ignores them.
      if (!driver_work(arguments).chooses_hooks) {
        append(flags, {"-Xclang", portable_hook_flags({.is_clang = true}, instrumentation)[0]});
      }
    } else {
      if (!has_option("Gh")) flags.emplace_back("/Gh");
      if (!has_option("GH")) flags.emplace_back("/GH");
      if (instrumentation == Instrumentation::kEveryFunction) flags.emplace_back("/Ob0");
    }
    if (!has_option("c") && !has_option("Zs")) {
      flags.push_back((paths.lib_dir / "ticktree.lib").string());
    }
  }
  command.insert(std::ranges::find_if(command, ends_options), flags.begin(), flags.end());
  return command;
}

bool is_chosen(const std::string& source, const Words& patterns) {
  const std::string path = std::filesystem::absolute(source).lexically_normal().generic_string();
  return std::ranges::any_of(patterns, [&path](const std::string& pattern) {
    const std::filesystem::path typed(pattern);
    const std::string glob =
        (pattern.starts_with("..") ? std::filesystem::absolute(typed) : "*" / typed)
            .lexically_normal()
            .generic_string();
    return format::matches_glob({glob.data(), glob.size()}, {path.data(), path.size()});
  });
}

}  // namespace

Words with_line_hooks(Words command, const Words& patterns, const CompilerHost& host) {
  if (patterns.empty() || command.empty()) return command;
  const size_t length = compiler_length(command);
  const DriverWork work =
      driver_work(expand_response_files(std::span(command).subspan(length), host));
  if (!work.compiles || std::ranges::none_of(work.sources, [&](const std::string& source) {
        return is_chosen(source, patterns);
      }))
    return command;
  const Words compiler(command.begin(), command.begin() + static_cast<std::ptrdiff_t>(length));
  const bool is_clang = identify(compiler, work, host).is_clang;
  // clang would leave out the blocks that others imply, and link a hook of its own.
  Words flags = {is_clang ? "-fsanitize-coverage=bb,trace-pc,no-prune"
                          : "-fsanitize-coverage=trace-pc"};
  const bool has_sanitizer = std::ranges::any_of(
      command, [](const std::string& word) { return word.starts_with("-fsanitize="); });
  if (is_clang && work.link != LinkKind::kNone && !has_sanitizer)
    flags.emplace_back("-fno-sanitize-link-runtime");
  command.insert(std::ranges::find(command, "--"), flags.begin(), flags.end());
  return command;
}

Words compiler_command(Words command, const InstallationPaths& paths,
                       Instrumentation instrumentation, const CompilerHost& host) {
  if (command.empty()) return command;
  const size_t length = compiler_length(command);
  const std::string name = program_name(command[length - 1]);
  // Wrapped twice, as by CC and a compiler launcher together: the inner one does the work.
  if (name == "ticktree") return command;

  Words arguments = expand_response_files(std::span(command).subspan(length), host);
  const bool is_clang_cl = name.starts_with("clang-cl") || contains(arguments, "--driver-mode=cl");
  if (is_clang_cl || name == "cl") {
    return microsoft_command(std::move(command), is_clang_cl, std::move(arguments), paths,
                             instrumentation);
  }
  return gnu_command(std::move(command), length, arguments, paths, instrumentation, host);
}

}  // namespace ticktree::cli
