/* Ticktree: put your own meaning into the call graph. For C99 and C++.
 *
 *   TICKTREE_REGION("Game:Load");              a measured node, until the scope ends
 *   TICKTREE_REGION_BEGIN(name); ...; TICKTREE_REGION_END();
 *   TICKTREE_VALUE("free memory", bytes);      an integer or a float, seen here
 *   TICKTREE_MARKER("level loaded");           a named moment
 *   TICKTREE_MARKER_COLOR("hitch", TICKTREE_RED);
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

#define TICKTREE_MARKER(name) TICKTREE_MARKER_COLOR(name, TICKTREE_NO_COLOR)

/* Names that end in an underscore belong to the macros, and are not for direct use. */
#ifdef __cplusplus
#define TICKTREE_CAST_(type, value) static_cast<type>(value)
#else
#define TICKTREE_CAST_(type, value) ((type)(value))
#endif

#ifdef TICKTREE_DISABLE

#define TICKTREE_UNUSED_(value) TICKTREE_CAST_(void, sizeof(1 ? (value) : (value)))
#define TICKTREE_REGION(name) TICKTREE_UNUSED_(name)
#define TICKTREE_REGION_BEGIN(name) TICKTREE_UNUSED_(name)
#define TICKTREE_REGION_END() TICKTREE_CAST_(void, 0)
#define TICKTREE_VALUE(name, number) (TICKTREE_UNUSED_(name), TICKTREE_UNUSED_(number))
#define TICKTREE_MARKER_COLOR(name, color) (TICKTREE_UNUSED_(name), TICKTREE_UNUSED_(color))
#define ticktree_pause() TICKTREE_CAST_(void, 0)
#define ticktree_resume() TICKTREE_CAST_(void, 0)
#define ticktree_set_thread_name(name) TICKTREE_UNUSED_(name)
#define ticktree_snapshot(path) ticktree_no_snapshot_(sizeof(1 ? (path) : (path)))
static inline int ticktree_no_snapshot_(size_t unused) { return unused ? 0 : 1; }

#else

#ifdef __GNUC__
#define TICKTREE_INLINE_ inline __attribute__((always_inline, no_instrument_function))
/* A literal is known by its address, which saves reading it on each call. */
#define TICKTREE_NAME_(name) (name), __builtin_constant_p(name)
#else
#define TICKTREE_INLINE_ __forceinline
#define TICKTREE_NAME_(name) (name), 0
#endif
#define TICKTREE_PASTE_(left, right) left##right
#define TICKTREE_JOIN_(left, right) TICKTREE_PASTE_(left, right)
#define TICKTREE_LOCAL_ TICKTREE_JOIN_(ticktree_scope_, __COUNTER__)

#ifdef __cplusplus
extern "C" {
#endif

/* Stop and restart collection in every thread. Markers and the heap are still followed. */
void ticktree_pause(void);
void ticktree_resume(void);

/* Names the calling thread in reports, with up to 35 bytes. The OS's name is left alone. */
void ticktree_set_thread_name(const char* name);

/* Copies what has been recorded so far to `path`, or if that is null to a new file beside the
 * trace. Recording goes on. Returns 0, or -1 if the file exists or could not be written. */
int ticktree_snapshot(const char* path);

uint32_t ticktree_region_begin_(const char* name, int is_literal);
void ticktree_region_end_(uint32_t region);
void ticktree_value_signed_(const char* name, int is_literal, int64_t number);
void ticktree_value_unsigned_(const char* name, int is_literal, uint64_t number);
void ticktree_value_float_(const char* name, int is_literal, double number);
void ticktree_marker_(const char* name, int is_literal, uint32_t color);

#ifdef __cplusplus
}
#endif

#define TICKTREE_REGION_BEGIN(name) \
  TICKTREE_CAST_(void, ticktree_region_begin_(TICKTREE_NAME_(name)))
#define TICKTREE_REGION_END() ticktree_region_end_(0)
#define TICKTREE_MARKER_COLOR(name, color) ticktree_marker_(TICKTREE_NAME_(name), (color))

/* Picks by the number's type, and evaluates it once. */
#define TICKTREE_ONE_(number) (1 ? 1 : (number))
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
#elif defined(__GNUC__)
static TICKTREE_INLINE_ void ticktree_region_cleanup_(const uint32_t* region) {
  ticktree_region_end_(*region);
}
#define TICKTREE_REGION(name)                                                                 \
  const uint32_t TICKTREE_LOCAL_ __attribute__((cleanup(ticktree_region_cleanup_), unused)) = \
      ticktree_region_begin_(TICKTREE_NAME_(name))
#endif

#endif /* TICKTREE_DISABLE */
#endif /* TICKTREE_H */
