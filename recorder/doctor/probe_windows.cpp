// The probe calls the hooks by hand. Linking the runtime would start it in every command.
#include <intrin.h>
#include <windows.h>

#include "recorder/doctor/probe.h"
#include "recorder/launch/installation.h"

#ifdef __MINGW32__
#define _ReturnAddress() __builtin_return_address(0)
#endif

namespace ticktree::recorder {
namespace {

using Hook = void (*)(void* function, void* call_site);

Hook enter;
Hook leave;

template <std::uint64_t kCallsMade>
__declspec(noinline) void hooked() {
  enter(reinterpret_cast<void*>(&hooked<kCallsMade>), _ReturnAddress());
  for (std::uint64_t call = kCallsMade; call; --call) hooked<0>();
  leave(reinterpret_cast<void*>(&hooked<kCallsMade>), _ReturnAddress());
}

}  // namespace

int run_probe() {
  const HMODULE runtime = LoadLibraryW(runtime_library().c_str());
  if (!runtime) return 1;
  const auto find = [runtime](const char* name) {
    return reinterpret_cast<Hook>(reinterpret_cast<void (*)()>(GetProcAddress(runtime, name)));
  };
  enter = find(toolchain::kPortableHooks[0].c_str());
  leave = find(toolchain::kPortableHooks[1].c_str());
  if (!enter || !leave) return 1;
  hooked<kProbeCalls - 1>();
  return 0;
}

}  // namespace ticktree::recorder
