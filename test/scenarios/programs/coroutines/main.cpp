#include <coroutine>
#include <cstdio>
#include <cstdlib>

#define NOINLINE __attribute__((noinline))

struct Generator {
  struct promise_type {
    int value = 0;

    Generator get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) {
      value = next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { std::abort(); }
  };
  using Handle = std::coroutine_handle<promise_type>;

  Handle handle;
};

static volatile int sink;

NOINLINE void leaf() { sink = 1; }
NOINLINE int produce(int i) {
  leaf();
  return i * i;
}
NOINLINE void consume(int value) { sink = value; }
NOINLINE void after() { sink = 2; }

NOINLINE Generator squares(int count) {
  for (int i = 0; i < count; i++) co_yield produce(i);
}

NOINLINE void drain() {
  Generator::Handle handle = squares(5).handle;
  for (handle.resume(); !handle.done(); handle.resume()) consume(handle.promise().value);
  handle.destroy();
}

int main() {
  drain();
  after();
  std::puts("ok");
}
