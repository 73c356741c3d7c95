// The signals that may ask for a snapshot, so that `run` refuses just what the runtime would.
#pragma once

#include <signal.h>

namespace ticktree::format {

// "USR2", "sigusr2" or "12". 0 for any other, or if it cannot be caught.
inline int snapshot_signal([[maybe_unused]] const char* name) {
#ifdef __linux__
  int number = 0;
  for (; *name >= '0' && *name <= '9' && number < 100; ++name) number = number * 10 + (*name - '0');
  // libc keeps 32 and 33 for itself.
  const bool is_ours = number != SIGKILL && number != SIGSTOP && number / 2 != 16 && number <= 64;
  if (number) return !*name && is_ours ? number : 0;
  const auto skip = [](const char* text, const char* word) -> const char* {
    for (; *word; ++text, ++word) {
      if (*text != *word && *text != *word - 'a' + 'A') return nullptr;
    }
    return text;
  };
  if (const char* const rest = skip(name, "sig")) name = rest;
  static const struct {
    char name[6];
    int number;
  } known[] = {{"usr1", SIGUSR1}, {"usr2", SIGUSR2},   {"hup", SIGHUP},   {"quit", SIGQUIT},
               {"urg", SIGURG},   {"winch", SIGWINCH}, {"prof", SIGPROF}, {"pwr", SIGPWR}};
  for (const auto& signal : known) {
    if (const char* const rest = skip(name, signal.name); rest && !*rest) return signal.number;
  }
#endif
  return 0;
}

}  // namespace ticktree::format
