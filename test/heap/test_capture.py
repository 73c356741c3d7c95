"""What is recorded of malloc, operator new and custom allocators, and what that leaves alone."""
import platform
import re
from pathlib import Path

import pytest
from harness.installation import REPOSITORY

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = REPOSITORY / "examples"
FAMILY = {"malloc": 10, "calloc": 20, "realloc": 30, "reallocarray": 40, "memalign": 50,
          "aligned_alloc": 64, "valloc": 70, "posix_memalign": 80, "new": 8, "new_array": 90,
          "new_nothrow": 100, "new_aligned": 512}


def diagnostics(profile):
    return {entry["name"]: entry["count"] for entry in profile.diagnostics}


def fields(row, *names):
    return tuple(row.get(name) for name in names)


@pytest.mark.parametrize("flags", ["", "-ljemalloc", "-static-libstdc++", "-fno-pie -no-pie"])
def test_every_way_to_allocate_counts_once(workspace, flags):
    profile = workspace.record(workspace.build(PROGRAMS / "family.cpp", flags), "--leaks")
    for name, size in FAMILY.items():
        row = profile.function(f"with_{name}")
        assert fields(row, "allocations", "allocated_bytes", "unfreed_bytes") == (
            2 if name == "realloc" else 1, size, 0), name
    assert fields(profile.function("with_failures"), "unfreed_bytes", "lost_bytes") == (110, 0)
    assert profile.json["memory"]["lost_bytes"] == 0
    assert not {"unknown_frees", "double_frees", "unseen_frees"} & set(diagnostics(profile))


def test_linking_alone_follows_the_heap(workspace):
    program = workspace.build(EXAMPLES / "word_count.cpp", "$(pkg-config --libs ticktree-heap)",
                              "g++")
    workspace.check(f"TICKTREE_MEMORY=0 {program} && ! ls *.ticks && {program}")
    assert re.search(r"1,000 .* count_words +word_count.cpp:\d+\n +main +word_count.cpp:\d+",
                     workspace.check("ticktree memory --by path").stdout)


def test_counts_agree_with_heaptrack(workspace):
    program = workspace.build(EXAMPLES / "word_count.cpp", compiler="g++")
    theirs = workspace.check(f"heaptrack -o heaptrack {program}").stderr
    ours = workspace.record(program, "--memory").json["memory"]
    assert ours["allocations"] == int(re.search(r"\ballocations:\s+(\d+)", theirs)[1])


def test_a_replaced_operator_new_keeps_its_calls(workspace):
    program = workspace.build(PROGRAMS / "own_new.cpp", compiler="g++")
    assert workspace.check(f"ticktree run --memory {program}").stdout == "1\n"
    table = workspace.check("ticktree memory --by path").stdout
    assert re.search(r" 1 +(1,?000 B|0.98 KiB) .*own_new.cpp", table), table


@pytest.mark.parametrize("clock", ["auto", "os"])
def test_blocks_that_change_threads_are_matched(workspace, clock):
    program = workspace.build(PROGRAMS / "ways.c") + " threads"
    profile = workspace.record(program, f"--memory --clock {clock}")
    assert fields(profile.function("trade"), "allocations", "unfreed_bytes") == (1000000, 0)
    assert not {"unknown_frees", "double_frees", "unseen_frees"} & set(diagnostics(profile))


def test_a_forked_child_answers_only_for_its_own_blocks(workspace):
    profile = workspace.record(workspace.build(PROGRAMS / "ways.c") + " fork", "--leaks")
    assert fields(profile.json["memory"], "lost_blocks", "lost_bytes") == (2, 5 + 32)
    assert not {"unknown_frees", "double_frees"} & set(diagnostics(profile))


def test_a_double_free_shows_all_three_places(workspace):
    assert workspace.run(f"ticktree run --memory {workspace.build(PROGRAMS / 'ways.c')} double"
                         ).status == 134
    assert re.search(r"Double free of 64 bytes\s+freed again in\s+drop_again .*first freed in\s+"
                     r"drop .*allocated in\s+make ",
                     workspace.check("ticktree memory").stdout, re.S)


def test_a_free_of_no_block_is_reported(workspace):
    workspace.run(f"ticktree run --memory {workspace.build(PROGRAMS / 'ways.c')} unknown")
    assert re.search(r"not allocated\s+in\s+drop ", workspace.check("ticktree memory").stdout)


@pytest.mark.parametrize("compiler, way, callers", [
    ("gcc", "signal", ["handler", "interrupted", "main"]),
    ("ticktree cc gcc", "signal", ["handler", "interrupted", "main"]),
    ("gcc -fno-asynchronous-unwind-tables -fno-omit-frame-pointer -g0 -fno-optimize-sibling-calls",
     "fork", ["forks", "main"]),
])
def test_stacks_pass_signal_frames_and_code_without_tables(workspace, compiler, way, callers):
    workspace.record(f"{workspace.build(PROGRAMS / 'ways.c', compiler=compiler)} {way}", "--leaks")
    path = workspace.check("ticktree leaks").stdout.split("5 bytes in 1 block lost\n")[1]
    assert re.findall(r"^    (\S+)", path.split("\n\n")[0], re.M) == ["lose", *callers]


def test_libunwind_keeps_off_the_programs_descriptors(workspace):
    program = workspace.build(PROGRAMS / "ways.c", compiler="gcc")
    (workspace / "data").write_text("the program's own")
    assert workspace.check(f"ticktree run --memory {program} descriptors").stdout == "0\n"
    assert (workspace / "data").read_text() == "the program's own"
    assert "interrupted" in workspace.check("ticktree leaks").stdout
    assert (workspace.check(f"ticktree run --memory {program} first-descriptor").stdout
            == workspace.check(f"{program} first-descriptor").stdout)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
@pytest.mark.parametrize("flags", ["", "-Wl,--no-as-needed -lunwind"])
def test_a_programs_own_use_of_libunwind_is_unchanged(workspace, flags):
    program = workspace.build(PROGRAMS / "own_unwinder.c", f"-D_GNU_SOURCE -ldl {flags}", "gcc")
    (workspace / "data").write_text("the program's own")
    alone = workspace.check(program).stdout
    assert alone.startswith("1 0 0 0 ")
    assert workspace.check(f"ticktree run --memory {program}").stdout == alone
    assert (workspace / "data").read_text() == "the program's own"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_stacks_pass_a_table_without_augmentation_even_without_libunwind(workspace):
    workspace.add(PROGRAMS / "plain_table.S")
    (workspace / "main.c").write_text("""
        void *malloc(unsigned long), *volatile block, relay(void (*)(void));
        void keep(void) { block = malloc(5); }
        int main(void) { relay(keep); }""")
    workspace.check("gcc -g -no-pie main.c plain_table.S -o main && "
                    "gcc -shared -xc /dev/null -o libunwind.so.8")
    workspace.check("ticktree run --memory ./main", LD_LIBRARY_PATH=str(workspace.folder))
    assert re.search(r"keep .*\n +relay\b.*\n +main ", workspace.check("ticktree leaks").stdout)


def test_libunwind_does_not_take_over_thread_exit_and_cancellation(workspace):
    program = workspace.build(PROGRAMS / "cancel.cpp", "$(pkg-config --libs ticktree-heap)", "g++")
    assert workspace.check(program).stdout == "unwound by pthread_exit\nunwound by pthread_cancel\n"


@pytest.mark.parametrize("compiler, flags, cause", [
    ("ticktree cc gcc", "-fsanitize=address", "sanitizer"),
    ("ticktree cc clang", "-fsanitize=address", "sanitizer"),
    ("ticktree cc gcc", "-l:libjemalloc_pic.a -lm", "malloc of its own"),
])
def test_says_where_the_heap_cannot_be_followed(workspace, compiler, flags, cause):
    program = workspace.build(PROGRAMS / "ways.c", flags, compiler)
    result = workspace.check(f"ticktree run --memory {program} exit")
    assert result.stdout == "exit\n"
    assert cause in " ".join(result.stderr.split())
    assert workspace.run("ticktree leaks").status == 1


def test_a_summary_has_counts_and_leaves_out_the_rest(workspace):
    program = workspace.build(PROGRAMS / "ways.c")
    profile = workspace.record(f"{program} threads", "--memory --mode summary")
    assert fields(profile.function("trade"), "allocations", "unfreed_bytes") == (1000000, None)
    assert "blocks_unknown" in diagnostics(profile)
    assert "--mode trace" in workspace.run("ticktree memory").stderr
    assert workspace.run(f"ticktree run --leaks --mode flight {program}").status == 2


@pytest.mark.parametrize("options", ["--paused", "--default off"])
def test_allocations_are_followed_while_calls_are_not(workspace, options):
    workspace.record(workspace.build(PROGRAMS / "ways.c") + " lose", f"--leaks {options}")
    assert re.search(r"5 bytes in 1 block lost\n +lose ", workspace.check("ticktree leaks").stdout)


def test_custom_heaps_and_registered_tags(workspace):
    program = workspace.build(PROGRAMS / "custom.c", "-std=c99 -Wall -Wextra -Werror")
    profile = workspace.record(program, "--memory")
    sizes = ("allocations", "allocated_bytes", "peak_bytes", "unfreed_bytes")
    assert fields(profile.rows("arena", "memory_heaps")[0], *sizes, "overhead_bytes",
                  "max_alignment") == (5, 1007, 707, 7, 32, 128)
    tags = {tag["name"]: fields(tag, *sizes) for tag in profile.json["memory_tags"]}
    assert tags["Audio"] == tags["Audio:Music"] == (4, 1000, 700, 0)
    assert (tags["audio"], tags["Audio:Unused"]) == ((1, 7, 7, 7), (0, 0, 0, 0))
    assert tags[":".join(["Deep"] * 300)] == (1, 5, 5, 0)
    assert diagnostics(profile)["unmatched_tag_ends"] == 1
    workspace.check("gcc -std=c99 -Wall -Werror -DTICKTREE_DISABLE $INCLUDES custom.c && ./a.out")


def test_a_pool_inside_a_malloc_block_is_not_counted_twice(workspace):
    profile = workspace.record(workspace.build(EXAMPLES / "pool.cpp"), "--memory")
    whole, [malloc], [pool] = (profile.json["memory"], profile.rows("malloc", "memory_heaps"),
                               profile.rows("objects", "memory_heaps"))
    assert pool["allocated_bytes"] == pool["peak_bytes"] == 300 * 200 + 40 * 64
    assert 1024 * 256 < whole["peak_bytes"] <= malloc["peak_bytes"] + 340 * 8
    assert sum(row["at_peak_bytes"] for row in profile.json["functions"]) < whole["peak_bytes"]
    assert (profile.function("main")["total_allocated_bytes"]
            < 1024 * 256 + pool["allocated_bytes"])

    level = workspace.report("--from 'level start' --to 'level end' recorded.ticks")
    assert {tag["name"]: tag["unfreed_bytes"] for tag in level.json["memory_tags"]} == {
        "Level": 2560, "Level:Enemies": 0, "Level:Sounds": 2560}
    assert level.json["memory"]["unfreed_bytes"] == 2560


def test_every_grouping_adds_up_to_the_same(workspace):
    profile = workspace.record(workspace.build(EXAMPLES / "pool.cpp"), "--memory")
    for grouping in ("path", "heap", "size"):
        table = workspace.check(f"ticktree memory -n 0 --by {grouping}").stdout
        counts = re.findall(r"^ +([\d,]+) +[\d.,]+ \w*B ", table, re.M)
        assert sum(int(n.replace(",", "")) for n in counts) == profile.json["memory"]["allocations"]
    [counters] = profile.json["memory_counters"]
    assert max(size for _, size in counters["live_bytes"]) == profile.json["memory"]["peak_bytes"]
    assert min(size for _, size in counters["resident_bytes"]) > 100_000
