#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/os/linux/mapping.h"
#include "runtime/os/linux/memory.h"
#include "runtime/os/os.h"
#include "runtime/os/text.h"

namespace ticktree::os {
namespace {

constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack.

rlim_t soft_limit(int resource) {
  rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  system_call(SYS_prlimit64, 0, resource, nullptr, &limit);
  return limit.rlim_cur;
}

// Out of the way, so that the host's own descriptors keep the numbers that they would have had.
// Not too far: the kernel grows its table to the highest one.
long move_high(long file) {
  const rlim_t limit = soft_limit(RLIMIT_NOFILE);
  const rlim_t ceiling = limit < 1024 ? limit : 1024;
  const long moved = system_call(SYS_fcntl, file, F_DUPFD_CLOEXEC, ceiling - ceiling / 16 - 1);
  if (moved < 0) return file;
  system_call(SYS_close, file);
  return moved;
}

// Going past the limit would raise SIGXFSZ.
bool may_reach(uint64_t size) { return size <= soft_limit(RLIMIT_FSIZE); }

}  // namespace

bool File::adopt(intptr_t handle, const char* path) {
  struct stat status;
  if (system_call(SYS_fstat, handle, &status) != 0 || !S_ISREG(status.st_mode)) {
    system_call(SYS_close, handle);
    return false;
  }
  handle_ = move_high(handle);
  device_ = status.st_dev;
  serial_ = status.st_ino;
  TextBuilder(path_) << path;
  return true;
}

File::Created File::create(const char* path) {
  const long file = open_file(path, O_RDWR | O_CREAT | O_EXCL);
  if (file == -EEXIST) return Created::kExists;
  if (file == -ENOENT) return Created::kNoFolder;
  if (file < 0 || !adopt(file, path)) return Created::kFailed;
  // Our mappings keep this lock alive even if the host closes the descriptor.
  const struct flock whole = {.l_type = F_RDLCK};
  system_call(SYS_fcntl, handle_, F_OFD_SETLK, &whole);
  return Created::kYes;
}

bool File::open(const char* path, bool writable) {
  const long file = open_file(path, writable ? O_RDWR : O_RDONLY);
  return file >= 0 && adopt(file, path);
}

void File::close() {
  if (is_open() && is_ours(handle_)) system_call(SYS_close, handle_);
  path_[0] = 0;
}

bool File::is_ours(intptr_t handle) const {
  struct stat status;
  return system_call(SYS_fstat, handle, &status) == 0 && status.st_dev == device_ &&
         status.st_ino == serial_;
}

intptr_t File::handle() {
  if (!is_open()) return -1;
  const intptr_t known = arch::load(handle_);
  if (is_ours(known)) return known;
  long file = open_file(path_, O_RDWR);
  if (file < 0) return -1;
  if (!is_ours(file)) {
    system_call(SYS_close, file);
    return -1;
  }
  file = move_high(file);
  arch::store(handle_, file);
  return file;
}

bool File::write(uint64_t offset, const void* data, size_t size) {
  const intptr_t file = handle();
  if (file < 0 || !may_reach(offset + size)) return false;
  for (size_t done = 0; done < size;) {
    const long written = system_call(SYS_pwrite64, file, static_cast<const char*>(data) + done,
                                     size - done, offset + done);
    if (written <= 0) return false;
    done += static_cast<size_t>(written);
  }
  return true;
}

size_t File::read(uint64_t offset, void* data, size_t size) {
  const long got = system_call(SYS_pread64, handle(), data, size, offset);
  return got > 0 ? static_cast<size_t>(got) : 0;
}

bool File::reserve(uint64_t offset, uint64_t size) {
  if (!may_reach(offset + size)) return false;
  const long result = system_call(SYS_fallocate, handle(), 0, offset, size);
  if (result != -EOPNOTSUPP) return result == 0;
  void* const zeros = Memory::allocate(size);
  if (!zeros) return false;
  const bool written = write(offset, zeros, size);
  Memory::release(zeros, size);
  return written;
}

void File::expect_writes(uint64_t offset, uint64_t size) {
  if (may_reach(offset + size))
    system_call(SYS_fallocate, handle(), FALLOC_FL_KEEP_SIZE, offset, size);
}

void* File::map(uint64_t offset, size_t size) {
  void* const block = map_unlocked(next_address(Neighbourhood::kTraceFile, size), size, MAP_SHARED,
                                   handle(), offset);
  if (!block) return nullptr;
  // Takes the page faults now, and not within calls being timed. EFAULT stands for a SIGBUS.
  if (system_call(SYS_madvise, block, size, kPopulateWrite) == -EFAULT) {
    system_call(SYS_munmap, block, size);
    return nullptr;
  }
  return block;
}

uint64_t File::size() {
  struct stat status;
  return system_call(SYS_fstat, handle(), &status) == 0 ? static_cast<uint64_t>(status.st_size) : 0;
}

void File::cut(uint64_t size) {
  if (size < this->size()) system_call(SYS_ftruncate, handle(), size);
}

bool File::is_in_use() {
  struct flock whole = {.l_type = F_WRLCK};
  return system_call(SYS_fcntl, handle(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

void File::end_use() {
  const struct flock whole = {.l_type = F_UNLCK};
  system_call(SYS_fcntl, handle(), F_OFD_SETLK, &whole);
}

void* move_mapping(void* block, void* onto, size_t size) {
  return system_call(SYS_mremap, block, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, onto) < 0 ? block
                                                                                             : onto;
}

void unmap(void* block, size_t size) { system_call(SYS_munmap, block, size); }

void make_private(void* block, size_t size) {
  system_call(SYS_mmap, block, size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

bool rename_file(const char* from, const char* to) {
  return system_call(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to) == 0;
}

void remove_file(const char* path) { system_call(SYS_unlinkat, AT_FDCWD, path, 0); }

}  // namespace ticktree::os
