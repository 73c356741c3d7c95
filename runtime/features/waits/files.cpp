// Opens, reads, writes and syncs, each with its path.
//
// Descriptors are closed and reused in ways that no interposer sees, so a file is known by its
// inode, which is asked for at every use.
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/features/waits/wrapper.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/text.h"

namespace ticktree::waits {
namespace {

using format::FileUse;
using os::system_call;

constexpr Foreign kNodes[] = {wait_node("(file open)"), wait_node("(file read)"),
                              wait_node("(file write)"), wait_node("(file sync)")};

// Each entry is the high bits of an inode's hash, above its path's site.
constexpr uint64_t kSiteMask = (1U << 20) - 1;
uint64_t known_files[1024];

TICKTREE_NOINLINE uint32_t name_file(int file, mode_t type) {
  if (S_ISSOCK(type)) return runtime::ticktree_site_of_path_("(sockets)");
  char link[48];
  TextBuilder(link) << "/proc/thread-self/fd/" << static_cast<uint32_t>(file);
  char path[format::kMaxNameBytes + 2];  // One byte too many shows that it has to be cut.
  const long size = system_call(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
  if (size <= 0) return runtime::ticktree_site_of_path_("(unknown)");
  path[size] = 0;
  return runtime::ticktree_site_of_path_(S_ISFIFO(type) && *path != '/' ? "(pipes)" : path);
}

// A file that was just opened is named afresh, since a deleted one may have had its inode.
uint32_t site_of_file(int file, bool is_new) {
  struct stat status;
  if (system_call(SYS_fstat, file, &status) != 0) return format::kUnknownSite;
  // Sockets are as many as connections, and count as one file.
  const uint64_t inode = S_ISSOCK(status.st_mode) ? 0 : status.st_ino;
  const uint64_t hash = (inode * 0x9E3779B97F4A7C15 + status.st_dev) * 0xD6E8FEB86659FD93;
  uint64_t& entry = known_files[hash >> 54];
  const uint64_t known = arch::load(entry);
  if (!is_new && known && (known ^ hash) <= kSiteMask) return known & kSiteMask;
  const uint32_t site = name_file(file, status.st_mode);
  if (site != format::kUnknownSite) arch::store(entry, (hash & ~kSiteMask) | site);
  return site;
}

// Naming the file is done outside the node, so that the node's time is the kernel's.
void note_use(FileUse use, uint32_t site, long result) {
  runtime::note_wait(
      format::event::FileAccess{site, use, result < 0, static_cast<uint64_t>(result)});
}

template <typename Work>
TICKTREE_ALWAYS_INLINE auto use_file(FileUse use, int file, const Work& work) {
  const uint32_t site = site_of_file(file, false);
  const auto result = timed(kNodes[static_cast<size_t>(use)], work);
  note_use(use, site, result);
  return result;
}

int descriptor_of(int file) { return file; }
int descriptor_of(const FILE* stream) { return stream ? stream->_fileno : -1; }

template <typename Work>
TICKTREE_ALWAYS_INLINE auto open_path(const char* path, const Work& work) {
  const auto result = timed(kNodes[static_cast<size_t>(FileUse::kOpen)], work);
  const int file = descriptor_of(result);
  const uint32_t site = file >= 0         ? site_of_file(file, true)
                        : errno == EFAULT ? format::kUnknownSite
                                          : runtime::ticktree_site_of_path_(path);
  note_use(FileUse::kOpen, site, file < 0 ? -1 : 0);
  return result;
}

bool takes_mode(int flags) { return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; }

// stdio reaches the kernel from inside libc, but through tables that libc exports.

using StreamRead = ssize_t (*)(FILE*, void*, ssize_t);
using StreamWrite = ssize_t (*)(FILE*, const void*, ssize_t);
StreamRead next_stream_read;
StreamWrite next_stream_write;

ssize_t stream_read(FILE* stream, void* data, ssize_t size) {
  return use_file(FileUse::kRead, descriptor_of(stream),
                  [=] { return next_stream_read(stream, data, size); });
}

ssize_t stream_write(FILE* stream, const void* data, ssize_t size) {
  return use_file(FileUse::kWrite, descriptor_of(stream),
                  [=] { return next_stream_write(stream, data, size); });
}

// Before the program has threads. The page is left writable, as some versions of glibc have it.
void replace_entry(void** table, void* from, void* to) {
  constexpr size_t kEntries = 21;
  for (void** entry = table; table && from && entry != table + kEntries; ++entry) {
    if (*entry != from) continue;
    const uintptr_t page = reinterpret_cast<uintptr_t>(entry) & ~(arch::kPageBytes - 1);
    if (system_call(SYS_mprotect, page, arch::kPageBytes, PROT_READ | PROT_WRITE) == 0) *entry = to;
  }
}

__attribute__((constructor)) void follow_streams() {
  void* const reader = dlsym(RTLD_NEXT, "_IO_file_read");
  void* const writer = dlsym(RTLD_NEXT, "_IO_file_write");
  next_stream_read = reinterpret_cast<StreamRead>(reader);
  next_stream_write = reinterpret_cast<StreamWrite>(writer);
  static const char* const tables[] = {"_IO_file_jumps", "_IO_wfile_jumps"};
  for (const char* name : tables) {
    auto** const table = static_cast<void**>(dlsym(RTLD_NEXT, name));
    replace_entry(table, reader, reinterpret_cast<void*>(stream_read));
    replace_entry(table, writer, reinterpret_cast<void*>(stream_write));
  }
}

}  // namespace

#define TICKTREE_USE(use, Result, name, parameters, arguments)                          \
  TICKTREE_EXPORT Result name parameters {                                              \
    return use_file(FileUse::use, file, [=] { return TICKTREE_NEXT(name) arguments; }); \
  }
#define TICKTREE_OPEN(Result, name, parameters, arguments)                 \
  TICKTREE_EXPORT Result name parameters {                                 \
    return open_path(path, [=] { return TICKTREE_NEXT(name) arguments; }); \
  }
#define TICKTREE_OPEN_WITH_MODE(name, parameters, arguments)               \
  TICKTREE_EXPORT int name parameters {                                    \
    va_list rest;                                                          \
    va_start(rest, flags);                                                 \
    const mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;      \
    va_end(rest);                                                          \
    return open_path(path, [=] { return TICKTREE_NEXT(name) arguments; }); \
  }

// clang-format off
TICKTREE_OPEN_WITH_MODE(open, (const char* path, int flags, ...), (path, flags, mode))
TICKTREE_OPEN_WITH_MODE(open64, (const char* path, int flags, ...), (path, flags, mode))
TICKTREE_OPEN_WITH_MODE(openat, (int at, const char* path, int flags, ...), (at, path, flags, mode))
TICKTREE_OPEN_WITH_MODE(openat64, (int at, const char* path, int flags, ...),
                        (at, path, flags, mode))
TICKTREE_OPEN(int, creat, (const char* path, mode_t mode), (path, mode))
TICKTREE_OPEN(int, creat64, (const char* path, mode_t mode), (path, mode))
TICKTREE_OPEN(FILE*, fopen, (const char* path, const char* mode), (path, mode))
TICKTREE_OPEN(FILE*, fopen64, (const char* path, const char* mode), (path, mode))

TICKTREE_USE(kRead, ssize_t, read, (int file, void* data, size_t size), (file, data, size))
TICKTREE_USE(kRead, ssize_t, pread, (int file, void* data, size_t size, off_t at),
             (file, data, size, at))
TICKTREE_USE(kRead, ssize_t, pread64, (int file, void* data, size_t size, off_t at),
             (file, data, size, at))
TICKTREE_USE(kRead, ssize_t, readv, (int file, const iovec* parts, int count), (file, parts, count))
TICKTREE_USE(kRead, ssize_t, preadv, (int file, const iovec* parts, int count, off_t at),
             (file, parts, count, at))
TICKTREE_USE(kRead, ssize_t, preadv64, (int file, const iovec* parts, int count, off_t at),
             (file, parts, count, at))
TICKTREE_USE(kWrite, ssize_t, write, (int file, const void* data, size_t size), (file, data, size))
TICKTREE_USE(kWrite, ssize_t, pwrite, (int file, const void* data, size_t size, off_t at),
             (file, data, size, at))
TICKTREE_USE(kWrite, ssize_t, pwrite64, (int file, const void* data, size_t size, off_t at),
             (file, data, size, at))
TICKTREE_USE(kWrite, ssize_t, writev, (int file, const iovec* parts, int count),
             (file, parts, count))
TICKTREE_USE(kWrite, ssize_t, pwritev, (int file, const iovec* parts, int count, off_t at),
             (file, parts, count, at))
TICKTREE_USE(kWrite, ssize_t, pwritev64, (int file, const iovec* parts, int count, off_t at),
             (file, parts, count, at))
TICKTREE_USE(kSync, int, fsync, (int file), (file))
TICKTREE_USE(kSync, int, fdatasync, (int file), (file))

// What _FORTIFY_SOURCE calls instead.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
TICKTREE_OPEN(int, __open_2, (const char* path, int flags), (path, flags))
TICKTREE_OPEN(int, __open64_2, (const char* path, int flags), (path, flags))
TICKTREE_OPEN(int, __openat_2, (int at, const char* path, int flags), (at, path, flags))
TICKTREE_OPEN(int, __openat64_2, (int at, const char* path, int flags), (at, path, flags))
TICKTREE_USE(kRead, ssize_t, __read_chk, (int file, void* data, size_t size, size_t room),
             (file, data, size, room))
TICKTREE_USE(kRead, ssize_t, __pread_chk,
             (int file, void* data, size_t size, off_t at, size_t room),
             (file, data, size, at, room))
TICKTREE_USE(kRead, ssize_t, __pread64_chk,
             (int file, void* data, size_t size, off_t at, size_t room),
             (file, data, size, at, room))
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
// clang-format on

}  // namespace ticktree::waits
