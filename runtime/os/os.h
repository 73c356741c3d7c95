// All that the runtime asks of the operating system. Nothing here allocates from the host's heap,
// is a cancellation point or raises a signal. Unless marked "anywhere", a function may only be
// called under `call_protected`.
#pragma once

#include "runtime/arch/arch.h"
#include "runtime/arch/frame_rule.h"
#include "trace/format/fields.h"

#ifdef _WIN32
#include "runtime/os/windows/per_thread.h"
#else
// Initial-exec, since any other model may allocate on a thread's first access.
#define TICKTREE_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
namespace ticktree::os {
template <typename T>
using PerThread = T;  // The type of a TICKTREE_THREAD_LOCAL variable in portable code.
}  // namespace ticktree::os
#endif

namespace ticktree::os {

constexpr size_t kMaxPath = 4096;

// Zeroed pages, or null. Anywhere.
struct Memory {
  static void* allocate(size_t bytes);
  static void release(void* block, size_t bytes);
  // Never released. What there is one of for each thread or fiber comes from here.
  static void* allocate_for_good(size_t bytes);
};

// Calls `function` on the given stack, which may be null for the current one, with no signal
// handler able to run, and with errno and the vector state kept. Anywhere.
void call_protected(void (*function)(void*), void* argument, void* stack_top);

void wait_while(uint32_t& word, uint32_t value);  // May return early.
void wake_one(uint32_t& word);
// Waits a little, and longer as `attempt` grows. Anywhere.
void back_off(unsigned attempt);
#ifdef _WIN32
// Windows kills the other threads, whatever locks they hold, before the last destructors run.
bool others_were_killed();
constexpr bool has_thread_storage() { return true; }
constexpr bool kMarksHandledFaults = true;  // See windows/crash.h.

// For each turn of a loop that waits for another thread, which Windows may have stopped. Giving up
// returns from `call_protected`, as `wait_while` may too; see windows/stopped_threads.h.
class Patience {
 public:
  void give_up_if_hopeless();
  uint64_t waited_ns();  // Since the first call.

 private:
  uint64_t last_ns_ = 0;
  uint64_t waited_ns_ = 0;
  unsigned looks_ = 0;
  unsigned bad_looks_ = 0;  // The latest in a row that found a protected thread stopped.
};
#else
// A static program runs its ifunc resolvers before it has any. Anywhere.
bool has_thread_storage();

bool is_privileged();  // Set-uid, or the like.

// Zeroed pages that forked children share with their parent, or null.
void* allocate_shared(size_t bytes);

struct Patience {
  void give_up_if_hopeless() {}
};

constexpr bool kMarksHandledFaults = false;

constexpr bool others_were_killed() { return false; }
#endif

uint64_t clock_ns();  // Monotonic. Anywhere.
uint64_t unix_ns();

#ifndef _WIN32
// Set while the thread runs our own signal handler, which may have interrupted a replacement that
// the host has for a function of libc. `clock_ns` then goes to the kernel.
extern TICKTREE_HIDDEN TICKTREE_THREAD_LOCAL bool is_interrupting;
#endif

// What the scheduler has given the calling thread. All zero if that cannot be told.
struct ThreadUse {
  uint64_t cpu_ns;
  uint64_t yields;  // Switches that it asked for.
  uint64_t preemptions;
};
ThreadUse thread_use();

bool counter_is_fit();  // Steady, the same on every core, and ours to read.

// From the thread pointer to the word that names the thread's restartable sequence to the kernel.
// It is the same in every thread, or 0 if libc has not registered the calling one.
#ifdef TICKTREE_HAS_FENTRY
int32_t restart_offset();
#else
constexpr int32_t restart_offset() { return 0; }
#endif

// --- The process and its threads

uint32_t process_id();
uint32_t parent_process_id();
uint32_t thread_id();
bool thread_is_gone(uint32_t id);
// `name` holds format::kThreadNameBytes. It stays as it is if the thread has none.
void read_thread_name(uint32_t id, char* name);

const char* environment(const char* name);  // Null if unset, or if the program is privileged.
format::Text program_name();
size_t read_command_line(char* text, size_t capacity);  // Arguments end in zeros.
size_t read_host_name(char* text, size_t capacity);
size_t read_current_folder(char* text, size_t capacity);
bool is_absolute(const char* path);
bool is_same_path(format::Text left, format::Text right);
uint64_t resident_bytes();  // 0 if it cannot be told.
bool has_heap_library();

// One line on the standard error that the process started with, if it still has that.
void warn(const char* text);

// Adds text to the end of a file, which is created if need be and is not kept open.
void append_to_file(const char* path, format::Text text);

// Has the OS make the calls of upcalls.h, and clear `wiped` in a forked child.
void watch_process(void* wiped, size_t size);
void watch_this_thread();
// Takes a number or a name such as "USR2". False if no such signal can be caught.
bool call_on_signal(const char* signal, void (*handler)(int));

// --- Files

// Survives a host that closes or reuses descriptors. Writes may come from several threads.
class File {
 public:
  enum class Created { kYes, kExists, kNoFolder, kFailed };

  // Never replaces a file. While we live, others can tell that it is in use.
  Created create(const char* path);
  bool open(const char* path, bool writable);
  void close();
  bool is_open() const { return path_[0] != 0; }

  bool write(uint64_t offset, const void* data, size_t size);
  size_t read(uint64_t offset, void* data, size_t size);
  bool reserve(uint64_t offset, uint64_t size);        // So that later writes there find room.
  void expect_writes(uint64_t offset, uint64_t size);  // A hint; the file's size stays.
  void* map(uint64_t offset, size_t size);  // Shared with the file; null if it cannot be.
  uint64_t size();
  void cut(uint64_t size);  // Never into a part that is mapped.
  bool is_in_use();         // By a process that created it.
  void end_use();           // Even if forked children still have it open.
  const char* path() const { return path_; }

 private:
  intptr_t handle();
  bool adopt(intptr_t handle, const char* path);
  bool is_ours(intptr_t handle) const;

  intptr_t handle_;
  uint64_t device_;
  uint64_t serial_;
  char path_[kMaxPath];
};

void unmap(void* block, size_t size);
void make_private(void* block, size_t size);  // Swaps a mapping for zeros that go nowhere.
// Moves a mapping onto another of the same size, and returns where it is now.
void* move_mapping(void* block, void* onto, size_t size);
bool rename_file(const char* from, const char* to);
void remove_file(const char* path);

// --- Code

struct LoadedModule {
  uintptr_t start;
  uintptr_t end;
  uintptr_t bias;
  uint32_t fingerprint;  // Differs between modules that take the same address in turn.
  const uint8_t* build_id;
  size_t build_id_size;
  const void* unwind_table;
  const char* loader_name;
  bool is_permanent;
};

struct ModuleFile {
  char path[kMaxPath];
  uint64_t size;
  uint64_t modified_ns;
};

bool find_module(uintptr_t address, LoadedModule& module);
void describe_module(const LoadedModule& module, ModuleFile& file);
// Of the module that holds `address` now. Anywhere, but it may use vector registers.
uint32_t fingerprint_at(uintptr_t address);

struct CodeRange {
  uintptr_t start;
  uintptr_t end;
};

// How to find the frame of the code that a call returns to, and that function's extent, or zeros.
FrameRule frame_rule(uintptr_t return_address, CodeRange& function);
// Other threads may be running the code. Up to 8 bytes within one cache line change at once, or on
// Arm one instruction. False if the system does not allow that.
bool write_code(uintptr_t address, const void* bytes, size_t size);
bool set_code_writable(uintptr_t address, bool is_writable);  // Its page, for many changes at once.
// Zeroed pages for `write_code`, followed by as many of data, which a forked child gets as zeros.
// They lie within reach of a direct call from all of the module. 0 if there is no room.
uintptr_t allocate_code_near(const LoadedModule& module, size_t code_bytes, size_t data_bytes);
bool is_readable(uintptr_t address);

// Whether the address is on the stack that the system gave the calling thread, and not a fiber's.
bool is_on_own_stack(uintptr_t address);

struct StackRange {
  uintptr_t low;
  uintptr_t base;
};

// The stack that is in use, if it holds `address`, or zeros. It is asked of the system only where
// code has no unwind tables to tell it.
#if defined(_WIN32) && !defined(_WIN64)
StackRange stack_around(uintptr_t address);
#else
constexpr StackRange stack_around(uintptr_t /*address*/) { return {}; }
#endif

}  // namespace ticktree::os
