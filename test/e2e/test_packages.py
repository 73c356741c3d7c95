"""The tarball and the .deb work wherever they are unpacked."""
import shutil

import pytest

from harness.installation import Installation
from harness.workspace import Workspace


def package(workspace, build_dir, generator):
    workspace.check(f"cpack -G {generator} --config '{build_dir}/CPackConfig.cmake' -B \"$PWD\"")


def assert_works(workspace, prefix, with_pkg_config=True):
    user = Workspace(workspace.folder, Installation(prefix).environment)
    program = user.build("calls.c")
    assert f"{prefix}/" in user.check(f"ldd {program}").stdout
    assert user.record(program).calls["leaf"] == 1000
    assert user.record(user.build("calls.c", "-finstrument-functions", "gcc")).calls["leaf"] == 1000
    if with_pkg_config:
        program = user.build("calls.c", "-finstrument-functions $LIBS", "gcc")
        assert f"{prefix}/" in user.check(f"ldd {program}").stdout
    (user / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(user C)\nfind_package(ticktree REQUIRED)\n"
        "add_executable(app calls.c)\nticktree_instrument(app)\n")
    user.check("cmake -G Ninja -B build && cmake --build build")
    assert f"{prefix}/" in user.check("ldd build/app").stdout


@pytest.mark.parametrize("folder", ["moved", "moved with spaces"])
def test_tarball_works_after_being_moved(workspace, build_dir, folder):
    package(workspace, build_dir, "TGZ")
    workspace.check(f"tar xf ticktree-*.tar.gz && mv ticktree-*/ '{folder}'")
    # A shell splits what $(pkg-config ...) prints at every space.
    assert_works(workspace, workspace / folder, with_pkg_config=" " not in folder)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's packaging tools")
def test_deb_declares_its_libraries_and_works(workspace, build_dir):
    package(workspace, build_dir, "DEB")
    assert "libc6" in workspace.check("dpkg-deb --field ticktree_*.deb Depends").stdout
    workspace.check("dpkg-deb --extract ticktree_*.deb root")
    assert_works(workspace, workspace / "root/usr")


def test_command_finds_its_runtime_through_a_symbolic_link(workspace, installation):
    (workspace / "linked").symlink_to(installation.prefix / "bin/ticktree")
    workspace.check(f"./linked run {workspace.build('calls.c', compiler='./linked cc gcc')}")
    assert workspace.report().calls["leaf"] == 1000
