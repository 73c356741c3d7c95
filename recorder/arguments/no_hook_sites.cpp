// hook_sites.h for a build without Zydis.
#include "recorder/arguments/hook_sites.h"

namespace ticktree::recorder {

bool can_read_machine_code() { return false; }

std::vector<EntrySite> find_entry_sites(std::string_view /*code*/, std::uint64_t /*start*/) {
  return {};
}

std::vector<ExitSite> find_exit_sites(std::string_view /*code*/, std::uint64_t /*start*/) {
  return {};
}

}  // namespace ticktree::recorder
