#include "runtime/base/debug_log.h"

namespace ticktree::runtime {

DebugLog::DebugLog() : text_(line_, sizeof line_ - 1) {
  if (!settings.debug_log[0]) return;
  text_ << os::unix_ns() / 1000 << " " << os::process_id() << "/" << os::thread_id() << " ";
}

DebugLog::~DebugLog() {
  if (!settings.debug_log[0]) return;
  const size_t size = text_of(line_).size;
  line_[size] = '\n';
  os::append_to_file(settings.debug_log, {line_, size + 1});
}

DebugLog& DebugLog::operator<<(Hex number) {
  *this << "0x";
  unsigned shift = 60;
  while (shift && !(number.value >> shift)) shift -= 4;
  for (;; shift -= 4) {
    *this << Text{&"0123456789abcdef"[number.value >> shift & 15], 1};
    if (!shift) return *this;
  }
}

}  // namespace ticktree::runtime
