#include "runtime/heap/linux/libunwind.h"

#if __has_include(<libunwind-x86_64.h>) && defined(__x86_64__)
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind-x86_64.h>
#include <sys/stat.h>

#include "runtime/heap_bridge.h"
#include "runtime/os/linux/syscall.h"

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

// libunwind's own tests an address by writing it to a pipe, whose descriptors the program may have
// closed and reused for its files.
int read_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int is_write,
                void* /*argument*/) {
  constexpr long kBadAddress = -14;
  if (is_write || address < 4096 ||
      system_call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof *value) == kBadAddress)
    return -UNW_EINVAL;
  *value = *reinterpret_cast<const unw_word_t*>(address);
  return 0;
}

bool step_out(arch::Registers& at) {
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

void close_if_pipe(int file) {
  struct stat status = {};
  if (system_call(SYS_fstat, file, &status) == 0 && S_ISFIFO(status.st_mode))
    system_call(SYS_close, file);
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
  int next_files[2] = {};
  if (!init_local || !step || !get_reg || !is_signal_frame || !get_accessors || !space ||
      system_call(SYS_pipe2, next_files, O_CLOEXEC) != 0)
    return static_cast<void>(dlerror());

  // Its first call opens the pipe, on the descriptors that ours has just shown to be next.
  for (const int file : next_files) system_call(SYS_close, file);
  get_accessors(*space)->access_mem = read_memory;
  for (const int file : next_files) close_if_pipe(file);
  runtime::ticktree_set_hard_step_(step_out);
}

}  // namespace ticktree::heap
#else
void ticktree::heap::load_libunwind() {}
#endif
