#include "runtime/features/heap/linux/proc_files.h"

#include <sys/mman.h>

#include "runtime/os/linux/syscall.h"

namespace ticktree::heap {

MappingReader::MappingReader() : file_(os::open_file("/proc/thread-self/maps", O_RDONLY)) {}

MappingReader::~MappingReader() { os::system_call(SYS_close, file_); }

char MappingReader::take() {
  if (position_ >= size_) {
    size_ = os::system_call(SYS_read, file_, buffer_, sizeof buffer_);
    position_ = 0;
  }
  return size_ > 0 ? buffer_[position_++] : 0;
}

// A line is "START-END rwxp OFFSET DEVICE INODE NAME". Only the start of the name matters.
bool MappingReader::next(Mapping& mapping) {
  char line[128] = {};
  size_t size = 0;
  for (char letter; (letter = take()) && letter != '\n';) {
    if (size < sizeof line - 1) line[size++] = letter;
  }
  if (!size) return false;
  const Text text = {line, size};
  const char* const rights = after(text, " ");
  const char* name = rights;
  while (*name && *name != '/' && *name != '[') ++name;
  const auto is_named = [name](const char* start) {
    return starts_with(text_of(name), text_of(start));
  };
  mapping = {{number_at(line, 16), number_at(after(text, "-"), 16)},
             (rights[0] == 'r' ? PROT_READ : 0) | (rights[1] == 'w' ? PROT_WRITE : 0) |
                 (rights[2] == 'x' ? PROT_EXEC : 0),
             rights[3] == 'p',
             is_named("[heap]")                            ? Mapping::kBreak
             : is_named("[stack]")                         ? Mapping::kFirstStack
             : is_named("/dev/zero") || *name != '/'       ? Mapping::kAnonymous
             : is_named("/dev/") && !is_named("/dev/shm/") ? Mapping::kDevice
                                                           : Mapping::kFile};
  return true;
}

const char* after(Text text, const char* label) {
  const Text wanted = text_of(label);
  for (size_t at = 0; at < text.size; ++at) {
    if (starts_with({text.data + at, text.size - at}, wanted)) return text.data + at + wanted.size;
  }
  return "";
}

uint64_t number_at(const char* text, unsigned base) {
  while (*text == ' ' || *text == '\t') ++text;
  uint64_t value = 0;
  for (; (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); ++text)
    value = value * base + static_cast<unsigned>(*text <= '9' ? *text - '0' : *text - 'a' + 10);
  return value;
}

uint64_t most_private_bytes() {
  char buffer[4096] = {};
  const Text status = {buffer,
                       os::read_small_file("/proc/thread-self/status", buffer, sizeof buffer - 1)};
  const auto kibibytes = [status](const char* label) {
    return number_at(after(status, label), 10);
  };
  const uint64_t most = kibibytes("\nVmHWM:");
  const uint64_t shared = kibibytes("\nRssFile:") + kibibytes("\nRssShmem:");
  return most > shared ? (most - shared) << 10 : 0;
}

}  // namespace ticktree::heap
