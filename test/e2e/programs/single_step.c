// Interrupts a recorded call at each of its instructions in turn, hooks included, by
// single-stepping to it. The handler makes calls and returns, or with an argument jumps out.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { TRAP_FLAG = 0x100, STEPS = 500, SYSCALL = 0x050F };

static volatile int sink, countdown, handler_calls, jumps;
static sigjmp_buf out;

NOINLINE void in_handler(void) { handler_calls++; }
NOINLINE void leaf(void) { sink++; }
NOINLINE void after(void) { sink--; }

__attribute__((no_instrument_function)) static void on_trap(int number, siginfo_t* info,
                                                            void* raw) {
  (void)number, (void)info;
  greg_t* registers = ((ucontext_t*)raw)->uc_mcontext.gregs;
  // A trap while the runtime has signals blocked would be fatal.
  if (--countdown > 0 && *(const unsigned short*)registers[REG_RIP] != SYSCALL) return;
  registers[REG_EFL] &= ~TRAP_FLAG;
  // Now and then enough to turn the ring under the interrupted hook.
  for (int i = handler_calls % 7 ? 1 : 20001; i > 0; i--) in_handler();
  if (jumps) siglongjmp(out, 1);
}

NOINLINE void stepped(int steps) {
  leaf();
  countdown = steps;
  if (sigsetjmp(out, 1) == 0) {
    __asm__ volatile("sub $128, %%rsp; pushf; orl $0x100, (%%rsp); popf; add $128, %%rsp" ::
                         : "memory", "cc");
    leaf();
    for (int wait = 0; wait < STEPS && countdown > 0; wait++) sink++;
  }
  after();
}

int main(int argc, char** argv) {
  (void)argv;

  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
  for (int steps = 1; steps <= STEPS; steps++) {
    stepped(steps);
    jumps = argc > 1;  // Not at first: the runtime has to get to know the call.
  }
  printf("%d\n", handler_calls);
  return 0;
}
