"""Time and memory with 256 threads, 100,000 functions and hundreds of megabytes of DWARF."""
from collections.abc import Iterator
from functools import partial

from lab import BENCH, Lab, MeasurementError, quoted
from table import Row, ratio

FUNCTIONS_PER_FILE = 1000


def growth(lab: Lab, what: str, factor: int, small: str, large: str) -> Iterator[Row]:
    """Records and reads both programs. Costs may grow by `factor`, as the input does."""
    def cost(name: str, program: str) -> tuple[float, float]:
        lab.run(f"rm -f {name}.ticks")
        both = f"ticktree run -o {name}.ticks {program} && ticktree top --replay {name}.ticks"
        seconds = lab.run(f"/usr/bin/time -f %M -o peak sh -c '{both}'").seconds
        return seconds, int((lab.folder / "peak").read_text()) * 1024 / 1e6

    costs = lab.interleave({name: partial(cost, name, program)
                            for name, program in (("small", small), ("large", large))})
    for index, (quantity, unit) in enumerate((("time", "s"), ("memory", "MB"))):
        yield ratio(f"{quantity} of `run` and `top`, {what}",
                    [pair[index] for pair in costs["large"]],
                    [pair[index] for pair in costs["small"]], unit, must=factor)


def threads(lab: Lab) -> Iterator[Row]:
    program = lab.build_call_loop("loop", "ticktree cc gcc")
    yield from growth(lab, "256 threads against 32", 8,
                      f"{program} 100000 32", f"{program} 100000 256")
    lab.expect_calls("large.ticks", "leaf", 256 * 100000)


def functions(lab: Lab) -> Iterator[Row]:
    for part in range(100):
        names = [f"f{part}_{index}" for index in range(FUNCTIONS_PER_FILE)]
        (lab.folder / f"part{part:02}.c").write_text(
            "".join(f"static void {name}(void) {{}}\n" for name in names)
            + "__attribute__((constructor)) static void all(void) { for (int i = 0; i < 10; i++) {"
            + "".join(f"{name}();" for name in names) + "} }\n")
    lab.run("ticktree cc clang -g -c part*.c main.c && ticktree cc clang main.o part0?.o -o few"
            " && ticktree cc clang main.o part*.o -o many")
    yield from growth(lab, "100,000 functions against 10,000", 10, "./few", "./many")
    lab.expect_calls("large.ticks", "f99_999", 10)


def dwarf(lab: Lab) -> Iterator[Row]:
    lab.run("ticktree cc g++ -std=c++20 -g -fno-eliminate-unused-debug-types"
            f" -c {quoted(BENCH / 'programs/much_dwarf.cpp')}")
    for copies in (60, 600):
        lab.run(f"ticktree cc g++ main.c {'much_dwarf.o ' * copies} -o dwarf{copies}")
    megabytes = (lab.folder / "dwarf600").stat().st_size // 1_000_000
    if megabytes < 200:
        raise MeasurementError(f"the large binary has only {megabytes} MB")
    yield from growth(lab, f"a {megabytes} MB binary against a tenth", 10, "./dwarf60",
                      "./dwarf600")
    lab.expect_calls("large.ticks", "leaf", 600)


def measure(lab: Lab) -> Iterator[Row]:
    (lab.folder / "main.c").write_text("int main(void) { return 0; }\n")
    yield from threads(lab)
    yield from functions(lab)
    yield from dwarf(lab)
