/* Ticktree: put your own meaning into the call graph. For C99 and C++.
 *
 *   TICKTREE_REGION("Game:Load");              a measured node, until the scope ends
 *   TICKTREE_REGION_BEGIN(name); ...; TICKTREE_REGION_END();
 *   TICKTREE_VALUE("free memory", bytes);      an integer or a float, seen here
 *   TICKTREE_TEXT("query", sql);               a string, seen here; its first 512 bytes are kept
 *   TICKTREE_TEXT_N("key", data, size);        the same, for one that need not end in a zero
 *   TICKTREE_MARKER("level loaded");           a named moment
 *   TICKTREE_MARKER_COLOR("hitch", TICKTREE_RED);
 *   TICKTREE_MEMORY_TAG("Textures");           owns what is allocated until the scope ends
 *   TICKTREE_MEMORY_TAG_BEGIN(name); ...; TICKTREE_MEMORY_TAG_END();
 *   TICKTREE_MEMORY_TAG_USE(tag);              the same for a registered tag; has a _BEGIN too
 *
 * Names may be built at run time; they are copied. Colons in a name make classes. Everything here
 * may be called from any thread and from signal handlers, and leaves errno alone. The scoped forms
 * need C++, or C with gcc or clang.
 *
 * With TICKTREE_DISABLE defined, all of it compiles away: no argument is evaluated, and no library
 * is needed. */
#ifndef TICKTREE_H
#define TICKTREE_H

#include <stddef.h>
#include <stdint.h>

#define TICKTREE_RGB(red, green, blue) \
  ((0xFFU & (red)) << 16 | (0xFFU & (green)) << 8 | (0xFFU & (blue)))
#define TICKTREE_RED 0xD55E00U
#define TICKTREE_ORANGE 0xE69F00U
#define TICKTREE_YELLOW 0xF0E442U
#define TICKTREE_GREEN 0x009E73U
#define TICKTREE_CYAN 0x56B4E9U
#define TICKTREE_BLUE 0x0072B2U
#define TICKTREE_PURPLE 0xCC79A7U
#define TICKTREE_GRAY 0x888888U
#define TICKTREE_NO_COLOR 0xFFFFFFFFU

#define TICKTREE_TEXT(name, text) TICKTREE_TEXT_N(name, text, TICKTREE_CAST_(size_t, -1))
#define TICKTREE_MARKER(name) TICKTREE_MARKER_COLOR(name, TICKTREE_NO_COLOR)

typedef uint32_t ticktree_tag;  /* NOLINT(modernize-use-using): this is C too. */
typedef uint64_t ticktree_heap; /* NOLINT(modernize-use-using) */
#define TICKTREE_NO_TAG 0U

/* Names that end in an underscore belong to the macros, and are not for direct use. */
#ifdef __cplusplus
#define TICKTREE_CAST_(type, value) static_cast<type>(value)
#else
#define TICKTREE_CAST_(type, value) ((type)(value))
#endif

/* clang-cl has these attributes without defining __GNUC__. cl has nothing like them, and /Ob0
 * inlines nothing: the runtime then sees through the recorded call of a scope's destructor. */
#if defined(__GNUC__) || defined(__clang__)
#define TICKTREE_HAS_ATTRIBUTES_
#define TICKTREE_INLINE_ inline __attribute__((always_inline, no_instrument_function))
#elif defined(_MSC_VER)
#define TICKTREE_INLINE_ __forceinline
#else
#define TICKTREE_INLINE_ inline
#endif

#ifdef TICKTREE_DISABLE

#define TICKTREE_UNUSED_(value) TICKTREE_CAST_(void, 0 ? (TICKTREE_CAST_(void, value), 0) : 0)
#define TICKTREE_REGION(name) TICKTREE_UNUSED_(name)
#define TICKTREE_REGION_BEGIN(name) TICKTREE_UNUSED_(name)
#define TICKTREE_REGION_END() TICKTREE_CAST_(void, 0)
#define TICKTREE_VALUE(name, number) (TICKTREE_UNUSED_(name), TICKTREE_UNUSED_(number))
#define TICKTREE_TEXT_N(name, text, size) \
  (TICKTREE_UNUSED_(name), TICKTREE_UNUSED_(text), TICKTREE_UNUSED_(size))
#define TICKTREE_MARKER_COLOR(name, color) (TICKTREE_UNUSED_(name), TICKTREE_UNUSED_(color))
#define TICKTREE_MEMORY_TAG(name) TICKTREE_UNUSED_(name)
#define TICKTREE_MEMORY_TAG_BEGIN(name) TICKTREE_UNUSED_(name)
#define TICKTREE_MEMORY_TAG_USE(tag) TICKTREE_UNUSED_(tag)
#define TICKTREE_MEMORY_TAG_USE_BEGIN(tag) TICKTREE_UNUSED_(tag)
#define TICKTREE_MEMORY_TAG_END() TICKTREE_CAST_(void, 0)

/* These stand for functions, and so begin with a name: C++ may put :: before it. */
static TICKTREE_INLINE_ void ticktree_nothing_(int zero) { TICKTREE_CAST_(void, zero); }
static TICKTREE_INLINE_ ticktree_tag ticktree_no_tag_(ticktree_tag zero) { return zero; }
static TICKTREE_INLINE_ ticktree_heap ticktree_no_heap_(ticktree_heap zero) { return zero; }
static TICKTREE_INLINE_ int ticktree_no_snapshot_(int zero) { return zero; }
#define TICKTREE_BOTH_(first, second) (TICKTREE_UNUSED_(first), TICKTREE_UNUSED_(second))
#define ticktree_tag_register(parent, name) ticktree_no_tag_((TICKTREE_BOTH_(parent, name), 0U))
#define ticktree_heap_create(name) ticktree_no_heap_((TICKTREE_UNUSED_(name), 0U))
#define ticktree_heap_destroy(heap) ticktree_nothing_((TICKTREE_UNUSED_(heap), 0))
#define ticktree_heap_free(heap, block) ticktree_nothing_((TICKTREE_BOTH_(heap, block), 0))
#define ticktree_heap_alloc(heap, block, size, overhead) \
  ticktree_heap_free(TICKTREE_BOTH_(heap, block), TICKTREE_BOTH_(size, overhead))
#define ticktree_heap_alloc_aligned(heap, block, size, alignment, overhead) \
  ticktree_heap_alloc(heap, block, size, TICKTREE_BOTH_(alignment, overhead))
#define ticktree_heap_realloc(heap, old_block, block, size, overhead) \
  ticktree_heap_alloc(heap, TICKTREE_BOTH_(old_block, block), size, overhead)
#define ticktree_heap_realloc_aligned(heap, old_block, block, size, alignment, overhead) \
  ticktree_heap_realloc(heap, old_block, block, size, TICKTREE_BOTH_(alignment, overhead))
#define ticktree_region_begin(name) ticktree_nothing_((TICKTREE_UNUSED_(name), 0))
#define ticktree_region_end() ticktree_nothing_(0)
#define ticktree_text(name, text, size) ticktree_nothing_((TICKTREE_TEXT_N(name, text, size), 0))
#define ticktree_pause() ticktree_nothing_(0)
#define ticktree_resume() ticktree_nothing_(0)
#define ticktree_set_thread_name(name) ticktree_nothing_((TICKTREE_UNUSED_(name), 0))
#define ticktree_snapshot(path) ticktree_no_snapshot_((TICKTREE_UNUSED_(path), 0))

#else

#ifdef TICKTREE_HAS_ATTRIBUTES_
/* A literal is known by its address, which saves reading it on each call. */
#define TICKTREE_NAME_(name) (name), __builtin_constant_p(name)
#else
#define TICKTREE_NAME_(name) (name), 0
#endif
/* Or gcc warns that a new block is read before it is written. */
#if defined(__GNUC__) && __GNUC__ >= 11
#define TICKTREE_UNREAD_(position) __attribute__((access(none, position)))
#else
#define TICKTREE_UNREAD_(position)
#endif
#define TICKTREE_PASTE_(left, right) left##right
#define TICKTREE_JOIN_(left, right) TICKTREE_PASTE_(left, right)
#define TICKTREE_LOCAL_ TICKTREE_JOIN_(ticktree_scope_, __COUNTER__)

#ifdef __cplusplus
extern "C" {
#endif

/* For other languages, which cannot use the macros: TICKTREE_REGION_BEGIN, TICKTREE_REGION_END and
 * TICKTREE_TEXT_N. A `size` of (size_t)-1 says that the text ends in a zero. */
void ticktree_region_begin(const char* name);
void ticktree_region_end(void);
void ticktree_text(const char* name, const char* text, size_t size);

/* Stop and restart collection in every thread. Markers and the heap are still followed. */
void ticktree_pause(void);
void ticktree_resume(void);

/* Names the calling thread in reports, with up to 35 bytes. The OS's name is left alone. */
void ticktree_set_thread_name(const char* name);

/* Copies what has been recorded so far to `path`, or if that is null to a new file beside the
 * trace. Recording goes on. Returns 0, or -1 if the file exists or could not be written. */
int ticktree_snapshot(const char* path);

/* The tag of this name under `parent`, or with TICKTREE_NO_TAG at the root. Reports list it even if
 * it is never used. */
ticktree_tag ticktree_tag_register(ticktree_tag parent, const char* name);

/* For custom allocators. Each call makes a new heap; reports merge those of one name. Destroying a
 * heap frees all of its blocks, and it may be used again afterwards, as an arena is after a reset.
 *
 * Report a block once it is taken, and its free before another thread can take it. `overhead` is
 * what the allocator spends beyond `size`. A null block is ignored, and a realloc to one has failed
 * unless `size` is 0. */
ticktree_heap ticktree_heap_create(const char* name);
void ticktree_heap_destroy(ticktree_heap heap);
void ticktree_heap_alloc(ticktree_heap heap, const void* block, size_t size, size_t overhead)
    TICKTREE_UNREAD_(2);
void ticktree_heap_alloc_aligned(ticktree_heap heap, const void* block, size_t size,
                                 size_t alignment, size_t overhead) TICKTREE_UNREAD_(2);
void ticktree_heap_realloc(ticktree_heap heap, const void* old_block, const void* block,
                           size_t size, size_t overhead) TICKTREE_UNREAD_(2) TICKTREE_UNREAD_(3);
void ticktree_heap_realloc_aligned(ticktree_heap heap, const void* old_block, const void* block,
                                   size_t size, size_t alignment, size_t overhead)
    TICKTREE_UNREAD_(2) TICKTREE_UNREAD_(3);
void ticktree_heap_free(ticktree_heap heap, const void* block) TICKTREE_UNREAD_(2);

uint32_t ticktree_tag_begin_(const char* name);
uint32_t ticktree_tag_use_(ticktree_tag tag);
void ticktree_tag_restore_(uint32_t scope);
void ticktree_tag_end_(void);
uint32_t ticktree_region_begin_(const char* name, int is_literal);
void ticktree_region_end_(uint32_t region);
void ticktree_value_signed_(const char* name, int is_literal, int64_t number);
void ticktree_value_unsigned_(const char* name, int is_literal, uint64_t number);
void ticktree_value_float_(const char* name, int is_literal, double number);
void ticktree_text_(const char* name, int is_literal, const char* text, size_t size);
void ticktree_marker_(const char* name, int is_literal, uint32_t color);

#ifdef __cplusplus
}
#endif

#define TICKTREE_REGION_BEGIN(name) \
  TICKTREE_CAST_(void, ticktree_region_begin_(TICKTREE_NAME_(name)))
#define TICKTREE_REGION_END() ticktree_region_end_(0)
#define TICKTREE_MEMORY_TAG(name) TICKTREE_TAG_SCOPE_(ticktree_tag_begin_(name))
#define TICKTREE_MEMORY_TAG_BEGIN(name) TICKTREE_CAST_(void, ticktree_tag_begin_(name))
#define TICKTREE_MEMORY_TAG_USE(tag) TICKTREE_TAG_SCOPE_(ticktree_tag_use_(tag))
#define TICKTREE_MEMORY_TAG_USE_BEGIN(tag) TICKTREE_CAST_(void, ticktree_tag_use_(tag))
#define TICKTREE_MEMORY_TAG_END() ticktree_tag_end_()
#define TICKTREE_TEXT_N(name, text, size) ticktree_text_(TICKTREE_NAME_(name), (text), (size))
#define TICKTREE_MARKER_COLOR(name, color) ticktree_marker_(TICKTREE_NAME_(name), (color))

/* Picks by the number's type, and evaluates it once. */
#define TICKTREE_ONE_(number) (1 ? 1 : +(number))
#define TICKTREE_VALUE(name, number)                                                      \
  (TICKTREE_ONE_(number) / 2 > 0                                                          \
       ? ticktree_value_float_(TICKTREE_NAME_(name), TICKTREE_CAST_(double, number))      \
   : TICKTREE_ONE_(number) - 2 > 0                                                        \
       ? ticktree_value_unsigned_(TICKTREE_NAME_(name), TICKTREE_CAST_(uint64_t, number)) \
       : ticktree_value_signed_(TICKTREE_NAME_(name), TICKTREE_CAST_(int64_t, number)))

#ifdef __cplusplus
class TicktreeScope_ {
 public:
  TICKTREE_INLINE_ TicktreeScope_(void (*end)(uint32_t), uint32_t token)
      : end_(end), token_(token) {}
  TICKTREE_INLINE_ ~TicktreeScope_() { end_(token_); }

 private:
  TicktreeScope_(const TicktreeScope_&);
  TicktreeScope_& operator=(const TicktreeScope_&);
  void (*end_)(uint32_t);
  uint32_t token_;
};
#define TICKTREE_REGION(name)                                \
  const TicktreeScope_ TICKTREE_LOCAL_(ticktree_region_end_, \
                                       ticktree_region_begin_(TICKTREE_NAME_(name)))
#define TICKTREE_TAG_SCOPE_(scope) \
  const TicktreeScope_ TICKTREE_LOCAL_(ticktree_tag_restore_, scope)
#elif defined(TICKTREE_HAS_ATTRIBUTES_)
static TICKTREE_INLINE_ void ticktree_tag_cleanup_(const uint32_t* scope) {
  ticktree_tag_restore_(*scope);
}
#define TICKTREE_TAG_SCOPE_(scope) \
  const uint32_t TICKTREE_LOCAL_ __attribute__((cleanup(ticktree_tag_cleanup_), unused)) = (scope)
static TICKTREE_INLINE_ void ticktree_region_cleanup_(const uint32_t* region) {
  ticktree_region_end_(*region);
}
#define TICKTREE_REGION(name)                                                                 \
  const uint32_t TICKTREE_LOCAL_ __attribute__((cleanup(ticktree_region_cleanup_), unused)) = \
      ticktree_region_begin_(TICKTREE_NAME_(name))
#endif

#endif /* TICKTREE_DISABLE */
#endif /* TICKTREE_H */
