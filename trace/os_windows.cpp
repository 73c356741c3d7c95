#include <windows.h>

#include "trace/format/sizes.h"
#include "trace/os.h"

namespace ticktree::trace {

bool is_in_use(const std::filesystem::path& path) {
  const HANDLE file = CreateFileW(path.c_str(), GENERIC_READ,
                                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                  OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return false;
  OVERLAPPED place = {};
  place.OffsetHigh = static_cast<DWORD>(format::kInUseLockOffset >> 32);
  const bool is_free =
      LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place);
  if (is_free) UnlockFileEx(file, 0, 1, 0, &place);
  CloseHandle(file);
  return !is_free;
}

// Files here take their access from their folder.
void create_as_private_as(const std::filesystem::path& /*path*/,
                          const std::filesystem::path& /*model*/) {}

std::uint32_t own_process_id() { return GetCurrentProcessId(); }

}  // namespace ticktree::trace
