// What the kernel told the process at its start.
#pragma once

#include <errno.h>
#include <sys/auxv.h>

namespace ticktree::os {

// 0 if there is no such entry, as under an older kernel or an emulator. libc would then set errno.
inline unsigned long auxiliary_value(unsigned long type) {
  const int before = errno;
  const unsigned long value = getauxval(type);
  if (!value) errno = before;
  return value;
}

}  // namespace ticktree::os
