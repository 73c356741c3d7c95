// Windows has no signal by which a process could be reached, so none is ever found.
#include "platform/running.h"

namespace ticktree::platform {

std::optional<RunningProcess> inspect_process(std::uint32_t /*pid*/) { return std::nullopt; }
std::vector<std::uint32_t> family_of(std::uint32_t pid) { return {pid}; }
bool send_request(const RunningProcess& /*process*/, std::uint64_t /*token*/) { return false; }
bool is_own_user(const RunningProcess& /*process*/) { return false; }
bool give_to_user(const std::filesystem::path& /*folder*/, const RunningProcess& /*process*/) {
  return false;
}
std::shared_ptr<void> mark_in_use(const std::filesystem::path& /*file*/) { return nullptr; }

}  // namespace ticktree::platform
