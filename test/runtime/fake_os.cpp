#include "test/runtime/fake_os.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace ticktree::test {

FakeOs fake;

void in_own_process(void (*test)()) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    test();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace ticktree::test

extern "C" void ticktree_call_on_stack(void* argument, void (*function)(void*), void* /*top*/) {
  function(argument);
}

namespace ticktree::os {
namespace {

using test::fake;
using test::FakeOs;

constexpr std::size_t kMostFileBytes = 64 << 20;
constexpr std::size_t kStubBytes = 1 << 20;

alignas(4096) std::uint8_t file_bytes[kMostFileBytes];
std::uint64_t file_size;
alignas(4096) std::uint8_t stub_bytes[kStubBytes];

template <typename Array>
bool lies_in(uintptr_t address, const Array& array) {
  return address - reinterpret_cast<uintptr_t>(&array) <= sizeof array - sizeof(uintptr_t);
}

}  // namespace

// From the heap, where AddressSanitizer sees each block's bounds.
void* Memory::allocate(size_t bytes) {
  void* block = nullptr;
  return posix_memalign(&block, 4096, bytes) == 0 ? std::memset(block, 0, bytes) : nullptr;
}
void* Memory::allocate_for_good(size_t bytes) { return allocate(bytes); }
void Memory::release(void* block, size_t /*bytes*/) { std::free(block); }

void call_protected(void (*function)(void*), void* argument, void* /*stack_top*/) {
  function(argument);
}
void wait_while(uint32_t& /*word*/, uint32_t /*value*/) { FAIL() << "a lock was taken twice"; }
void wake_one(uint32_t& /*word*/) {}
void back_off(unsigned /*attempt*/) {}
bool has_thread_storage() { return true; }
uint64_t clock_ns() { return fake.now_ns += 10; }
uint64_t unix_ns() { return fake.now_ns; }
uint32_t process_id() { return 100; }
uint32_t thread_id() { return 100; }
int32_t restart_offset() { return 0; }
bool thread_is_gone(uint32_t /*id*/) { return false; }
void read_thread_name(uint32_t /*id*/, char* /*name*/) {}
const char* environment(const char* /*name*/) { return nullptr; }
bool is_same_path(format::Text /*left*/, format::Text /*right*/) { return false; }
void warn(const char* text) { std::fputs(text, stderr); }
void append_to_file(const char* /*path*/, format::Text /*text*/) {}
void watch_this_thread() {}

File::Created File::create(const char* /*path*/) {
  path_[0] = 't';
  return Created::kYes;
}
bool File::open(const char* /*path*/, bool /*writable*/) { return false; }
void File::close() { path_[0] = 0; }
bool File::reserve(uint64_t offset, uint64_t size) {
  if (offset + size > fake.disk_bytes) return false;
  file_size = std::max(file_size, offset + size);
  return true;
}
bool File::write(uint64_t offset, const void* data, size_t size) {
  return reserve(offset, size) && std::memcpy(file_bytes + offset, data, size);
}
size_t File::read(uint64_t offset, void* data, size_t size) {
  std::memcpy(data, file_bytes + offset, size);
  return size;
}
void File::expect_writes(uint64_t /*offset*/, uint64_t /*size*/) {}
void* File::map(uint64_t offset, size_t /*size*/) { return file_bytes + offset; }
uint64_t File::size() { return file_size; }
void File::cut(uint64_t size) { file_size = size; }
bool File::is_in_use() { return true; }
void File::end_use() {}
void unmap(void* /*block*/, size_t /*size*/) {}
void* move_mapping(void* block, void* /*onto*/, size_t /*size*/) { return block; }
void make_private(void* /*block*/, size_t /*size*/) {}
bool rename_file(const char* /*from*/, const char* /*to*/) { return false; }

bool find_module(uintptr_t address, LoadedModule& module) {
  module = {fake.address(0),  fake.address(FakeOs::kCodeBytes),
            fake.address(0),  fake.fingerprint,
            nullptr,          0,
            nullptr,          "fake",
            fake.is_permanent};
  return lies_in(address, fake.code);
}
void describe_module(const LoadedModule& /*module*/, ModuleFile& file) { file = {"fake", 0, 0}; }
uint32_t fingerprint_at(uintptr_t address) {
  return lies_in(address, fake.code) ? fake.fingerprint : 0;
}

FrameRule frame_rule(uintptr_t return_address, CodeRange& function) {
  const uintptr_t start = (return_address - 1) & ~(FakeOs::kFunctionBytes - 1);
  function =
      lies_in(start, fake.code) ? CodeRange{start, start + FakeOs::kFunctionBytes} : CodeRange{};
  const auto found = fake.rules.find(return_address);
  return found == fake.rules.end() ? FrameRule{} : found->second;
}

bool set_code_writable(uintptr_t /*address*/, bool /*is_writable*/) { return true; }

bool write_code(uintptr_t address, const void* bytes, size_t size) {
  return fake.is_code_writable && std::memcpy(reinterpret_cast<void*>(address), bytes, size);
}
uintptr_t allocate_code_near(const LoadedModule& /*module*/, size_t code_bytes, size_t data_bytes) {
  const bool fits = code_bytes + data_bytes <= kStubBytes &&
                    mprotect(stub_bytes, kStubBytes, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
  return fits ? reinterpret_cast<uintptr_t>(stub_bytes) : 0;
}
bool is_readable(uintptr_t address) {
  return lies_in(address, fake.code) || lies_in(address, fake.stack);
}
bool is_on_own_stack(uintptr_t address) { return lies_in(address, fake.stack); }

}  // namespace ticktree::os
