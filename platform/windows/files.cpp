#include "platform/files.h"

#include "platform/windows/win32.h"
// These need windows.h first.
#include <psapi.h>
#include <tlhelp32.h>

#include <array>
#include <map>
#include <set>

namespace ticktree::platform {
namespace {

namespace fs = std::filesystem;

// From "\Device\HarddiskVolume1\a" to "C:\a".
fs::path with_drive(const std::wstring& path) {
  if (path.starts_with(L"\\??\\")) return path.substr(4);
  for (std::wstring drive = L"A:"; drive[0] <= L'Z'; ++drive[0]) {
    std::array<wchar_t, MAX_PATH> device{};
    if (QueryDosDeviceW(drive.c_str(), device.data(), MAX_PATH) &&
        path.starts_with(device.data() + std::wstring(L"\\")))
      return drive + path.substr(wcslen(device.data()));
  }
  return L"\\\\?\\GLOBALROOT" + path;
}

void add_mapped_files(DWORD pid, std::string_view magic, std::set<fs::path>& files) {
  const Handle process =
      owned(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, pid));
  std::wstring name(kLongestPath, 0);
  MEMORY_BASIC_INFORMATION region;
  for (char* at = nullptr; process && VirtualQueryEx(process.get(), at, &region, sizeof region);
       at += region.RegionSize) {
    std::string start(magic.size(), 0);
    if (region.Type == MEM_MAPPED && region.Protect == PAGE_READWRITE &&
        ReadProcessMemory(process.get(), at, start.data(), start.size(), nullptr) &&
        start == magic && GetMappedFileNameW(process.get(), at, name.data(), kLongestPath))
      files.insert(with_drive(name.c_str()));
  }
}

}  // namespace

std::shared_ptr<void> try_lock_folder(const fs::path& folder, std::error_code& error) {
  // Beside the folder, which could not be removed with an open file in it.
  const HANDLE file =
      CreateFileW((fs::path(folder) += ".lock").c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                  FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  const DWORD code = file == INVALID_HANDLE_VALUE ? GetLastError() : 0;
  error.assign(code == ERROR_SHARING_VIOLATION ? 0 : static_cast<int>(code),
               std::system_category());
  return owned(file);
}

std::vector<fs::path> expand_wildcards(const std::vector<std::string>& patterns) {
  std::vector<fs::path> files;
  for (const std::string& pattern : patterns) {
    const fs::path given = wide(pattern);
    std::set<fs::path> matches;
    WIN32_FIND_DATAW found;
    const HANDLE search = pattern.find_first_of("*?") == std::string::npos
                              ? INVALID_HANDLE_VALUE
                              : FindFirstFileW(given.c_str(), &found);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &found)) {
      if (found.cFileName[0] != L'.') matches.insert(given.parent_path() / found.cFileName);
    }
    if (search != INVALID_HANDLE_VALUE) FindClose(search);
    if (matches.empty()) matches.insert(given);
    files.insert(files.end(), matches.begin(), matches.end());
  }
  return files;
}

std::vector<fs::path> files_mapped_by(std::uint32_t pid, std::string_view magic) {
  std::multimap<DWORD, DWORD> children;
  const Handle all = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry = {};
  entry.dwSize = sizeof entry;
  for (BOOL more = Process32FirstW(all.get(), &entry); more;
       more = Process32NextW(all.get(), &entry))
    children.emplace(entry.th32ParentProcessID, entry.th32ProcessID);
  std::set<fs::path> files;
  for (std::vector<DWORD> pending = {pid}; !pending.empty();) {
    const DWORD next = pending.back();
    pending.pop_back();
    add_mapped_files(next, magic, files);
    for (auto [child, end] = children.equal_range(next); child != end; ++child)
      pending.push_back(child->second);
    children.erase(next);  // Reused ids can make a circle.
  }
  return {files.begin(), files.end()};
}

}  // namespace ticktree::platform
