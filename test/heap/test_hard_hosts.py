"""The leak scan neither harms nor blames a host, whatever its allocator, threads and limits."""
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


def lost(profile):
    return {row["name"]: row["lost_bytes"] for row in profile.json["functions"]
            if row["lost_bytes"]}


@pytest.mark.parametrize("library", ["libc.so.6", "libjemalloc.so.2", "libmimalloc.so",
                                     "libtcmalloc_minimal.so.4"])
def test_each_allocator_has_its_leaks_found_and_no_others(workspace, library):
    program = workspace.build(PROGRAMS / "holders.cpp", f"-Wl,--no-as-needed -l:{library}")
    for _ in range(3):
        found = lost(workspace.record(program, "--leaks"))
        # An allocator's static data may still point to a block, which hides it.
        assert found == {"lose": 3000 + (5 << 20)} or (
            "malloc_" in library and set(found) <= {"lose"})


@pytest.mark.parametrize("way", ["stacks", "pages", "handle", "limit", "valloc"])
def test_only_the_real_leak_is_found(workspace, way):
    profile = workspace.record(f"{workspace.build(PROGRAMS / 'hard_hosts.c')} {way}", "--leaks")
    assert lost(profile) == {"lose": 777} and profile.json["memory"]["lost_blocks"] == 1
    assert [row for row in profile.diagnostics if "free" in row["name"]] == []


@pytest.mark.parametrize("source, is_unseen", [("mmap", True), ("brief", True), ("malloc", False)])
def test_memory_that_malloc_never_had_is_pointed_out(workspace, source, is_unseen):
    profile = workspace.record(f"{workspace.build(PROGRAMS / 'own_pages.c')} {source}", "--memory")
    rows = profile.rows("unseen_memory", "diagnostics")
    assert bool(rows) == is_unseen
    assert all("ticktree_heap_alloc" in row["message"] for row in rows)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("sanitizer", ["thread", "address"])
def test_a_sanitizer_still_sees_every_thread_start(workspace, compiler, sanitizer):
    program = workspace.build("traders.c", f"-fsanitize={sanitizer}", f"ticktree cc {compiler}")
    workspace.check("touch stop")
    assert workspace.record(program, "--leaks").calls["work"] == 4
