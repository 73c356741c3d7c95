#include "toolchain/driver/command.h"

#include <cctype>

#include "toolchain/driver/arguments.h"
#include "toolchain/driver/gnu.h"
#include "toolchain/driver/microsoft.h"
#include "trace/format/glob.h"

namespace ticktree::toolchain {
namespace {

// "C:\VC\CL.EXE" is "cl".
std::string program_name(const std::string& path) {
  std::string name = path.substr(path.find_last_of("/\\") + 1);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  return name;
}

Invocation split(const Words& command, const CompilerHost& host) {
  const Words launchers = {"ccache",     "sccache", "distcc", "icecc",
                           "buildcache", "env",     "nice",   "time"};
  const auto leads_on = [&launchers](const std::string& word) {
    return contains(launchers, program_name(word)) || word.find('=') < word.find('/');
  };
  auto first_argument = command.begin() + 1;
  while (first_argument != command.end() && leads_on(first_argument[-1]) &&
         !first_argument->starts_with('-'))
    ++first_argument;
  const Words typed(first_argument, command.end());
  return {Words(command.begin(), first_argument), typed, expand_response_files(typed, host)};
}

Words with_arguments(Invocation invocation, const Words& arguments) {
  append(invocation.compiler, arguments);
  return std::move(invocation.compiler);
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

Words with_line_hooks(const Words& command, const Words& patterns, const CompilerHost& host) {
  if (patterns.empty() || command.empty()) return command;
  const Invocation invocation = split(command, host);
  const DriverWork work = driver_work(invocation.arguments);
  if (!work.compiles || std::ranges::none_of(work.sources, [&](const std::string& source) {
        return is_chosen(source, patterns);
      }))
    return command;
  return with_arguments(invocation, gnu_arguments_with_line_hooks(invocation, host));
}

Words with_standby(const Words& command, const CompilerHost& host) {
  if (command.empty()) return command;
  const Invocation invocation = split(command, host);
  return with_arguments(invocation, gnu_arguments_with_standby(invocation, host));
}

Words compiler_command(const Words& command, const InstallationPaths& paths,
                       Instrumentation instrumentation, const CompilerHost& host) {
  if (command.empty()) return command;
  const Invocation invocation = split(command, host);
  const std::string name = program_name(invocation.compiler.back());
  // Wrapped twice, as by CC and a compiler launcher together: the inner one does the work.
  if (name == "ticktree") return command;
  const bool is_clang_cl =
      name.starts_with("clang-cl") || contains(invocation.arguments, "--driver-mode=cl");
  return with_arguments(invocation,
                        is_clang_cl || name == "cl"
                            ? microsoft_arguments(invocation, is_clang_cl, paths, instrumentation)
                            : gnu_arguments(invocation, paths, instrumentation, host));
}

}  // namespace ticktree::toolchain
