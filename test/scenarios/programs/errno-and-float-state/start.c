// Built without instrumentation, so the state is set before the thread's first hook.
#include <errno.h>
#include <fenv.h>

const char* check_state(void);

void* start(void* arg) {
  (void)arg;
  fesetround(FE_UPWARD);
  feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  return (void*)check_state();
}
