"""The man page, the completions and the docs agree with the commands."""
import re

import pytest

from harness.installation import REPOSITORY

SHARE = "$(pkg-config --variable=prefix ticktree)/share"
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md",
         *sorted((REPOSITORY / "docs").glob("*.md"))]


def commands(workspace):
    return re.findall(r"^  (\w+)  +[A-Z]", workspace.check("ticktree --help").stdout, re.MULTILINE)


def test_every_command_has_examples_and_a_place_in_the_man_page(workspace):
    page = workspace.check(f"cat {SHARE}/man/man1/ticktree.1").stdout
    assert len(commands(workspace)) > 10
    for command in commands(workspace):
        assert f".SS {command} " in page
        assert "Examples:" in workspace.check(f"ticktree {command} --help").stdout


@pytest.mark.parametrize("line, expected", [("to", "top"), ("run --mode su", "summary"),
                                            ("tree --inv", "--inverted")])
def test_bash_completes_commands_options_and_choices(workspace, line, expected):
    result = workspace.check(
        f". {SHARE}/bash-completion/completions/ticktree; COMP_WORDS=(ticktree {line});"
        f" COMP_CWORD={len(line.split())}; _ticktree; echo ${{COMPREPLY[@]}}")
    assert result.stdout.split() == [expected]


def test_options_that_the_docs_show_exist(workspace):
    helps = {name: workspace.check(f"ticktree {name} -h").stdout for name in commands(workspace)}
    invocation = re.compile(r"ticktree (\w+)((?: (?!ticktree|\./|-- )[^\s`|;#]+)*)")
    shown = [(page.name, command, option) for page in PAGES
             for command, rest in invocation.findall(page.read_text())
             if command in helps and command != "cc" for option in re.findall(r" (--[\w-]+)", rest)]
    assert len(shown) > 10
    assert [entry for entry in shown if entry[2] not in helps[entry[1]]] == []


def test_links_between_the_pages_lead_somewhere():
    links = [(page, target) for page in PAGES
             for target in re.findall(r"\]\((?!http)([^)#]*[./][^)#]*)", page.read_text())]
    assert links and [link for link in links if not (link[0].parent / link[1]).exists()] == []


@pytest.mark.parametrize("page, program", [("answers", "bench/workloads/server.cpp"),
                                           ("tutorial", "examples/inventory.cpp")])
def test_commands_of_the_guides_run(workspace, page, program):
    workspace.add(REPOSITORY / program)
    lines = re.findall(r"^\$ (.*)", (REPOSITORY / f"docs/{page}.md").read_text(), re.MULTILINE)
    assert len(lines) > 8
    for line in lines:
        # Some end in a crash or an exceeded budget on purpose; none may be refused.
        result = workspace.run(line)
        assert result.status in (0, 134) or "FAIL" in result.stdout, (line, result.stderr)
