// A custom allocator, with tags and markers. The level forgets its sounds when it unloads.
//
//   ticktree cc g++ -O2 -g pool.cpp -o pool
//   ticktree run --memory ./pool
//   ticktree memory --from 'level start' --to 'level end'
#include <ticktree.h>

#include <cstddef>
#include <cstdio>
#include <vector>

class Pool {
 public:
  static constexpr std::size_t kSlotBytes = 256;

  Pool(const char* name, std::size_t slots)
      : heap_(ticktree_heap_create(name)), memory_(slots * kSlotBytes) {
    free_.reserve(slots);
    while (slots--) free_.push_back(&memory_[slots * kSlotBytes]);
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { ticktree_heap_destroy(heap_); }

  void* take(std::size_t size) {
    if (free_.empty() || size > kSlotBytes) return nullptr;
    void* const slot = free_.back();
    free_.pop_back();
    ticktree_heap_alloc(heap_, slot, size, kSlotBytes - size);
    return slot;
  }

  void give_back(void* slot) {
    ticktree_heap_free(heap_, slot);
    free_.push_back(slot);
  }

 private:
  ticktree_heap heap_;
  std::vector<char> memory_;
  std::vector<void*> free_;
};

std::vector<void*> load(Pool& pool, const char* kind, std::size_t count, std::size_t size) {
  std::vector<void*> objects(count);
  TICKTREE_MEMORY_TAG(kind);
  for (void*& object : objects) object = pool.take(size);
  return objects;
}

void play_level(Pool& pool) {
  TICKTREE_MEMORY_TAG("Level");
  const std::vector<void*> enemies = load(pool, "Enemies", 300, 200);
  const std::vector<void*> sounds = load(pool, "Sounds", 40, 64);
  std::printf("%zu enemies, %zu sounds\n", enemies.size(), sounds.size());
  for (void* enemy : enemies) pool.give_back(enemy);
}

int main() {
  Pool pool("objects", 1024);
  std::puts("loading");
  TICKTREE_MARKER("level start");
  play_level(pool);
  TICKTREE_MARKER("level end");
}
