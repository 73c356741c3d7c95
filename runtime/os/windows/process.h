// The start of the OS layer on Windows.
#pragma once

#include <windows.h>

namespace ticktree::os {

// First of all, while the DLL is being attached. It then stays loaded for good.
void attach_to_process(HINSTANCE self);

}  // namespace ticktree::os
