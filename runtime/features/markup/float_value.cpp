// Apart from markup.cpp because a double arrives in a vector register, which the rest of the
// runtime is compiled never to touch. It is only moved, so no float flag changes.
#include "runtime/features/markup/markup.h"
#include "runtime/include/ticktree.h"
#include "trace/format/values.h"

namespace ticktree::runtime {

TICKTREE_EXPORT void ticktree_value_float_(const char* name, int is_literal, double number) {
  note_value({TICKTREE_CALLER_REGISTERS(), format::SiteKind::kValue, name, is_literal != 0},
             format::NumberType::kFloat, format::bits_of_double(number));
}

}  // namespace ticktree::runtime
