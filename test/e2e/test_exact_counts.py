"""Seeded random programs: --adaptive gives the counts and edges of a run that times every call."""
import random

import pytest

from harness.installation import REPOSITORY

PLUGINS = REPOSITORY / "test/scenarios/programs/dlopen-address-reuse"
FUNCTIONS = 24
HEAD = r"""
#include <dlfcn.h>
#include <sys/wait.h>
#include <ticktree.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#define APART __attribute__((noinline))
#define BARE __attribute__((no_instrument_function, always_inline)) inline
struct Walk { unsigned seed; long steps; std::jmp_buf* target; };
using Function = void (*)(Walk&);
extern "C" void call_back(Function, Walk&, int depth);  // In a library without hooks.
extern const Function kTable[];
BARE unsigned next(Walk& walk) { return (walk.seed = walk.seed * 1664525U + 1013904223U) >> 12; }
static thread_local volatile unsigned sink;
APART void in_handler() { sink = 1; }
APART void on_signal(int) { in_handler(); sink = 2; }
APART void slow(Walk& walk) { for (int i = 0; i < 30000; ++i) sink = sink + i; --walk.steps; }
__attribute__((cold)) APART void seldom(Walk& walk) { --walk.steps; }
"""
TAIL = r"""
APART void run(unsigned seed, long steps) {
  Walk walk = {seed, steps, nullptr};
  while (walk.steps > 0) {
    try { kTable[next(walk) % 3](walk); } catch (int) { walk.target = nullptr; }
  }
}
int main() {
  signal(SIGUSR1, on_signal);
  std::thread other(run, 1, 300000);
  run(2, 300000);
  for (int i = 0; i < 4; ++i) {
    void* library = dlopen(i % 3 ? "./libalpha.so" : "./libomega.so", RTLD_NOW);
    reinterpret_cast<void (*)(int)>(dlsym(library, i % 3 ? "alpha_run" : "omega_run"))(30000);
    dlclose(library);
  }
  other.join();
  if (fork() == 0) return run(3, 100000), 0;
  wait(nullptr);
  run(4, 100000);
}
"""
LIBRARY = """
void call_back(void (*function)(void*), void* walk, int depth) {
  depth ? call_back(function, walk, depth - 1) : function(walk);
  __asm__ volatile("");
}
"""


def statement(generator, number):
    """Calls only go to higher numbers, but for a rare one back, so each walk ends."""
    callee = f"f{generator.randrange(number + 1, min(number + 9, FUNCTIONS))}"
    late = "walk.steps < 50000 && "  # By then the function is muted.
    return generator.choices([
        f"if (next(walk) % 2) {callee}(walk);",
        f"kTable[{number + 1} + next(walk) % {FUNCTIONS - number - 1}](walk);",
        f"if (next(walk) % 3 == 0) call_back({callee}, walk, next(walk) % 3);",
        f"if (next(walk) % 400 == 0) f{generator.randrange(number + 1)}(walk);",
        "if (next(walk) % 300 == 0) slow(walk);",
        f"if ({late}next(walk) % 100 == 0) {{ seldom(walk); {callee}(walk); }}",
        "if (next(walk) % 900 == 0 && !walk.target) throw 1;",
        f"if (!walk.target) try {{ {callee}(walk); }} catch (int) {{ {callee}(walk); }}",
        "if (next(walk) % 200 == 0 && walk.target) std::longjmp(*walk.target, 1);",
        "{ std::jmp_buf here; std::jmp_buf* const outer = walk.target; walk.target = &here;"
        f" if (!setjmp(here)) {callee}(walk); walk.target = outer; }}",
        "if (next(walk) % 900 == 0) raise(SIGUSR1);",
        f"if ({late}!walk.target && next(walk) % 9 == 0) {{ TICKTREE_REGION(\"r{number}\");"
        f" {callee}(walk); }}",
    ], weights=[8, 2, 2, 1, 2, 2, 1, 1, 1, 1, 1, 1])[0]


def random_program(seed):
    generator = random.Random(seed)
    names = [f"f{number}" for number in range(FUNCTIONS)]
    bodies = [" ".join(statement(generator, number) for _ in range(3)) if number + 1 < FUNCTIONS
              else "" for number in range(FUNCTIONS)]
    return "\n".join([
        HEAD, *(f"APART void {name}(Walk&);" for name in names),
        f"const Function kTable[] = {{{', '.join(names)}}};",
        *(f"void {name}(Walk& walk) {{ if (--walk.steps < 0) return; {body} sink = {number}; }}"
          for number, (name, body) in enumerate(zip(names, bodies))), TAIL])


def graph(profile):
    """Which function a signal interrupts is not known for a handler that is merely counted."""
    return {key: calls for key, calls in [*profile.calls.items(), *profile.edges.items()]
            if calls and key[1] != "on_signal"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("compiler", ["gcc", "clang", "--every-function gcc"])
def test_counts_and_edges_are_those_of_an_every_call_run(workspace, compiler, seed):
    (workspace / "random.cpp").write_text(random_program(f"{compiler} {seed}"))
    (workspace / "plain.c").write_text(LIBRARY)
    workspace.check("gcc -O2 -fPIC -shared plain.c -o libplain.so")
    workspace.add(*PLUGINS.glob("[ao]*.c"))
    for name in ("alpha", "omega"):
        workspace.check(f"ticktree cc {compiler} -O2 -g -fPIC -shared {name}.c -o lib{name}.so")
    cxx = compiler.replace("gcc", "g++").replace("clang", "clang++")
    workspace.check(f"ticktree cc {cxx} -O2 -g -pthread random.cpp ./libplain.so -o random")
    expected = graph(workspace.record("./random", "--mode summary"))
    for options in ("--adaptive", "--adaptive --mode summary --sampler timer", "--adaptive-exact"):
        profile = workspace.record("./random", options)
        assert graph(profile) == expected, options
        muted = [row for row in profile.json["functions"] if row.get("muted")]
        assert len(muted) >= 5 and not any(row["calls_are_lower_bound"] for row in muted)
