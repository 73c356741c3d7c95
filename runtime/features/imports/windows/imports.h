// Times the calls that TICKTREE_IMPORTS and TICKTREE_EXPORTS choose, by pointing import tables at
// stubs. GetProcAddress is replaced too, which covers plugins and delayed loading. x64 only.
#pragma once

#include "runtime/os/windows/image.h"

namespace ticktree::os {

#ifdef _WIN64
void read_import_choice();  // While the DLL is being attached.
// Under the loader's lock, once the module's imports are bound.
void time_imports_of(Image image);
void publish_untimed_imports();
#else
inline void read_import_choice() {}
inline void time_imports_of(Image /*image*/) {}
inline void publish_untimed_imports() {}
#endif

}  // namespace ticktree::os
