#include "callgraph/heap/paths.h"

#include <algorithm>
#include <array>

#include "callgraph/rules/pattern.h"

namespace ticktree::callgraph {
namespace {

using format::SiteKind;

constexpr std::size_t kLongestChain = 1024;

// Functions of glibc and the C++ libraries that keep buffers and caches which no program can free.
// Without their debug files, only the exported ones have names.
constexpr std::array<std::string_view, 32> kKeepers = {"*_IO_file_doallocate",
                                                       "*_IO_wfile_doallocate",
                                                       "*setlocale",
                                                       "*tzset*",
                                                       "*__tz_convert",
                                                       "*localtime*",
                                                       "*gmtime*",
                                                       "*mktime*",
                                                       "*strftime*",
                                                       "*ctime*",
                                                       "*getpw*",
                                                       "*getgr*",
                                                       "*gethostby*",
                                                       "*__nss_*",
                                                       "*__res_*",
                                                       "*__resolv_*",
                                                       "*dlopen*",
                                                       "*dlerror*",
                                                       "*_dl_*",
                                                       "*atexit*",
                                                       "*on_exit",
                                                       "*register_atfork",
                                                       "*pthread_create*",
                                                       "*pthread_setspecific*",
                                                       "*setenv",
                                                       "*putenv",
                                                       "*gettext",
                                                       "*textdomain*",
                                                       "*strerror*",
                                                       "*gconv*",
                                                       "std::ios_base::*",
                                                       "std::locale::*"};

bool is_runtime_library(const Function& function) {
  return std::ranges::any_of(std::array{"libc.so", "libc-", "libpthread", "libstdc++", "libc++"},
                             [&](const char* name) { return function.module.starts_with(name); });
}

}  // namespace

PathNamer::PathNamer(const LoadedProcess& process, const ShadowStacks& stacks, HeapProfile& heap)
    : process_(process),
      stacks_(stacks),
      heap_(heap),
      functions_(process.site_count()),
      callers_(stacks.entries.size()) {
  callers_[0] = 0;
}

FunctionId PathNamer::function_of(std::uint32_t site) {
  if (!functions_[site])
    functions_[site] =
        heap_.functions.intern((*process_.recording.functions)[process_.function_of(site)]);
  return functions_[site];
}

PathId PathNamer::add(PathId caller, const Frame& frame) {
  return heap_.path(caller, frame.function, process_.symbols.files[frame.file], frame.line);
}

// A frame's line is the one from which the next was called.
PathId PathNamer::callers_of(std::uint32_t stack) {
  std::vector<std::uint32_t> unnamed;
  for (std::uint32_t at = stack; !callers_[at]; at = stacks_.entries[at].parent)
    unnamed.push_back(at);
  for (auto at = unnamed.rbegin(); at != unnamed.rend(); ++at) {
    const auto [parent, site] = stacks_.entries[*at];
    const trace::SymbolTable::Site& call = process_.symbols.sites[site];
    callers_[*at] = parent ? add(callers_[parent].value_or(0),
                                 {function_of(stacks_.entries[parent].site), call.file, call.line})
                           : 0;
  }
  return callers_[stack].value_or(0);
}

void PathNamer::append_frames(std::uint32_t site, std::vector<Frame>& frames) {
  const trace::SymbolTable& symbols = process_.symbols;
  const std::uint32_t first = process_.key_of(site);
  std::vector<Frame>& known = frames_[first];
  if (known.empty()) {
    known.push_back({function_of(first), symbols.sites[first].file, symbols.sites[first].line});
    const Function& outer = heap_.functions[known[0].function];
    const auto [begin, end] = symbols.inlined.equal_range(first);
    for (auto entry = begin; entry != end; ++entry) {
      const trace::SymbolTable::Inlined& body = entry->second;
      const FunctionId function = heap_.functions.intern({.name = body.name,
                                                          .module = outer.module,
                                                          .module_path = outer.module_path,
                                                          .file = symbols.files[body.file],
                                                          .line = body.line});
      known.push_back({function, body.file, body.line});
    }
  }
  frames.insert(frames.end(), known.begin(), known.end());
}

PathId PathNamer::path_of(Place place) {
  if (const auto known = paths_.find(place); known != paths_.end()) return known->second;
  const std::vector<trace::Site>& sites = process_.journal.sites;
  std::vector<std::uint32_t> chain;
  for (std::uint64_t site = place.chain;
       site >= format::kFirstSite && site < sites.size() && chain.size() < kLongestChain;
       site = sites[site].kind == SiteKind::kFrame ? sites[site].caller.address : 0)
    chain.push_back(static_cast<std::uint32_t>(site));

  std::vector<Frame> frames;
  std::size_t outermost_size = 0;
  for (auto site = chain.rbegin(); site != chain.rend(); ++site) {
    append_frames(*site, frames);
    if (!outermost_size) outermost_size = frames.size();
  }

  PathId path = callers_of(place.stack);
  std::size_t next = 0;
  if (place.stack) {
    // The chain starts in the top recorded function, which may be one of its inlined bodies.
    std::uint32_t recorded = place.stack;
    while (stacks_.entries[recorded].parent &&
           sites[stacks_.entries[recorded].site].kind == SiteKind::kRegion)
      recorded = stacks_.entries[recorded].parent;
    const std::string& name = heap_.functions[function_of(stacks_.entries[recorded].site)].name;
    Frame top = {function_of(stacks_.entries[place.stack].site), 0, 0};
    for (std::size_t i = 0; i < outermost_size; ++i) {
      if (heap_.functions[frames[i].function].name != name) continue;
      top = {top.function, frames[i].file, frames[i].line};
      next = i + 1;
    }
    path = add(path, top);
  }
  for (; next < frames.size(); ++next) path = add(path, frames[next]);
  return paths_[place] = path;
}

bool is_users(const Function& function) {
  return (function.kind == Kind::kFunction || function.kind == Kind::kRegion) &&
         !function.is_system && function.name != "_start";
}

bool is_loaders(const Function& function) { return function.module.starts_with("ld-"); }

PathId users_frame(const HeapProfile& heap, PathId path) {
  while (path && !is_users(heap.functions[heap.paths[path].function]))
    path = heap.paths[path].caller;
  return path;
}

bool is_runtimes_own(const HeapProfile& heap, PathId path) {
  for (const PathId users = users_frame(heap, path); path != users;
       path = heap.paths[path].caller) {
    const Function& function = heap.functions[heap.paths[path].function];
    if (is_loaders(function)) return true;
    if (!is_runtime_library(function)) return false;
    if (std::ranges::any_of(
            kKeepers, [&](std::string_view keeper) { return matches_glob(keeper, function.name); }))
      return true;
  }
  return false;
}

}  // namespace ticktree::callgraph
