#include "symbolizer/objects/os.h"

#include <filesystem>
#include <system_error>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#endif

namespace ticktree::symbolizer {
namespace {

std::filesystem::path native_path(const std::string& path) {
  return {std::u8string(path.begin(), path.end())};
}

}  // namespace

std::string real_path(const std::string& path) {
  try {
    const std::u8string real = std::filesystem::canonical(native_path(path)).generic_u8string();
    return {real.begin(), real.end()};
  } catch (const std::system_error&) {
    return path;
  }
}

#ifdef _WIN32

MappedFile map_file(const std::string& path) {
  MappedFile file;
  const auto last_error = [] {
    return std::system_category().message(static_cast<int>(GetLastError()));
  };
  std::wstring wide(path.size() + 1, L'\0');
  MultiByteToWideChar(CP_UTF8, 0, path.c_str(), -1, wide.data(), static_cast<int>(wide.size()));
  HANDLE handle = CreateFileW(wide.c_str(), GENERIC_READ,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (handle == INVALID_HANDLE_VALUE) {
    file.error = last_error();
    file.exists = GetFileAttributesW(wide.c_str()) != INVALID_FILE_ATTRIBUTES;
    return file;
  }
  file.exists = true;
  BY_HANDLE_FILE_INFORMATION info{};
  GetFileInformationByHandle(handle, &info);
  const auto join = [](DWORD high, DWORD low) { return std::int64_t{high} << 32 | low; };
  constexpr std::int64_t kTicksFrom1601To1970 = 116'444'736'000'000'000;
  const FILETIME written = info.ftLastWriteTime;
  file.modified_ns =
      (join(written.dwHighDateTime, written.dwLowDateTime) - kTicksFrom1601To1970) * 100;
  if (const auto size = static_cast<std::size_t>(join(info.nFileSizeHigh, info.nFileSizeLow))) {
    HANDLE mapping = CreateFileMappingW(handle, nullptr, PAGE_READONLY, 0, 0, nullptr);
    void* data = mapping != nullptr ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0) : nullptr;
    if (data == nullptr) {
      file.error = last_error();
    } else {
      file.bytes = {static_cast<const char*>(data), size};
      file.owner = std::shared_ptr<void>(data, [](void* view) { UnmapViewOfFile(view); });
    }
    if (mapping != nullptr) CloseHandle(mapping);
  }
  CloseHandle(handle);
  return file;
}

#else

MappedFile map_file(const std::string& path) {
  MappedFile file;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status {};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) {
    file.exists = errno != ENOENT && errno != ENOTDIR;
    file.error = std::generic_category().message(errno);
    if (descriptor >= 0) close(descriptor);
    return file;
  }
  file.exists = true;
  file.modified_ns = status.st_mtim.tv_sec * std::int64_t{1'000'000'000} + status.st_mtim.tv_nsec;
  file.changes_identity = (status.st_mode & (S_ISUID | S_ISGID)) != 0;
  if (!S_ISREG(status.st_mode)) {
    file.error = "not a regular file";
  } else if (const auto size = static_cast<std::size_t>(status.st_size)) {
    void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) {
      file.error = std::generic_category().message(errno);
    } else {
      file.bytes = {static_cast<const char*>(data), size};
      file.owner = std::shared_ptr<void>(data, [size](void* view) { munmap(view, size); });
    }
  }
  close(descriptor);
  return file;
}

#endif

}  // namespace ticktree::symbolizer
