// What the OS layer tells the rest of the runtime. lifecycle/ defines these.
#pragma once

namespace ticktree::runtime::upcall {

void on_load();
void on_exit();
void on_fork_child();
void on_thread_exit();
void on_crash();  // Anywhere, even in the runtime.

// A thread was stopped while it held one of our locks, so nothing more can be recorded.
void on_recording_abandoned();
void on_thread_abandoned();  // The calling thread has noticed that.

}  // namespace ticktree::runtime::upcall
