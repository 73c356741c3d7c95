"""What a scenario's case.json expects of a profile. docs/testing.md describes the file."""
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.profile import Profile

Case = dict[str, Any]
FIELD_TABLES = ("functions", "values", "texts", "markers", "memory_tags")
ROUNDING_NS = 100  # For each function of each thread: every path's time is rounded by itself.


def load(folder: Path) -> Case:
    case: Case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
    return case


def graph_faults(case: Case, profile: Profile) -> Iterator[str]:
    for name, count in case.get("calls", {}).items():
        if profile.calls[name] != count:
            yield f"{name}: {profile.calls[name]} calls, not {count}"
    absent = [[*pair, 0] for pair in case.get("absent", [])]
    for caller, callee, count in case.get("edges", []) + absent:
        if profile.edges[caller, callee] != count:
            yield f"{caller} -> {callee}: {profile.edges[caller, callee]} calls, not {count}"


def field_faults(case: Case, profile: Profile) -> Iterator[str]:
    for table in FIELD_TABLES:
        for name, fields in case.get(table, {}).items():
            for field, wanted in fields.items():
                low, high = wanted if isinstance(wanted, list) else (wanted, wanted)
                found = [row[field] for row in profile.rows(name, table) if field in row]
                if isinstance(wanted, str):
                    yield from [] if found == [wanted] else [f"{name}: {field} is {found}"]
                elif not found or sum(found) < low or (high is not None and sum(found) > high):
                    yield f"{name}: {field} is {sum(found) if found else 'missing'}, not {wanted}"


def time_faults(profile: Profile) -> Iterator[str]:
    """No time counts twice: the tree has to fit what each thread's own clock saw."""
    threads = profile.json["threads"]
    lifetimes = sum(thread["end_ns"] - thread["begin_ns"] for thread in threads)
    times = sum(row["self_ns"] for row in profile.json["functions"])
    if times > lifetimes + ROUNDING_NS * len(profile.json["functions"]) * len(threads):
        yield f"the self times add up to {times} ns, but the threads lived for {lifetimes}"
    yield from (f"{row['name']} outlasts the whole" for row in profile.json["functions"]
                if row["total_ns"] > times)


def assert_right(case: Case, profile: Profile) -> None:
    faults = [*graph_faults(case, profile), *field_faults(case, profile), *time_faults(profile)]
    edges = ", ".join(f"{caller[:40]} -> {callee[:40]} {count}"
                      for (caller, callee), count in profile.edges.most_common(30))
    assert not faults, "\n".join([case["about"], *faults, f"Edges: {edges}",
                                  f"Diagnostics: {profile.diagnostics}"])
