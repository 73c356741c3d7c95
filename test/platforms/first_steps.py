#!/usr/bin/env python3
"""first_steps.py 'COMPILER FLAGS'...: builds, records and checks one program as a user would.

It uses each given command through `ticktree cc`, and then CMake's default generator and compiler,
optimised and not. It needs only Python and `ticktree` on PATH, so it runs on Windows too.
"""
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).with_name("programs") / "portable.cpp"
EDGES = {("main", "work"): 1, ("work", "Round"): 200, ("Round", "leaf"): 200,
         ("Round", "fail"): 200, ("work", "after"): 200}
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(portable CXX)
find_package(ticktree REQUIRED)
add_executable(portable portable.cpp)
set_target_properties(portable PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_SOURCE_DIR}>)
ticktree_instrument(portable)
"""


def check(*builds: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(SOURCE, folder)
        (Path(folder) / "CMakeLists.txt").write_text(PROJECT)
        for command in (*builds, ["ticktree", "run", "./portable"]):
            subprocess.run(command, cwd=folder, check=True)
        report = json.loads(subprocess.check_output(["ticktree", "report", "--format", "json"],
                                                    cwd=folder))
    names = {row["id"]: row["name"] for row in report["functions"]}
    edges: Counter[tuple[str, str]] = Counter()
    for edge in report["edges"]:
        edges[names[edge["caller"]], names[edge["callee"]]] += edge["calls"]
    if {pair: edges[pair] for pair in EDGES} != EDGES:
        sys.exit(f"{' '.join(builds[0])}: the profile has {dict(edges)}")


def main() -> None:
    for compiler in map(str.split, sys.argv[1:]):
        output = ["/Fe:portable.exe"] if compiler[0].endswith("cl") else ["-o", "portable"]
        check(["ticktree", "cc", *compiler, SOURCE.name, *output])
    for configuration in ("RelWithDebInfo", "Debug"):
        check(["cmake", "-B", "build", f"-DCMAKE_BUILD_TYPE={configuration}"],
              ["cmake", "--build", "build", "--config", configuration])


if __name__ == "__main__":
    main()
