// What /proc says of this process, read with no allocation.
#pragma once

#include "runtime/features/heap/pages.h"
#include "runtime/os/text.h"

namespace ticktree::heap {

// Where one mapping ends and the next begins says nothing of what the memory is for: the kernel
// merges neighbours as it likes.
struct Mapping : Range {
  enum Kind { kAnonymous, kFile, kDevice, kBreak, kFirstStack };

  int protection;
  bool is_private;
  Kind kind;
};

class MappingReader {
 public:
  MappingReader();
  MappingReader(const MappingReader&) = delete;
  MappingReader& operator=(const MappingReader&) = delete;
  ~MappingReader();

  bool is_open() const { return file_ >= 0; }
  bool next(Mapping& mapping);  // In the order of addresses; false after the last.

 private:
  char take();  // 0 at the end.

  long file_;
  long size_ = 0;
  long position_ = 0;
  char buffer_[1024];
};

// The text after the first occurrence of a label, such as "\nState:\t"; empty if there is none.
const char* after(Text text, const char* label);
// The digits at its start, after any blanks.
uint64_t number_at(const char* text, unsigned base);

// The peak of the resident size, less the files and shared memory that are resident now.
uint64_t most_private_bytes();

}  // namespace ticktree::heap
