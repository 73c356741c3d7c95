// Four named threads count primes, and each gets a harder share than the one before.
//
//   ticktree cc g++ -O2 -g -pthread threads.cpp -o threads
//   ticktree run ./threads
#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

constexpr int kWorkers = 4;
constexpr int kBlocksPerWorker = 50;
constexpr int kBlockSize = 5000;

std::atomic<int> primes;

[[gnu::noinline]] bool is_odd_prime(int number) {
  for (int divisor = 3; divisor * divisor <= number; divisor += 2) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

[[gnu::noinline]] int count_primes(int first, int last) {
  int count = first == 0 ? 1 : 0;  // 2
  for (int number = first + 1; number < last; number += 2) count += is_odd_prime(number) ? 1 : 0;
  return count;
}

void work(int worker) {
  pthread_setname_np(pthread_self(), ("worker-" + std::to_string(worker)).c_str());
  for (int block = worker * kBlocksPerWorker; block < (worker + 1) * kBlocksPerWorker; ++block) {
    primes += count_primes(block * kBlockSize, (block + 1) * kBlockSize);
  }
}

int main() {
  std::vector<std::thread> workers;
  workers.reserve(kWorkers);
  for (int worker = 0; worker < kWorkers; ++worker) workers.emplace_back(work, worker);
  for (std::thread& worker : workers) worker.join();
  std::printf("%d primes below %d.\n", primes.load(), kWorkers * kBlocksPerWorker * kBlockSize);
}
