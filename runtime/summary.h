// Folds a thread's rings into a tree, and keeps the file able to tell the whole story at any
// instant: it holds the tree as last saved, every chunk since, and the ring. Protected.
#pragma once

#include "runtime/thread.h"

namespace ticktree::runtime {

// False if the words are neither in the file nor sure to get there.
bool summarize(Thread& thread, uint32_t size);

}  // namespace ticktree::runtime
