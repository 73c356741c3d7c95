"""A JSON report, looked up by name."""
from collections import Counter
from typing import Any


class Profile:
    """`calls[name]` and `edges[caller, callee]` add up rows of one name, and are 0 if absent."""

    def __init__(self, report: dict[str, Any]) -> None:
        self.json = report
        self.diagnostics: list[dict[str, Any]] = report["diagnostics"]
        self.calls: Counter[str] = Counter()
        self.edges: Counter[tuple[str, str]] = Counter()
        names = {row["id"]: row["name"] for row in report["functions"]}
        for row in report["functions"]:
            self.calls[row["name"]] += row.get("calls", 0)
        for edge in report["edges"]:
            self.edges[names[edge["caller"]], names[edge["callee"]]] += edge.get("calls", 0)

    def rows(self, name: str, table: str = "functions") -> list[dict[str, Any]]:
        return [row for row in self.json.get(table, []) if row["name"] == name]

    def function(self, name: str) -> dict[str, Any]:
        rows = self.rows(name)
        assert len(rows) == 1, f"{len(rows)} rows for {name} among {sorted(self.calls)}"
        return rows[0]
