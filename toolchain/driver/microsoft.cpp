#include "toolchain/driver/microsoft.h"

namespace ticktree::toolchain {

Words microsoft_arguments(const Invocation& invocation, bool is_clang,
                          const InstallationPaths& paths, Instrumentation instrumentation) {
  const Words& arguments = invocation.arguments;
  const auto has_option = [&](const std::string& option) {
    return contains_any(arguments, {option, "-" + option.substr(1)});
  };
  // Options start with a slash as paths may, but have no file suffix unless they name an output.
  const bool has_input = std::ranges::any_of(arguments, [](const std::string& word) {
    return !word.starts_with('-') && word.find('.') != std::string::npos;
  });
  Words result = invocation.typed;
  if (!has_input) return result;

  const bool is_every = instrumentation == Instrumentation::kEveryFunction;
  const bool compiles = !has_option("/E") && !has_option("/EP") && !has_option("/P");
  Words added = {"/I" + paths.include_dir.string()};
  if (compiles && !is_clang) {
    for (const std::string& flag : kMicrosoftFlags) {
      if (!has_option(flag)) added.push_back(flag);
    }
    if (is_every) append(added, kMicrosoftEveryFunctionFlags);
  } else if (compiles && !contains_any(arguments, kOwnHookFlags)) {
    // clang-cl accepts /Gh and /GH, and ignores them.
    append(added, {"-Xclang", (is_every ? kEveryFunctionFlags : kClangFlags)[0]});
  }
  const Words ends_of_options = {"/link", "-link", "--"};
  result.insert(std::ranges::find_first_of(result, ends_of_options), added.begin(), added.end());

  if (compiles && !has_option("/c") && !has_option("/Zs")) {
    // After /link, or /TP and /TC would have cl compile it. After clang-cl's "--" no option can
    // follow, but that compiler knows a library whatever the language.
    if (!contains_any(result, ends_of_options)) result.emplace_back("/link");
    result.push_back((paths.lib_dir / "ticktree.lib").string());
  }
  return result;
}

}  // namespace ticktree::toolchain
