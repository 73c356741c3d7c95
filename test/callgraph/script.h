// Traces written out as lists of events, with one tick to the nanosecond.
#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "callgraph/replay/recording.h"

namespace ticktree::test {

struct Step {
  enum Type {
    kEnter,
    kLeave,
    kValue,
    kMarker,
    kOverhead,
    kAllocate,
    kFree,
    kMutedCall,
    kBasicBlock,
    kNextThread
  } type;
  std::string name;  // One that starts with a capital is a region.
  std::uint64_t at;
  std::int64_t number = 0;
};

inline Step enter(std::string name, std::uint64_t at) {
  return {Step::kEnter, std::move(name), at};
}
inline Step leave(std::uint64_t at) { return {Step::kLeave, "", at}; }
inline Step value(std::string name, std::int64_t number, std::uint64_t at) {
  return {Step::kValue, std::move(name), at, number};
}
inline Step marker(std::string name, std::uint64_t at) {
  return {Step::kMarker, std::move(name), at};
}
inline Step muted_call(std::string name) { return {Step::kMutedCall, std::move(name), 0}; }
// All basic blocks are on line 0.
inline Step basic_block(std::string name, std::uint64_t at) {
  return {Step::kBasicBlock, std::move(name), at};
}
// The `ticks` before `at` were the runtime's.
inline Step overhead(std::int64_t ticks, std::uint64_t at) {
  return {Step::kOverhead, "", at, ticks};
}

// Blocks are 16 bytes.
inline Step allocate(std::int64_t address, std::uint64_t at) {
  return {Step::kAllocate, "", at, address};
}
inline Step release(std::int64_t address, std::uint64_t at) {
  return {Step::kFree, "", at, address};
}
// The steps after this are another thread's, and their time starts again.
inline Step next_thread() { return {Step::kNextThread, "", 0}; }

// Balanced, with recursion, long gaps and values.
std::vector<Step> random_steps(std::mt19937& random, std::size_t count);

// A raw trace, in a folder of its own.
class Script {
 public:
  explicit Script(const std::vector<Step>& steps, std::size_t steps_per_chunk = 1000,
                  format::HookCost cost = {});
  ~Script();

  callgraph::Recording open() const { return open(path); }
  callgraph::Recording open(const std::filesystem::path& file) const;
  callgraph::Profile profile(const callgraph::Query& query = {}) const;
  std::filesystem::path sealed() const;

  std::filesystem::path path;

 private:
  std::vector<std::string> names_;
};

callgraph::Query rules(const std::string& text);

// Throws if there is none.
const callgraph::Row& row(const callgraph::Profile& profile, const std::string& name);

// "main/parse 2 calls 30 self" for each node, sorted.
std::vector<std::string> paths(const callgraph::Profile& profile);

}  // namespace ticktree::test
