// Sleeps, joins and polls.
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#include "runtime/features/waits/wrapper.h"

#define TICKTREE_WAIT(node, Result, name, parameters, arguments)       \
  TICKTREE_EXPORT Result name parameters {                             \
    return timed(node, [=] { return TICKTREE_NEXT(name) arguments; }); \
  }

namespace ticktree::waits {
namespace {

constexpr Foreign kSleep = wait_node("(sleep)");
constexpr Foreign kJoin = wait_node("(join)");
constexpr Foreign kPoll = wait_node("(poll)");

}  // namespace

// Tells the core that this library is loaded.
extern "C" __attribute__((visibility("default"))) const char ticktree_waits_library_[] = "";

// clang-format off
TICKTREE_WAIT(kSleep, unsigned, sleep, (unsigned seconds), (seconds))
TICKTREE_WAIT(kSleep, int, usleep, (useconds_t micros), (micros))
TICKTREE_WAIT(kSleep, int, nanosleep, (const timespec* time, timespec* left), (time, left))
TICKTREE_WAIT(kSleep, int, clock_nanosleep,
              (clockid_t clock, int flags, const timespec* time, timespec* left),
              (clock, flags, time, left))
TICKTREE_WAIT(kJoin, int, pthread_join, (pthread_t thread, void** result), (thread, result))
TICKTREE_WAIT(kJoin, int, pthread_timedjoin_np,
              (pthread_t thread, void** result, const timespec* until), (thread, result, until))
TICKTREE_WAIT(kPoll, int, poll, (pollfd* files, nfds_t count, int millis), (files, count, millis))
TICKTREE_WAIT(kPoll, int, ppoll,
              (pollfd* files, nfds_t count, const timespec* time, const sigset_t* mask),
              (files, count, time, mask))
TICKTREE_WAIT(kPoll, int, select,
              (int count, fd_set* in, fd_set* out, fd_set* other, timeval* time),
              (count, in, out, other, time))
TICKTREE_WAIT(kPoll, int, epoll_wait, (int set, epoll_event* events, int most, int millis),
              (set, events, most, millis))
TICKTREE_WAIT(kPoll, int, epoll_pwait,
              (int set, epoll_event* events, int most, int millis, const sigset_t* mask),
              (set, events, most, millis, mask))
// clang-format on

}  // namespace ticktree::waits
