// Some versions of libstdc++ make a path from narrow text with mbrtowc, which msvcrt.dll cannot set
// to UTF-8, though they give paths back as UTF-8. The linker sends those calls here.
#include <windows.h>

#include <cstddef>
#include <cstring>
#include <cwchar>

// A character of four bytes takes two calls, with the second half of its pair kept in `state`.
extern "C" std::size_t __wrap_mbrtowc(wchar_t* out, const char* text, std::size_t size,
                                      std::mbstate_t* state) {
  wchar_t units[2] = {};
  static_assert(sizeof *state >= sizeof *units);
  std::memcpy(units, state, sizeof *units);
  *state = {};
  if (units[0]) {
    *out = units[0];
    return 1;
  }
  const auto lead = static_cast<unsigned char>(*text);
  const std::size_t length = lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const int count = length > size ? 0
                                  : MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text,
                                                        static_cast<int>(length), units, 2);
  *out = count ? units[0] : L'\uFFFD';
  if (count == 2) std::memcpy(state, units + 1, sizeof *units);
  return !lead ? 0 : count == 2 ? length - 1 : count ? length : 1;
}
