// Mutexes, condition variables and their like. A lock that is free makes no node.
//
// A mutex may change hands many times during one wait. So it is the holders that speak: whoever
// releases a mutex that someone waits for records how long it was held.
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>

#include "runtime/features/waits/wrapper.h"
#include "runtime/os/os.h"

// Older versions of glibc's dlsym give the variant from before 2003.
#define TICKTREE_NEXT_CONDITION(name) TICKTREE_NEXT_OF_TYPE(decltype(&name), #name, "GLIBC_2.3.2")

namespace ticktree::waits {
namespace {

constexpr Foreign kMutexWait = wait_node("(mutex wait)");
constexpr Foreign kConditionWait = wait_node("(condition wait)");
constexpr Foreign kSharedLockWait = wait_node("(rwlock wait)");
constexpr Foreign kSemaphoreWait = wait_node("(semaphore wait)");
constexpr Foreign kBarrierWait = wait_node("(barrier wait)");

struct Held {
  const void* lock;
  uint64_t since;
};

struct alignas(64) Waiters {
  uint32_t count;
};

constexpr size_t kMostHeld = 16;
TICKTREE_THREAD_LOCAL Held held[kMostHeld];
TICKTREE_THREAD_LOCAL size_t held_count;

// Locks that share an entry only cause a few needless events.
Waiters waiters[256];

uint32_t& waiters_of(const void* lock) {
  return waiters[reinterpret_cast<uintptr_t>(lock) * 0x9E3779B97F4A7C15 >> 56].count;
}

void forget(size_t index) {
  for (--held_count; index < held_count; ++index) *arch::opaque(held + index) = held[index + 1];
}

int acquired(const void* lock, int result) {
  if (result != 0 && result != EOWNERDEAD) return result;
  if (held_count == kMostHeld) forget(0);
  held[held_count++] = {lock, runtime::ticktree_ticks_()};
  return result;
}

// Returns for how many ticks it was held, or 0 if that is not known.
uint64_t take_held(const void* lock, bool wants_ticks) {
  for (size_t i = held_count; i--;) {
    if (held[i].lock != lock) continue;
    const uint64_t since = held[i].since;
    forget(i);
    return wants_ticks && since ? runtime::ticktree_ticks_() - since : 0;
  }
  return 0;
}

void releasing(const void* lock) {
  if (const uint64_t ticks = take_held(lock, arch::load(waiters_of(lock)) != 0))
    runtime::note_wait(format::event::Released{reinterpret_cast<uintptr_t>(lock), ticks});
}

// `tried` is what the attempt without waiting gave. The owner matters only if it never lets go.
template <typename Wait>
TICKTREE_ALWAYS_INLINE int take(const Foreign& node, const void* lock, int tried, const int& owner,
                                const Wait& wait) {
  if (tried != EBUSY) return acquired(lock, tried);
  return timed(node, [&] {
    arch::fetch_add(waiters_of(lock), 1);
    runtime::note_wait(format::event::WaitsFor{reinterpret_cast<uintptr_t>(lock),
                                               static_cast<uint32_t>(arch::load(owner))});
    const int result = acquired(lock, wait());
    arch::fetch_add(waiters_of(lock), -1);
    return result;
  });
}

template <typename Wait>
TICKTREE_ALWAYS_INLINE int lock_mutex(pthread_mutex_t* mutex, const Wait& wait) {
  // glibc's trylock leaves an unrecoverable robust mutex locked, so such a one is only looked at.
  constexpr int kRobust = 16;
  const int tried = !(mutex->__data.__kind & kRobust) ? TICKTREE_NEXT(pthread_mutex_trylock)(mutex)
                    : arch::load(mutex->__data.__lock) & FUTEX_TID_MASK ? EBUSY
                                                                        : wait();
  return take(kMutexWait, mutex, tried, mutex->__data.__owner, wait);
}

template <typename Wait>
TICKTREE_ALWAYS_INLINE int await_condition(pthread_mutex_t* mutex, const Wait& wait) {
  releasing(mutex);
  return timed(kConditionWait, [&] {
    const int result = wait();
    acquired(mutex, result == ETIMEDOUT ? 0 : result);
    return result;
  });
}

}  // namespace

TICKTREE_EXPORT int pthread_mutex_lock(pthread_mutex_t* mutex) {
  return lock_mutex(mutex, [=] { return TICKTREE_NEXT(pthread_mutex_lock)(mutex); });
}

TICKTREE_EXPORT int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* until) {
  return lock_mutex(mutex, [=] { return TICKTREE_NEXT(pthread_mutex_timedlock)(mutex, until); });
}

TICKTREE_EXPORT int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                            const timespec* until) {
  return lock_mutex(mutex,
                    [=] { return TICKTREE_NEXT(pthread_mutex_clocklock)(mutex, clock, until); });
}

TICKTREE_EXPORT int pthread_mutex_trylock(pthread_mutex_t* mutex) {
  return acquired(mutex, TICKTREE_NEXT(pthread_mutex_trylock)(mutex));
}

TICKTREE_EXPORT int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  // First, since a thread that we wake may take our processor.
  releasing(mutex);
  return TICKTREE_NEXT(pthread_mutex_unlock)(mutex);
}

TICKTREE_EXPORT int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return await_condition(
      mutex, [=] { return TICKTREE_NEXT_CONDITION(pthread_cond_wait)(condition, mutex); });
}

TICKTREE_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                           const timespec* until) {
  return await_condition(mutex, [=] {
    return TICKTREE_NEXT_CONDITION(pthread_cond_timedwait)(condition, mutex, until);
  });
}

TICKTREE_EXPORT int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                           clockid_t clock, const timespec* until) {
  return await_condition(
      mutex, [=] { return TICKTREE_NEXT(pthread_cond_clockwait)(condition, mutex, clock, until); });
}

#define TICKTREE_RWLOCK(name, attempt, parameters, arguments)                                   \
  TICKTREE_EXPORT int name parameters {                                                         \
    return take(kSharedLockWait, lock, TICKTREE_NEXT(attempt)(lock), lock->__data.__cur_writer, \
                [=] { return TICKTREE_NEXT(name) arguments; });                                 \
  }
#define TICKTREE_RWLOCKS(plain, timed, clocked, attempt)                                           \
  TICKTREE_RWLOCK(plain, attempt, (pthread_rwlock_t * lock), (lock))                               \
  TICKTREE_RWLOCK(timed, attempt, (pthread_rwlock_t * lock, const timespec* until), (lock, until)) \
  TICKTREE_RWLOCK(clocked, attempt,                                                                \
                  (pthread_rwlock_t * lock, clockid_t clock, const timespec* until),               \
                  (lock, clock, until))                                                            \
  TICKTREE_EXPORT int attempt(pthread_rwlock_t* lock) {                                            \
    return acquired(lock, TICKTREE_NEXT(attempt)(lock));                                           \
  }

TICKTREE_RWLOCKS(pthread_rwlock_rdlock, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock,
                 pthread_rwlock_tryrdlock)
TICKTREE_RWLOCKS(pthread_rwlock_wrlock, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock,
                 pthread_rwlock_trywrlock)

TICKTREE_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t* lock) {
  releasing(lock);
  return TICKTREE_NEXT(pthread_rwlock_unlock)(lock);
}

TICKTREE_EXPORT int pthread_barrier_wait(pthread_barrier_t* barrier) {
  return timed(kBarrierWait, [=] { return TICKTREE_NEXT(pthread_barrier_wait)(barrier); });
}

// These are cancellation points even when they need not wait, so they are not tried first.

TICKTREE_EXPORT int sem_wait(sem_t* semaphore) {
  return timed(kSemaphoreWait, [=] { return TICKTREE_NEXT(sem_wait)(semaphore); });
}

TICKTREE_EXPORT int sem_timedwait(sem_t* semaphore, const timespec* until) {
  return timed(kSemaphoreWait, [=] { return TICKTREE_NEXT(sem_timedwait)(semaphore, until); });
}

TICKTREE_EXPORT int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* until) {
  return timed(kSemaphoreWait,
               [=] { return TICKTREE_NEXT(sem_clockwait)(semaphore, clock, until); });
}

}  // namespace ticktree::waits
