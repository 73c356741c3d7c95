// Memory tags. A tag is a site whose parent is the tag around it.
#pragma once

#include "runtime/os/os.h"

namespace ticktree::runtime {

// The tags that a thread has open, as a list that threads share and that never changes.
struct TagScope {
  const TagScope* outer;
  uint32_t tag;
};

extern TICKTREE_HIDDEN TICKTREE_THREAD_LOCAL os::PerThread<const TagScope*> open_tags;

TICKTREE_ALWAYS_INLINE uint32_t current_tag() { return open_tags ? open_tags->tag : 0; }

}  // namespace ticktree::runtime
