"""What a release promises its users, read off an installation.

`python3 -m harness.release PREFIX`, in test/, pins the release that is installed in PREFIX as
test/release/VERSION. The tests there then hold every later build to it.
"""
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness.installation import REPOSITORY, Installation
from harness.workspace import Workspace

RELEASES = REPOSITORY / "test" / "release"
TOUR = RELEASES / "programs" / "tour.c"
EVERYTHING = "--leaks --waits --imports getppid"
# A saved trace's name, and how it is recorded. "./by_line" is the tour with line times.
RECORDINGS = {
    "trace": "./tour",
    "everything": f"{EVERYTHING} ./by_line",
    "summary": "--mode summary --memory --waits --exports libc.so.6 ./tour",
    "flight": "--mode flight --max-size 1M --memory --waits --imports getppid ./by_line abort",
    "slowest": "--keep-slowest handle:2 ./tour",
    "adaptive": "--adaptive ./tour",
    "adaptive-exact": "--adaptive-exact --clock os ./tour",
    "rules": "--default off --collect handle --hide tiny ./tour",
}
READINGS = ("--no-fold", "--no-fold --raw", "--no-fold --replay", "--skip handle")


def options_of(workspace: Workspace, command: str) -> dict[str, list[str] | None]:
    """Each option, with None for a flag, and otherwise its choices, which may be empty."""
    completion = workspace.check("ticktree --bash-completion").stdout
    lines = workspace.check(f"ticktree {command} --help").stdout.split("Examples:")[0]
    options: dict[str, list[str] | None] = {}
    # CLI11 2.5 prints "-o, --output" where earlier ones print "-o,--output".
    for names, value in re.findall(r"^ +(-[\w-]+(?:, *-[\w-]+)*)( \S+)?", lines, re.MULTILINE):
        for name in re.split(", *", names):
            choices = re.search(rf" {command}:\S*{name}\) words='(.*?)'", completion)
            options[name] = (choices[1].split() if choices else []) if value else None
    return options


def symbols_of(workspace: Workspace, library: Path) -> list[str]:
    """As NAME@@VERSION for a default version, NAME@VERSION for another, or NAME."""
    rows = workspace.check(f"nm -D --defined-only '{library}'").stdout.splitlines()
    return sorted(name for _, kind, name in map(str.split, rows) if kind != "A")


def surface(workspace: Workspace, prefix: Path) -> dict[str, Any]:
    """The names that users' scripts, sources, build files and programs can depend on."""
    commands = re.findall(r"^  (\w+)  +[A-Z]", workspace.check("ticktree --help").stdout, re.M)
    macros = {}
    for language in ("c", "c++"):
        text = workspace.check(f"gcc $INCLUDES -include ticktree.h -dM -E -x {language} -").stdout
        macros[language] = sorted(re.findall(r"#define (TICKTREE_\w*[A-Z])\b", text))
    return {
        "commands": {command: options_of(workspace, command) for command in commands},
        "macros": macros,
        "symbols": {library.name: symbols_of(workspace, library)
                    for library in sorted(prefix.glob("lib*/libticktree*.so.1"))},
        "files": sorted(str(path.relative_to(prefix)) for path in prefix.rglob("*")
                        if not path.is_dir() and "doc" not in path.relative_to(prefix).parts),
    }


def build_tour(workspace: Workspace) -> None:
    # The trace holds the source's path, which is not to be the pinning machine's.
    for program, lines in (("tour", ""), ("by_line", "--lines tour.c")):
        workspace.add(TOUR)
        workspace.check(f"ticktree cc {lines} gcc -O1 -g -fdebug-prefix-map=$PWD=/tour -pthread"
                        f" tour.c -o {program}")


def record_tour(workspace: Workspace, name: str) -> None:
    result = workspace.run(f"ticktree run -q -o {name}.ticks {RECORDINGS[name]}")
    assert result.status == (134 if "abort" in RECORDINGS[name] else 0), result.stderr


def readings(workspace: Workspace, trace: Path) -> dict[str, Any]:
    """The JSON reports of a trace, without the diagnostics' wording, which may improve."""
    reports = {}
    for options in READINGS:
        report = json.loads(
            workspace.check(f"ticktree report --format json {options} '{trace}'").stdout)
        report["diagnostics"] = {row["name"]: {"count": row["count"], "severity": row["severity"]}
                                 for row in report["diagnostics"]}
        reports[options] = report
    return reports


def comparison(workspace: Workspace, folder: Path) -> dict[str, Any]:
    result = workspace.check(
        f"ticktree diff --format json '{folder}/trace.ticks' '{folder}/adaptive.ticks'")
    report: dict[str, Any] = json.loads(result.stdout)
    return report


def build_commands(workspace: Workspace, prefix: Path) -> dict[str, str]:
    """What `ticktree cc` makes of a build of the tour, with $PREFIX for the installation."""
    commands = {}
    for compiler in ("gcc", "clang", "--every-function gcc"):
        option, _, program = compiler.rpartition(" ")
        (workspace / "spy").write_text(
            f'#!/bin/sh\necho {program} "$@" > spied\nexec {program} "$@"\n')
        workspace.check(f"chmod +x spy; ticktree cc {option} ./spy -O1 -g -pthread tour.c -o tour")
        commands[compiler] = (workspace / "spied").read_text().strip()
    commands["pkg-config"] = workspace.check(
        "echo gcc -O1 -g -pthread -finstrument-functions tour.c -o tour $INCLUDES $LIBS"
    ).stdout.strip()
    return {way: line.replace(str(prefix), "$PREFIX") for way, line in commands.items()}


def _write(path: Path, content: dict[str, Any], levels: int) -> None:
    """Breaks lines down to so many levels, which leaves one row of a report on each."""
    def text(value: Any, level: int) -> str:
        if level == levels or not value or not isinstance(value, (dict, list)):
            return json.dumps(value)
        if isinstance(value, list):
            opening, rows, closing = "[", [text(item, level + 1) for item in value], "]"
        else:
            opening, closing = "{", "}"
            rows = [f"{json.dumps(key)}: {text(item, level + 1)}" for key, item in value.items()]
        indent = "\n" + " " * level
        return f"{opening}{indent} " + f",{indent} ".join(rows) + indent + closing
    path.write_text(text(content, 0) + "\n")


def pin(prefix: Path, workspace: Workspace) -> None:
    folder = RELEASES / workspace.check("ticktree --version").stdout.split()[1]
    folder.mkdir()
    shutil.copy(prefix / "include" / "ticktree.h", folder / "ticktree.h.txt")
    build_tour(workspace)
    for name in RECORDINGS:
        record_tour(workspace, name)
    workspace.check("TICKTREE_OUTPUT=unsealed.ticks ./tour snapshot && rm unsealed*.ticks"
                    " && ticktree seal inside.ticks && mv inside.ticks snapshot.ticks"
                    " && ticktree merge -o merged.ticks trace.ticks summary.ticks")
    for trace in workspace.folder.glob("*.ticks"):
        shutil.copy(trace, folder)
        _write(folder / f"{trace.stem}.json", readings(workspace, trace), 3)
    _write(folder / "diff.json", comparison(workspace, folder), 2)
    _write(folder / "surface.json",
           surface(workspace, prefix) | {"builds": build_commands(workspace, prefix)}, 3)


if __name__ == "__main__":
    released = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        pin(released, Workspace(Path(scratch), Installation(released).environment))
