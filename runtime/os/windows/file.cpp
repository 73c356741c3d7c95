#include "runtime/os/text.h"
#include "runtime/os/windows/text.h"
#include "trace/format/sizes.h"

namespace ticktree::os {
namespace {

OVERLAPPED at(uint64_t offset) {
  OVERLAPPED place = {};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

HANDLE native(intptr_t handle) { return reinterpret_cast<HANDLE>(handle); }

intptr_t open_shared(const char* path, bool writable, DWORD disposition) {
  return reinterpret_cast<intptr_t>(
      CreateFileW(WidePath(path), GENERIC_READ | (writable ? GENERIC_WRITE : 0),
                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, disposition,
                  FILE_ATTRIBUTE_NORMAL, nullptr));
}

bool lock(intptr_t handle, DWORD flags) {
  OVERLAPPED place = at(format::kInUseLockOffset);
  return LockFileEx(native(handle), flags, 0, 1, 0, &place);
}

}  // namespace

bool File::adopt(intptr_t handle, const char* path) {
  if (handle == -1) return false;
  if (GetFileType(native(handle)) != FILE_TYPE_DISK) {
    CloseHandle(native(handle));
    return false;
  }
  handle_ = handle;
  TextBuilder(path_) << path;
  return true;
}

File::Created File::create(const char* path) {
  const intptr_t file = open_shared(path, true, CREATE_NEW);
  if (file == -1 && GetLastError() == ERROR_FILE_EXISTS) return Created::kExists;
  if (file == -1 && GetLastError() == ERROR_PATH_NOT_FOUND) return Created::kNoFolder;
  if (!adopt(file, path)) return Created::kFailed;
  lock(handle_, 0);
  return Created::kYes;
}

bool File::open(const char* path, bool writable) {
  return adopt(open_shared(path, writable, OPEN_EXISTING), path);
}

void File::close() {
  if (is_open()) CloseHandle(native(handle_));
  path_[0] = 0;
}

// Windows programs do not close handles that they never opened.
intptr_t File::handle() { return is_open() ? handle_ : 0; }

bool File::write(uint64_t offset, const void* data, size_t size) {
  OVERLAPPED place = at(offset);
  DWORD written = 0;
  return WriteFile(native(handle()), data, static_cast<DWORD>(size), &written, &place) &&
         written == size;
}

size_t File::read(uint64_t offset, void* data, size_t size) {
  OVERLAPPED place = at(offset);
  DWORD got = 0;
  return ReadFile(native(handle()), data, static_cast<DWORD>(size), &got, &place) ? got : 0;
}

// Setting the size could cut off what another thread has written further on.
bool File::reserve(uint64_t offset, uint64_t size) { return write(offset + size - 1, "", 1); }

// Windows' own hint would shorten a file that has grown past it.
void File::expect_writes(uint64_t /*offset*/, uint64_t /*size*/) {}

void* File::map(uint64_t offset, size_t size) {
  const HANDLE section =
      CreateFileMappingW(native(handle()), nullptr, PAGE_READWRITE, 0, 0, nullptr);
  if (!section) return nullptr;
  auto* const block = static_cast<char*>(MapViewOfFile(
      section, FILE_MAP_WRITE, static_cast<DWORD>(offset >> 32), static_cast<DWORD>(offset), size));
  CloseHandle(section);
  // Takes the page faults now, and not within calls being timed.
  for (size_t i = 0; block && i < size; i += arch::kPageBytes) arch::fetch_add(block[i], 0);
  return block;
}

uint64_t File::size() {
  LARGE_INTEGER size;
  return GetFileSizeEx(native(handle()), &size) ? static_cast<uint64_t>(size.QuadPart) : 0;
}

void File::cut(uint64_t size) {
  FILE_END_OF_FILE_INFO end;
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  if (size < this->size())
    SetFileInformationByHandle(native(handle()), FileEndOfFileInfo, &end, sizeof end);
}

bool File::is_in_use() {
  return !lock(handle(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY);
}

void File::end_use() {}  // No other process has its handle, so closing is enough.

void* move_mapping(void* block, void* /*onto*/, size_t /*size*/) { return block; }  // Views cannot.

void unmap(void* block, size_t /*size*/) { UnmapViewOfFile(block); }

void make_private(void* /*block*/, size_t /*size*/) {}  // Only a forked child asks.

bool rename_file(const char* from, const char* to) {
  return MoveFileExW(WidePath(from), WidePath(to), MOVEFILE_REPLACE_EXISTING);
}

void remove_file(const char* path) { DeleteFileW(WidePath(path)); }

}  // namespace ticktree::os
