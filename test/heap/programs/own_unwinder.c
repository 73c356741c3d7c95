/* Uses libunwind itself, linked or not, once its own files have the lowest descriptors. */
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define QUOTE(name) #name
#define FIND(name) ((__typeof__(&name))dlsym(library, QUOTE(name)))

int main(void) {
  const int files[2] = {open("data", O_RDWR), open("data", O_RDWR)};
  void* const library = dlopen("libunwind.so.8", RTLD_NOW);
  unw_context_t context;
  unw_cursor_t cursor;
  unw_word_t value = 0;
  FIND(unw_tdep_getcontext)(&context);
  FIND(unw_init_local)(&cursor, &context);
  const int stepped = FIND(unw_step)(&cursor);
  FIND(unw_get_reg)(&cursor, UNW_X86_64_RBX, &value);
  const int written = FIND(unw_set_reg)(&cursor, UNW_X86_64_RBX, value);

  /* In code without a table, it tests each address with its pipe. */
  context.uc_mcontext.gregs[REG_RIP] = (greg_t)&value;
  FIND(unw_init_local)(&cursor, &context);
  FIND(unw_step)(&cursor);

  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  printf("%d %d %ld %ld %d %lu\n", stepped, written, lseek(files[0], 0, SEEK_CUR),
         lseek(files[1], 0, SEEK_CUR), files[0], limit.rlim_cur);
  return 0;
}
