// Folds a thread's rings into a tree, and keeps the file able to tell the whole story at any
// instant: it holds the tree as last saved, every chunk since, and the ring. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// False if memory ran out.
bool summarize(Thread& thread, uint32_t size);

// If the last save failed, tries once more.
void retry_save(Thread& thread);

// Gives back its memory. What it has saved stays in the file.
void discard_summary(Thread& thread);

}  // namespace ticktree::runtime
