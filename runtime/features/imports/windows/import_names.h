// The name that a pattern knows a C++ function by. No demangler can be called inside the loader.
#pragma once

#include "runtime/os/text.h"

namespace ticktree::os {

// "geo::Shape::area" for "?area@Shape@geo@@QEBANXZ" or "_ZNK3geo5Shape4areaEv". False for any
// other symbol, which includes templates, operators, constructors and destructors.
bool write_qualified_name(const char* symbol, TextBuilder out);

}  // namespace ticktree::os
