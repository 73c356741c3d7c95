// A small server with planted faults, whose right answers are known.
//
//   server [REQUESTS_PER_WORKER [CRASH_AT]]      default 3000, so 9000 requests in all
//
// With the default: 93 requests throw; checksum is called 35628 times (26721 by encode, 8907
// by Cache::lookup); request 1234 rebuilds the index while it holds the lock, stalling the
// other workers; request 2500 sleeps 15 ms; 89 sessions (22784 bytes) leak.
// Build with -DROUNDS=16 for a version in which checksum, and nothing else, got slower.
#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define NOINLINE __attribute__((noinline))
#ifndef ROUNDS
#define ROUNDS 8
#endif

struct Session {
  char state[256];
};

struct Request {
  int id;
  std::vector<std::string> fields;
};

int crash_at = -1;
thread_local Session* volatile last_session;
thread_local volatile unsigned sink;

NOINLINE unsigned checksum(const std::string& text) {
  unsigned hash = 2166136261u;
  for (int round = 0; round < ROUNDS; ++round)
    for (const char *c = text.data(), *end = c + text.size(); c != end; ++c)
      hash = (hash ^ *c) * 16777619u;
  return hash;
}

NOINLINE std::string encode(const std::string& field) {
  return "<" + field + std::to_string(checksum(field));
}

NOINLINE void validate(int id) {
  if (id % 97 == 0) throw std::runtime_error("bad request");
}

NOINLINE Request parse(int id) {
  validate(id);
  return {id,
          {"method=GET /api/v1/items", "account=account-number-" + std::to_string(id % 64),
           "accept=application/json"}};
}

class Cache {
 public:
  NOINLINE unsigned lookup(const Request& request) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (request.id == 1234) rebuild_index();
    return entries_[request.fields[1]] += checksum(request.fields[1]);
  }

 private:
  NOINLINE void rebuild_index() {
    unsigned state = 1;
    for (int i = 0; i < 16000000; ++i) state = (state * 1664525u + 1013904223u) ^ (state >> 7);
    sink = state;
  }

  std::mutex mutex_;
  std::map<std::string, unsigned> entries_;
} cache;

NOINLINE void open_session(int id) {
  last_session = new Session;
  if (id % 100 != 1) delete last_session;
  last_session = nullptr;
}

NOINLINE void fetch_remote(int id) {
  sink = id;
  if (id == 2500) std::this_thread::sleep_for(std::chrono::milliseconds(15));
}

NOINLINE void render(const Request& request) {
  std::string page;
  for (const std::string& field : request.fields) page += encode(field);
  if (request.id == crash_at) std::abort();
  sink = page.size();
}

NOINLINE void on_error() { sink = 0; }

NOINLINE void handle(int id) {
  try {
    const Request request = parse(id);
    open_session(id);
    cache.lookup(request);
    fetch_remote(id);
    render(request);
  } catch (const std::exception&) {
    on_error();
  }
}

NOINLINE void work(int worker, int requests) {
  pthread_setname_np(pthread_self(), ("worker-" + std::to_string(worker)).c_str());
  for (int i = 0; i < requests; ++i) handle(worker * requests + i);
}

int main(int argc, char** argv) {
  const int requests = argc > 1 ? std::atoi(argv[1]) : 3000;
  if (argc > 2) crash_at = std::atoi(argv[2]);
  std::vector<std::thread> workers;
  for (int worker = 0; worker < 3; ++worker) workers.emplace_back(work, worker, requests);
  for (std::thread& worker : workers) worker.join();
  std::puts("ok");
}
