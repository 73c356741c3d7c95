#include "runtime/base/settings.h"

#include "runtime/os/text.h"

namespace ticktree::runtime {

Settings settings;

const char* setting(const char* name) {
  const char* value = os::environment(name);
  return value && *value ? value : nullptr;
}

bool peek_flag(const char* name, bool otherwise) {
  const char* const value = setting(name);
  for (size_t i = 0; value && i < sizeof kFlagWords / sizeof *kFlagWords; ++i) {
    if (equals_ignoring_case(value, kFlagWords[i])) return i % 2;
  }
  return otherwise;
}

}  // namespace ticktree::runtime
