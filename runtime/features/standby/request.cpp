#include "runtime/features/standby/request.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "runtime/base/settings.h"
#include "runtime/features/sampling/linux/sampler.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/text.h"
#include "runtime/sites/plan.h"
#include "trace/format/attachment.h"
#include "trace/format/recording_options.h"

namespace ticktree::runtime {
namespace {

using os::system_call;

// A name in /proc/PID/maps, which takes no file and no descriptor.
bool map_mark() {
  char name[64];
  TextBuilder(name) << format::kStandbyMark << static_cast<uint64_t>(seccomp_filters());
  const long file = system_call(SYS_memfd_create, name, MFD_CLOEXEC);
  if (file < 0) return false;
  const long address = system_call(SYS_mmap, 0, 1, PROT_NONE, MAP_PRIVATE, file, 0);
  system_call(SYS_close, file);
  return address >= 0;
}

// A signal's sender can claim to be anyone, so it goes by who made the request's folder. A process
// that has changed its user keeps secrets from the new one, as the kernel sees it.
bool is_from_owner(const char* folder) {
  struct stat status;
  if (system_call(SYS_newfstatat, AT_FDCWD, folder, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      !S_ISDIR(status.st_mode) || (status.st_mode & (S_IWGRP | S_IWOTH)))
    return false;
  return status.st_uid == 0 || (status.st_uid == system_call(SYS_geteuid) &&
                                system_call(SYS_prctl, PR_GET_DUMPABLE) == 1);
}

}  // namespace

const char* offer_standby() {
  if (!listen_for_requests()) return "it does not go with a sanitizer";
  start_sampling_thread();
  return map_mark() ? nullptr : "memfd_create was refused";
}

Text read_request(uint64_t token) {
  char folder[64];
  TextBuilder(folder) << format::kRequestFolder << token;
  if (!is_from_owner(folder)) return {};
  char path[96];
  TextBuilder(path) << folder << "/" << format::kRequestFile;
  const Text request = load_file(path);
  if (request.data && text_of(request.data) == text_of(folder)) return request;
  release_file(request);
  return {};
}

void answer_request(Text request, const char* answer) {
  char path[os::kMaxPath];
  TextBuilder(path) << value_among(request, format::kRawFolderVariable) << "/"
                    << format::kAnswerFile;
  os::append_to_file(path, text_of(answer));
}

bool is_attach_alive() {
  char path[os::kMaxPath];
  TextBuilder(path) << settings.raw_folder << "/" << format::kAttachedFile;
  // A process that has run out of descriptors cannot tell.
  const long file = os::open_file(path, O_RDONLY);
  if (file < 0) return file == -EMFILE || file == -ENFILE;
  struct flock whole = {.l_type = F_WRLCK};
  const bool is_locked =
      system_call(SYS_fcntl, file, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  system_call(SYS_close, file);
  return is_locked;
}

}  // namespace ticktree::runtime
