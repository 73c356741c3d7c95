#include "test/runtime/fake_program.h"

#include <cstring>

#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/hooks/calibration.h"
#include "runtime/hooks/code_edit.h"
#include "runtime/hooks/hook.h"
#include "runtime/output/journal.h"
#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "runtime/sites/sites.h"
#include "runtime/stream/threads.h"
#include "trace/format/decoder.h"
#include "trace/format/sizes.h"

// What lifecycle/ and the real hooks would define.
namespace ticktree::runtime {

void upcall::start_recording(HookShape /*shape*/) {
  if (gate.started) return;
  process->clock = format::Clock::kOs;
  open_sites();
  prepare_stand_ins();
  open_storage(false);
  open_slots(false);
  open_journal();
  gate.recording = gate.started = 1;
}
bool upcall::may_have_been_off_cpu(const Thread& /*thread*/) { return false; }
bool upcall::try_record_off_cpu(Thread& /*thread*/) { return false; }
uint64_t upcall::before_protection(const Thread& /*thread*/) { return 0; }
void upcall::wake() {}
uint64_t upcall::claim_waking() { return 0; }
EntryHook upcall::find_entry_hook(uintptr_t /*code_start*/) { return {}; }
void upcall::after_protection() {}
void upcall::on_stream_open(Thread& /*thread*/) {}
void upcall::on_protection_begin(Thread& /*thread*/, uint64_t /*before*/) {}
void upcall::on_protection_end(Thread& /*thread*/) {}
void upcall::on_ring_start(Thread& /*thread*/) {}
void upcall::on_ring_end(Thread& /*thread*/, uint32_t /*words*/) {}
void upcall::on_new_markup(Thread& /*thread*/, const Call& /*call*/, bool /*is_region*/) {}
void upcall::on_missed_exit(uintptr_t /*function*/) {}
void learn_probe(Thread& /*thread*/, const Call& /*call*/) {}
HookKind kind_of_hook(uintptr_t address) {
  return address == test::kFakeHook ? HookKind::kBareEntry : HookKind::kNone;
}

}  // namespace ticktree::runtime

namespace ticktree::test {
namespace {

constexpr std::int32_t kWord = sizeof(std::uintptr_t);
constexpr std::int32_t kFrameWords = 4;  // With the return address.
constexpr FrameRule kAtEitherEnd = {kWord, -kWord, 0, false, FrameRule::kExact};
constexpr FrameRule kInBody = {kFrameWords * kWord, -kWord, 0, false, FrameRule::kExact};

void write_hook_call(std::uintptr_t end) {
  const auto displacement = static_cast<std::int32_t>(kFakeHook - end);
  *reinterpret_cast<std::uint8_t*>(end - 5) = 0xE8;
  std::memcpy(reinterpret_cast<void*>(end - 4), &displacement, sizeof displacement);
  fake.rules[end] = kAtEitherEnd;
}

struct Printer : format::NullVisitor {
  const FakeProgram& program;
  std::string text;

  char letter(std::uint32_t site) const {
    for (char function = 'a'; function <= 'z'; ++function) {
      if (program.first_site_of(function) == runtime::first_site_of(site)) return function;
    }
    return '?';
  }
  void enter(std::uint32_t site) {
    if (runtime::site_facts[site].marks & runtime::SiteFacts::kIsIndirect) text += '*';
    text += {letter(site), '('};
  }
  void leave(format::Code how) { text += how == format::kExit ? ")" : "!"; }
  void on(const format::event::Counted& counted) {
    text += letter(counted.site) + ("=" + std::to_string(counted.calls));
  }
};

}  // namespace

const std::uintptr_t kFakeHook = fake.address(FakeOs::kCodeBytes - 64);

FakeProgram::FakeProgram() {
  if (!runtime::settings.max_size) runtime::settings.max_size = format::kDefaultMaxSize;
  if (runtime::settings.mutes) runtime::open_counters(true);
  for (char function = 'a'; function <= 'z'; ++function) {
    write_hook_call(start_of(function) + kEntryBytes);
    write_hook_call(start_of(function) + kExitEnd);
  }
}

std::uintptr_t FakeProgram::start_of(char function) {
  return fake.address(static_cast<std::size_t>(function - 'a' + 1) * FakeOs::kFunctionBytes);
}

// A function has one call site for each callee.
void FakeProgram::call_without_hooks(char function) {
  const bool is_first = open_.empty();
  const std::uintptr_t return_address =
      is_first ? fake.address(16)
               : start_of(open_.back().function) + 20 + static_cast<std::uintptr_t>(function - 'a');
  fake.rules[return_address] = is_first ? FrameRule{.kind = FrameRule::kOutermost} : kInBody;
  std::uintptr_t* const slot =
      is_first ? std::end(fake.stack) - 8 : open_.back().return_slot - kFrameWords;
  *slot = return_address;
  open_.push_back({function, slot});
}

void FakeProgram::call(char function) {
  call_without_hooks(function);
  std::uintptr_t* const slot = open_.back().return_slot;
  runtime::enter(
      {{start_of(function) + kEntryBytes, reinterpret_cast<std::uintptr_t>(slot), 0}, *slot, 0});
}

void FakeProgram::give_back() {
  const Open call = open_.back();
  open_.pop_back();
  runtime::leave<runtime::HookShape::kBare>(
      {start_of(call.function) + kExitEnd, reinterpret_cast<std::uintptr_t>(call.return_slot), 0},
      0, false);
}

void FakeProgram::jump_out(std::size_t frames) { open_.resize(open_.size() - frames); }

std::uint32_t FakeProgram::first_site_of(char function) const {
  const runtime::KnownFunction* const known = runtime::function_at(start_of(function));
  return known ? known->first : 0;
}

void FakeProgram::mute(std::uint32_t first_site) {
  ASSERT_TRUE(runtime::mute_function(first_site));
  runtime::refresh_sites();
}

std::string FakeProgram::events() const {
  const auto ring = std::make_unique<format::Ring>(*runtime::this_thread->ring);
  const std::uint32_t size =
      format::append_counts(*ring, runtime::this_thread->load_state().index());
  Printer printer = {{}, *this};
  format::Decoder().decode(ring->words, ring->words + size, ring->header.start_ticks, true,
                           runtime::site_count(), printer);
  return printer.text;
}

}  // namespace ticktree::test
