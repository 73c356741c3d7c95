#include "runtime/base/settings.h"

#include "runtime/os/text.h"

namespace ticktree::runtime {
namespace {

Text given;

}  // namespace

const char* value_among(Text entries, const char* variable) {
  const Text name = text_of(variable);
  for (size_t at = 0; at < entries.size;) {
    const Text entry = text_of(entries.data + at, entries.size - at);
    if (entry.size > name.size && starts_with(entry, name) && entry.data[name.size] == '=')
      return entry.data + name.size + 1;
    at += entry.size + 1;
  }
  return nullptr;
}

Settings settings;

void use_variables(Text entries) { given = entries; }

const char* setting(const char* name) {
  const char* value = given.data ? value_among(given, name) : os::environment(name);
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
