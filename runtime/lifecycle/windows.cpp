// The life of the runtime's DLL, and the features that follow modules as Windows loads them.
#include "runtime/features/crash/windows.h"
#include "runtime/base/settings.h"
#include "runtime/features/heap/windows/heap.h"
#include "runtime/features/imports/windows/imports.h"
#include "runtime/features/sampling/windows/inboxes.h"
#include "runtime/hooks/protected.h"
#include "runtime/hooks/windows/quick_path.h"
#include "runtime/hooks/windows/redirect.h"
#include "runtime/os/upcalls.h"
#include "runtime/os/windows/loader.h"
#include "runtime/os/windows/process.h"
#include "runtime/os/windows/stopped_threads.h"
#include "runtime/os/windows/upcalls.h"

namespace ticktree::runtime {
namespace {

void attach(HINSTANCE self, bool is_process_start) {
  os::attach_to_process(self);
#ifdef _WIN64
  os::prepare_redirection();
#endif
  os::prepare_thread_stops();
  os::read_import_choice();
  os::watch_modules(is_process_start);
  upcall::on_load();
  if (settings.mode == format::Mode::kFlight) os::watch_faults();
  os::publish_untimed_imports();
}

}  // namespace

void upcall::on_module_load(os::Image image, bool is_late) {
  os::defer_thread_stops_of(image);
  os::follow_heap_of(image);
  os::time_imports_of(image);
  if (is_late) os::publish_untimed_imports();
}

void upcall::on_module_unload(uintptr_t start, uintptr_t end) { close_quick_path(start, end); }

// Going protected reads the thread's samples, while their module can still be named.
void upcall::before_module_removal() {
  if (has_unread_samples()) protect([](Thread& /*thread*/) {});
}

void upcall::before_module_unmap() { await_inbox_readers(); }

void upcall::on_thread_stop(uint32_t id, bool is_under_way) { spare_thread(id, is_under_way); }

#ifdef _WIN64
uintptr_t upcall::undo_redirection(uintptr_t address) { return os::undo_redirection(address); }
#endif

}  // namespace ticktree::runtime

extern "C" BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void* is_implicit) {
  namespace runtime = ticktree::runtime;
  if (reason == DLL_PROCESS_ATTACH) runtime::attach(self, is_implicit != nullptr);
  if (reason == DLL_THREAD_DETACH) runtime::upcall::on_thread_exit();
  if (reason == DLL_PROCESS_DETACH) ticktree::os::forget_faults();
  if (reason == DLL_PROCESS_DETACH) runtime::upcall::on_exit();
  return TRUE;
}
