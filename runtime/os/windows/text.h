// The runtime's text is UTF-8, and Windows' is UTF-16.
#pragma once

#include <windows.h>

#include "runtime/os/os.h"

namespace ticktree::os {

// Terminated, and cut short if need be. Returns the size without the terminator.
size_t narrow(const wchar_t* from, size_t length, char* text, size_t capacity);

inline char lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// Absolute, and in the form that may be longer than MAX_PATH if it needs to be. Empty if invalid.
class WidePath {
 public:
  explicit WidePath(const char* path);
  operator const wchar_t*() const { return start_; }

 private:
  wchar_t text_[kMaxPath + 8];
  wchar_t* start_;
};

inline uint64_t unix_ns_of(FILETIME time) {
  constexpr uint64_t kUnixEpoch = 116444736000000000;
  return ((uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) - kUnixEpoch) * 100;
}

// For functions that no import library is sure to have. Only while the DLL is being attached.
template <typename Function>
void find_function(const wchar_t* module, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(
      reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleW(module), name)));
}

}  // namespace ticktree::os
