#include "runtime/features/heap/linux/libunwind.h"

#if __has_include(<libunwind-x86_64.h>) && defined(__x86_64__)
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <errno.h>
#include <libunwind-x86_64.h>
#include <sys/resource.h>

#include "runtime/features/heap/bridge.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"

#define TICKTREE_QUOTE(name) #name
#define TICKTREE_SYMBOL(library, name) \
  reinterpret_cast<decltype(&(name))>(dlsym(library, TICKTREE_QUOTE(name)))

namespace ticktree::heap {
namespace {

using os::system_call;

decltype(&unw_init_local) init_local;
decltype(&unw_step) step;
decltype(&unw_get_reg) get_reg;
decltype(&unw_is_signal_frame) is_signal_frame;
decltype(unw_accessors_t::access_mem) usual_access;
TICKTREE_THREAD_LOCAL bool is_our_walk;

// libunwind's own tests an address by writing it to a pipe, whose descriptors the program may have
// closed and reused for its files. A program that uses libunwind too shares this, and keeps that.
int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t* value, int is_write,
                  void* argument) {
  if (!is_our_walk || is_write) return usual_access(space, address, value, is_write, argument);
  constexpr long kBadAddress = -14;
  if (address < 4096 ||
      system_call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof *value) == kBadAddress)
    return -UNW_EINVAL;
  *value = *reinterpret_cast<const unw_word_t*>(address);
  return 0;
}

bool step_with_libunwind(arch::Registers& at) {
  unw_context_t context = {};
  context.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(at.pc);
  context.uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(at.sp);
  context.uc_mcontext.gregs[REG_RBP] = static_cast<greg_t>(at.fp);
  unw_cursor_t cursor;
  unw_word_t pc = 0;
  unw_word_t sp = 0;
  unw_word_t fp = 0;
  if (init_local(&cursor, &context) < 0 || step(&cursor) <= 0 ||
      get_reg(&cursor, UNW_REG_IP, &pc) < 0 || get_reg(&cursor, UNW_REG_SP, &sp) < 0)
    return false;
  get_reg(&cursor, UNW_X86_64_RBP, &fp);
  const bool was_interrupted = is_signal_frame(&cursor) > 0;
  // With no unwind table, libunwind follows the frame pointer but only guesses the stack pointer.
  const bool follows_fp = !was_interrupted && sp == at.sp + 16 && at.fp > at.sp;
  // Every other address in a chain is one past its instruction.
  at = {pc + was_interrupted, follows_fp ? at.fp + 16 : sp, fp};
  return true;
}

bool step_out(arch::Registers& at) {
  const bool was_ours = is_our_walk;
  is_our_walk = true;
  const bool has_stepped = step_with_libunwind(at);
  is_our_walk = was_ours;
  return has_stepped;
}

// libunwind's first call opens the pipe. Closing it would leave libunwind with numbers that become
// the program's files. But if it cannot be opened, libunwind tries again when it needs one.
unw_accessors_t* start_without_pipe(decltype(&unw_get_accessors) start, unw_addr_space_t space) {
  // The limit is the whole process's, so beside another thread the pipe is the lesser harm.
  const auto* const is_alone =
      static_cast<const char*>(dlsym(RTLD_DEFAULT, "__libc_single_threaded"));
  rlimit usual = {};
  if ((is_alone && !*is_alone) || system_call(SYS_getrlimit, RLIMIT_NOFILE, &usual) != 0)
    return start(space);
  const rlimit none = {0, usual.rlim_max};
  system_call(SYS_setrlimit, RLIMIT_NOFILE, &none);
  unw_accessors_t* const accessors = start(space);
  system_call(SYS_setrlimit, RLIMIT_NOFILE, &usual);
  return accessors;
}

}  // namespace

void load_libunwind() {
  // Never linked, and never global: its _Unwind_* functions would break pthread_exit and cancel.
  void* const library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
  if (!library) return static_cast<void>(dlerror());
  init_local = TICKTREE_SYMBOL(library, unw_init_local);
  step = TICKTREE_SYMBOL(library, unw_step);
  get_reg = TICKTREE_SYMBOL(library, unw_get_reg);
  is_signal_frame = TICKTREE_SYMBOL(library, unw_is_signal_frame);
  const auto get_accessors = TICKTREE_SYMBOL(library, unw_get_accessors);
  const auto* const space = TICKTREE_SYMBOL(library, unw_local_addr_space);
  if (init_local && step && get_reg && is_signal_frame && get_accessors && space) {
    const int error = errno;
    unw_accessors_t* const accessors = start_without_pipe(get_accessors, *space);
    errno = error;
    usual_access = accessors->access_mem;
    arch::store(accessors->access_mem, &access_memory);
    runtime::ticktree_set_hard_step_(step_out);
  }
  dlerror();
}

}  // namespace ticktree::heap
#else
void ticktree::heap::load_libunwind() {}
#endif
