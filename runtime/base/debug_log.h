// With TICKTREE_DEBUG_LOG=FILE, the runtime adds a line to that file for each decision that a bug
// report would want to know of. It holds names and paths, and none of the program's data.
// Protected.
#pragma once

#include "runtime/base/settings.h"
#include "runtime/os/text.h"

namespace ticktree::runtime {

struct Hex {
  uint64_t value;
};

// One line, written when this goes out of scope: DebugLog() << "muted " << id;
class DebugLog {
 public:
  DebugLog();
  DebugLog(const DebugLog&) = delete;
  DebugLog& operator=(const DebugLog&) = delete;
  ~DebugLog();

  template <typename Value>
  DebugLog& operator<<(Value value) {
    if (settings.debug_log[0]) text_ << value;
    return *this;
  }
  DebugLog& operator<<(Hex number);

 private:
  char line_[512];
  TextBuilder text_;
};

}  // namespace ticktree::runtime
