"""A value may be unknown, but never wrong: gdb reads an unoptimised build, and Ticktree the others.

TICKTREE_TEST_SEEDS=50 tries more programs, and every build on each.
"""
import json
import os
from pathlib import Path

import pytest
from random_signatures import program

SEEDS = int(os.environ.get("TICKTREE_TEST_SEEDS", "0"))
FUNCTIONS = 60
# With the least share of all values that has to be known. The rest are mostly never passed.
BUILDS = {"g++ -O2": 0.45, "clang++ -O2": 0.45, "clang++ -O0": 0.7}
MORE_BUILDS = {"g++ -O0": 0.9, "g++ -O3 -flto -fPIC": 0.3, "g++ -Os -gdwarf-4": 0.45,
               "g++ -O2 -finstrument-functions": 0.8,
               "g++ -O2 -gsplit-dwarf -fcf-protection": 0.45,
               "clang++ -O1 -gdwarf-4 -fstack-protector-all": 0.45,
               "clang++ -O3 -mavx2 -fno-omit-frame-pointer -gsplit-dwarf": 0.45,
               "clang++ -Os -flto -fuse-ld=lld": 0.3}


@pytest.mark.parametrize("seed", range(SEEDS or 1))
def test_random_signatures_read_as_in_gdb(workspace, seed):
    (workspace / "main.cpp").write_text(program(seed, FUNCTIONS))
    workspace.add(Path(__file__).parent / "programs" / "read_with_gdb.py")
    workspace.check("g++ -std=c++17 -g -w main.cpp -o plain")
    workspace.check("gdb -batch -nx -x read_with_gdb.py plain")
    expected = json.loads((workspace / "gdb.json").read_text())
    assert len(expected) == FUNCTIONS
    faults = []
    for build, least_share in (BUILDS | MORE_BUILDS if SEEDS else BUILDS).items():
        workspace.check(f"ticktree cc {build} -std=c++17 -g -w main.cpp -o program")
        workspace.check("ticktree run -q --args '*probe*' ./program")
        report = json.loads(workspace.check("ticktree report --format json").stdout)
        known = 0
        for call in report["slowest_calls"]:
            values = call.get("arguments", {}) | call.get("results", {})
            values.pop("this", None)
            known += len(values)
            truth = expected[call["name"]]
            faults += [f"{build}: {call['name']}: {name} is {value!r}, not {truth.get(name)!r}"
                       for name, value in values.items() if value != truth.get(name)]
        share = known / sum(map(len, expected.values()))
        print(f"{build}: {known} values known, {share:.0%}")
        if share < least_share:
            faults.append(f"{build}: only {share:.0%} of the values are known")
    assert not faults, "\n".join(faults)
