#include "runtime/output/flight_children.h"

#include "runtime/base/settings.h"
#include "runtime/os/text.h"
#include "runtime/output/storage.h"

namespace ticktree::runtime {
namespace {

// Processes change these with no lock, since any of them may be killed at any time.
struct Child {
  enum State : uint32_t { kFree, kChanging, kRunning, kEnded };

  uint32_t state;
  uint32_t has_crashed;
  uint64_t end_order;
  uint64_t size;
  char name[232];  // Of its file, which lies in the same folder as the others.
};

struct Family {
  uint32_t has_first;
  uint64_t endings;
  Child children[1024];  // One that finds no room here is kept.
};

Family* family;
Child* own;

// Under a launcher it is a file, so that it also reaches the children that exec.
Family* find_family() {
  if (!settings.raw_folder[0]) return static_cast<Family*>(os::allocate_shared(sizeof(Family)));
  char path[os::kMaxPath];
  TextBuilder(path) << settings.raw_folder << "/children";
  os::append_to_file(path, {});
  os::File file = {};
  void* const mapped = file.open(path, true) && file.reserve(0, sizeof(Family))
                           ? file.map(0, sizeof(Family))
                           : nullptr;
  file.close();
  return static_cast<Family*>(mapped);
}

Text own_folder() {
  Text folder = text_of(storage_path());
  while (folder.size && folder.data[folder.size - 1] != '/') --folder.size;
  return folder;
}

bool take(Child& child, Child::State from) {
  return arch::load(child.state) == from &&
         arch::compare_exchange(child.state, uint32_t{from}, uint32_t{Child::kChanging});
}

// False if it is gone, or if somebody has sealed it and so means to keep it.
bool open_raw_file(const Child& child, os::File& file) {
  char path[os::kMaxPath];
  TextBuilder(path) << own_folder() << text_of(child.name, sizeof child.name);
  format::FileHeader header = {};
  return file.open(path, false) && file.read(0, &header, sizeof header) == sizeof header &&
         header.magic == format::kMagic && !header.sealed;
}

void look_at(Child& child) {
  os::File file = {};
  const Child::State state = !open_raw_file(child, file) ? Child::kFree
                             : file.is_in_use()          ? Child::kRunning
                                                         : Child::kEnded;
  if (state == Child::kEnded) {
    child.size = file.size();
    child.end_order = arch::fetch_add(family->endings, 1);
  }
  file.close();
  arch::store(child.state, state);
}

// False if the rest fit. The latest always does.
bool drop_earliest(bool has_crashed) {
  Child* earliest = nullptr;
  uint64_t size = 0;
  for (Child& child : family->children) {
    if (arch::load(child.state) != Child::kEnded || (child.has_crashed != 0) != has_crashed)
      continue;
    size += child.size;
    if (!earliest || child.end_order < earliest->end_order) earliest = &child;
  }
  if (!earliest || size <= settings.max_size || size == earliest->size) return false;
  if (!take(*earliest, Child::kEnded)) return true;
  os::File file = {};
  if (open_raw_file(*earliest, file)) os::remove_file(file.path());
  file.close();
  arch::store(earliest->state, Child::kFree);
  flag(Diagnostic::kDroppedChildren);
  return true;
}

void enlist() {
  const Text name = text_of(storage_path() + own_folder().size);
  for (Child& child : family->children) {
    if (name.size >= sizeof child.name || !take(child, Child::kFree)) continue;
    TextBuilder(child.name) << name;
    child.has_crashed = false;
    arch::store(child.state, Child::kRunning);
    own = &child;
    return;
  }
}

}  // namespace

bool join_flight_family() {
  own = nullptr;
  if (!family && !(family = find_family())) return false;
  if (!arch::exchange(family->has_first, 1U)) return false;
  if (!storage_path()[0]) return true;
  for (Child& child : family->children) {
    if (take(child, Child::kRunning)) look_at(child);
  }
  while (drop_earliest(false) || drop_earliest(true)) continue;
  enlist();
  return true;
}

void note_flight_crash() {
  if (own) arch::store(own->has_crashed, 1U);
}

void leave_flight_family() {
  own = nullptr;
  if (family) os::unmap(family, sizeof *family);
  family = nullptr;
}

}  // namespace ticktree::runtime
