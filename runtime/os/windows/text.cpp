// Paths, the environment and the command line.
#include "runtime/os/windows/text.h"

#include "runtime/os/text.h"

namespace ticktree::os {
namespace {

bool is_separator(char letter) { return letter == '\\' || letter == '/'; }

const char* copy_environment() {
  wchar_t* const block = GetEnvironmentStringsW();
  if (!block) return nullptr;
  size_t length = 0;
  while (block[length] || block[length + 1]) ++length;
  const size_t capacity = 3 * length + 2;
  auto* copy = static_cast<char*>(Memory::allocate(capacity));
  if (copy) narrow(block, length, copy, capacity);
  FreeEnvironmentStringsW(block);
  return copy;
}

bool defines(const char* entry, const char* name) {
  for (; *name; ++entry, ++name) {
    if (*entry != *name && (*entry < 'a' || *entry - 'a' + 'A' != *name)) return false;
  }
  return *entry == '=';
}

}  // namespace

size_t narrow(const wchar_t* from, size_t length, char* text, size_t capacity) {
  int size = 0;
  if (length >= capacity) length = capacity - 1;
  for (; length && !size; --length) {
    size = WideCharToMultiByte(CP_UTF8, 0, from, static_cast<int>(length), text,
                               static_cast<int>(capacity - 1), nullptr, nullptr);
  }
  text[size] = 0;
  return static_cast<size_t>(size);
}

WidePath::WidePath(const char* path) : start_(text_ + 8) {
  wchar_t given[kMaxPath];
  const DWORD length = MultiByteToWideChar(CP_UTF8, 0, path, -1, given, kMaxPath)
                           ? GetFullPathNameW(given, kMaxPath, start_, nullptr)
                           : 0;
  if (!length || length >= kMaxPath) start_[0] = 0;
  if (!start_[0] || length < MAX_PATH - 12 || start_[2] == L'?') return;
  const bool is_share = start_[0] == L'\\';
  start_ -= is_share ? 6 : 4;
  arch::copy_bytes(start_, L"\\\\?\\UNC", (is_share ? 7 : 4) * sizeof(wchar_t));
}

const char* environment(const char* name) {
  static const char* block;
  if (!arch::load(block)) arch::store(block, copy_environment());
  for (const char* entry = block; entry && *entry; entry += text_of(entry).size + 1) {
    if (defines(entry, name)) return entry + text_of(name).size + 1;
  }
  return nullptr;
}

Text program_name() {
  static ModuleFile file;
  LoadedModule program;
  if (!find_module(reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr)), program))
    return text_of("program");
  describe_module(program, file);
  Text name = text_of(file.path);
  size_t start = name.size;
  while (start && !is_separator(name.data[start - 1])) --start;
  name = {name.data + start, name.size - start};
  if (name.size > 4 && equals_ignoring_case(name.data + name.size - 4, ".exe")) name.size -= 4;
  return name;
}

// Split as the C runtime does: backslashes are special only before a quote.
size_t read_command_line(char* text, size_t capacity) {
  const wchar_t* const line = GetCommandLineW();
  const size_t length = narrow(line, static_cast<size_t>(lstrlenW(line)), text, capacity);
  size_t size = 0;
  size_t backslashes = 0;
  bool is_quoted = false;
  bool is_in_word = false;
  for (size_t i = 0; i <= length; ++i) {
    const char letter = text[i];
    const bool ends_word = !letter || (!is_quoted && (letter == ' ' || letter == '\t'));
    if (letter == '"') size -= (backslashes + 1) / 2;
    if (letter == '"' && backslashes % 2 == 0) {
      is_quoted = !is_quoted;
    } else if (!ends_word || is_in_word) {
      text[size++] = ends_word ? '\0' : letter;
    }
    is_in_word = !ends_word;
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return size;
}

size_t read_host_name(char* text, size_t capacity) {
  const char* const name = environment("COMPUTERNAME");  // The API may ask the registry.
  TextBuilder(text, capacity) << name;
  return text_of(text).size;
}

size_t read_current_folder(char* text, size_t capacity) {
  wchar_t folder[kMaxPath];
  const DWORD length = GetCurrentDirectoryW(kMaxPath, folder);
  return length < kMaxPath ? narrow(folder, length, text, capacity) : 0;
}

bool is_same_path(Text left, Text right) {
  const auto plain = [](char letter) { return letter == '/' ? '\\' : lower_case(letter); };
  for (size_t i = 0; i < left.size && i < right.size; ++i) {
    if (plain(left.data[i]) != plain(right.data[i])) return false;
  }
  return left.size == right.size;
}

bool is_absolute(const char* path) { return is_separator(path[0]) || (path[0] && path[1] == ':'); }

}  // namespace ticktree::os
