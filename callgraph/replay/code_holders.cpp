#include "callgraph/replay/code_holders.h"

#include <algorithm>

namespace ticktree::callgraph {

std::vector<std::uint32_t> find_code_holders(const trace::Journal& journal,
                                             const trace::SymbolTable& symbols) {
  struct Body {
    std::pair<std::uint32_t, std::uint64_t> start;  // A module, and an address in it.
    std::uint64_t size;
    std::uint32_t site;
  };
  std::vector<Body> bodies;
  for (std::uint32_t id = 0; id < journal.sites.size(); ++id) {
    const trace::Site& site = journal.sites[id];
    const std::uint32_t named = symbols.sites[id].function;
    if (!named || site.first != id || site.kind != format::SiteKind::kFunction) continue;
    const trace::SymbolTable::Function& function = symbols.functions[named - 1];
    bodies.push_back({{site.function.module, function.start}, function.size, id});
  }
  std::ranges::sort(bodies, {}, &Body::start);

  std::vector<std::uint32_t> holders(journal.sites.size());
  for (std::uint32_t id = 0; id < holders.size(); ++id) {
    const trace::Site& site = journal.sites[id];
    // A region, or an inlined body, has its hook in the code that holds it.
    const format::CodeAddress from =
        site.kind != format::SiteKind::kRegion && site.caller.address ? site.caller : site.hook;
    const std::pair<std::uint32_t, std::uint64_t> call(from.module, from.address - 1);
    auto body = std::ranges::upper_bound(bodies, call, {}, &Body::start);
    if (body == bodies.begin()) continue;
    --body;
    if (body->start.first == call.first && call.second - body->start.second < body->size)
      holders[id] = body->site;
  }
  return holders;
}

}  // namespace ticktree::callgraph
