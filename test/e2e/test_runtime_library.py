"""The runtime leans on nothing that the host could have replaced or instrumented."""
import pytest

ALLOWED = {
    "__environ", "__errno_location", "__register_atfork", "_dl_find_object", "_r_debug",
    "clock_gettime", "dl_iterate_phdr", "dlsym", "dlvsym", "getauxval", "pthread_key_create",
    "pthread_setspecific", "sigaction"}


def test_shared_runtime_needs_only_the_listed_symbols_of_libc(workspace):
    library = "$(pkg-config --variable=libdir ticktree)/libticktree.so"
    lines = workspace.check(f"nm -D --undefined-only {library}").stdout.splitlines()
    needed = {name.split("@")[0] for kind, name in map(str.split, lines) if kind == "U"}
    assert "getauxval" in needed and needed <= ALLOWED
    dynamic = workspace.check(f"readelf -d {library}").stdout
    assert "libc.so" in dynamic and "libstdc++" not in dynamic and "libgcc" not in dynamic


@pytest.mark.parametrize("rseq", [0, 1])
def test_hooks_are_restartable_sequences_only_where_glibc_has_registered_them(workspace, rseq):
    (workspace / "size.c").write_text(
        "extern const unsigned __rseq_size __attribute__((weak));\n"
        "int main(void) { return &__rseq_size && __rseq_size; }\n")
    workspace.check("ticktree cc gcc -fPIC size.c -o size")
    is_registered = workspace.run(
        f"GLIBC_TUNABLES=glibc.pthread.rseq={rseq} TICKTREE_DEBUG_LOG=log ./size").status == 1
    assert rseq or not is_registered
    assert ("as restartable sequences" in (workspace / "log").read_text()) == is_registered


def test_doctor_passes_a_good_program_and_explains_a_plain_one(workspace):
    assert "FAILED" not in workspace.check(f"ticktree doctor {workspace.build('calls.c')}").stdout
    for flags, advice in (("", "-finstrument-functions"),
                          ("-finstrument-functions -static", "statically")):
        result = workspace.run(f"ticktree doctor {workspace.build('calls.c', flags, 'gcc')}")
        assert result.status == 1 and advice in result.stdout
