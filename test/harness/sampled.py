"""What holds of test/platforms/programs/sampled.c wherever it is sampled."""
from harness.windows import PROGRAMS
from harness.workspace import Workspace


def build_sampled(workspace: Workspace, output: str) -> None:
    workspace.add(PROGRAMS / "sampled.c", PROGRAMS / "plain.c")
    workspace.check("$CC -O2 -g -c plain.c && "
                    f"$CC $FLAGS -O2 -g sampled.c plain.o -o {output} $LIBS")


def running_shares(workspace: Workspace) -> dict[str, float]:
    """Of processor time, which load does not move."""
    report = workspace.report("--cpu t.ticks").json
    return {row["name"]: row["self_ns"] / report["total_ns"] for row in report["functions"]}


def check_muted(workspace: Workspace) -> None:
    profile = workspace.report("t.ticks")
    assert profile.edges["muted", "heavy"] == profile.edges["muted", "light"] == 1500000
    assert profile.function("heavy")["muted"] and profile.function("heavy")["samples"] > 10
    assert "sampled" not in " ".join(row["name"] for row in profile.diagnostics)
    shares = running_shares(workspace)
    assert shares["heavy"] > 0.5 and shares["light"] < 0.25


def check_hookless(workspace: Workspace) -> None:
    profile = workspace.report("t.ticks")
    assert {("computes", "library"), ("library", "library_leaf")} <= set(profile.edges)
    assert profile.function("rests")["total_ns"] > 250e6
    shares = running_shares(workspace)
    assert shares["library_leaf"] > 0.6 and shares.get("rests", 0) < 0.15
