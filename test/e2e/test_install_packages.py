"""scripts/install-packages, against stand-ins for the package tools of a bare Ubuntu."""
import pytest

from harness.installation import REPOSITORY

STAND_INS = {
    "dpkg-query": "true",
    "sudo": 'exec "$@"',
    "apt-cache": '''case $2 in
        chromium) echo "  Candidate: 2:1snap1-0ubuntu2" ;;
        libtcmalloc-minimal4t64) echo "  Candidate: (none)" ;;
        *) echo "  Candidate: 1.0" ;;
    esac''',
    # As where libc++-dev is installed, which libunwind-dev would displace.
    "apt-get": '''case "$*" in
        *--no-remove*libunwind-dev*) exit 100 ;;
        *--simulate* | update*) ;;
        *) echo "$@" >> installed ;;
    esac''',
}


@pytest.fixture
def installed(workspace):
    for name, script in STAND_INS.items():
        (workspace / name).write_text(f"#!/bin/sh\n{script}\n")
        (workspace / name).chmod(0o755)
    workspace.check(f"PATH=$PWD:$PATH '{REPOSITORY}/scripts/install-packages' build test browser")
    return (workspace / "installed").read_text().split()


def test_nothing_is_removed_to_make_room(installed):
    assert "--no-remove" in installed and "cmake" in installed and "libunwind-dev" not in installed


def test_each_release_gets_the_names_that_it_has_and_no_snap(installed):
    assert {"binutils-gold", "libtcmalloc-minimal4"} <= set(installed)
    assert not {"chromium", "libtcmalloc-minimal4t64"} & set(installed)
