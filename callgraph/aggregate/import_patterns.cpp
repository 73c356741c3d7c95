#include "callgraph/aggregate/import_patterns.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "callgraph/rules/config_text.h"
#include "trace/format/choice.h"

namespace ticktree::callgraph {
namespace {

using format::SiteKind;

format::Text text_of(const std::string& text) { return {text.data(), text.size()}; }

std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ';');) {
    if (!item.empty()) items.push_back(item);
  }
  return items;
}

// Windows takes a name in any letter case.
bool names_library(format::Text pattern, const std::string& path) {
  if (path.find('\\') == std::string::npos) return format::matches_library(pattern, text_of(path));
  return format::matches_library(text_of(lower_case(std::string(pattern.data, pattern.size))),
                                 text_of(lower_case(path)));
}

// An instrumented function is left to its own hooks, and counts too.
bool chose_a_call(const LoadedProcess& process, bool is_library, format::Text pattern) {
  for (std::uint32_t id = format::kFirstRealSite; id < process.site_count(); ++id) {
    const trace::Site& site = process.journal.sites[id];
    if (site.kind != SiteKind::kImport && site.kind != SiteKind::kFunction) continue;
    if (!site.is_defined || site.first != id) continue;
    const Function& function = (*process.recording.functions)[process.function_of(id)];
    if (is_library ? names_library(pattern, function.module_path)
                   : format::matches_glob(pattern, text_of(site.name)) ||
                         format::matches_declaration(pattern, text_of(function.signature)))
      return true;
  }
  // These have a diagnostic of their own.
  return !is_library && std::ranges::any_of(items_of(process.journal.property("left_alone")),
                                            [pattern](const std::string& name) {
                                              return format::matches_glob(pattern, text_of(name));
                                            });
}

}  // namespace

void ImportPatterns::add(const LoadedProcess& process) {
  for (const std::string option : {"imports", "exports"}) {
    for (const std::string& pattern : items_of(process.journal.property(option))) {
      bool& has_matched = has_matched_[fmt::format("`--{} {}`", option, pattern)];
      has_matched = has_matched || chose_a_call(process, option == "exports", text_of(pattern));
    }
  }
}

void ImportPatterns::note_unmatched(trace::Diagnostics& diagnostics) const {
  for (const auto& [choice, has_matched] : has_matched_) {
    if (!has_matched) diagnostics.add(trace::Diagnostic::kUnmatchedChoices, 1, choice);
  }
}

}  // namespace ticktree::callgraph
