"""The runtime cross-built for another platform, and the emulator that runs its programs."""
import fcntl
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.installation import REPOSITORY, Installation
from harness.workspace import Workspace

QEMU = "qemu-aarch64 -L /usr/aarch64-linux-gnu"
MINGW = "x86_64-w64-mingw32"
MINGW32 = "i686-w64-mingw32"
WINE32 = os.environ.get("WINE32", "/usr/lib/wine/wine")


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Keeps pytest's other workers out."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "turn.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _check(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout[-4000:]


def cross_build(toolchain: str, build_dir: Path) -> Installation:
    folder = build_dir / "ports" / toolchain
    with _turn(folder):
        _check("cmake", "-S", REPOSITORY, "-B", folder, "-G", "Ninja", "--toolchain",
               REPOSITORY / "cmake" / "toolchains" / f"{toolchain}.cmake",
               "-DTICKTREE_RUNTIME_ONLY=ON", "-DTICKTREE_WERROR=ON")
        _check("cmake", "--build", folder)
        _check("cmake", "--install", folder, "--prefix", folder / "installed")
    return Installation(folder / "installed")


def use_aarch64(workspace: Workspace, build_dir: Path) -> None:
    """Points the workspace's $CC, $CXX, $FLAGS and $LIBS at the build for 64-bit Arm."""
    flags = cross_build("aarch64-linux", build_dir).environment
    workspace.environment |= {"CC": "aarch64-linux-gnu-gcc", "CXX": "aarch64-linux-gnu-g++",
                              "FLAGS": f"-finstrument-functions {flags['INCLUDES']}",
                              "LIBS": flags["LIBS"]}


def checked_build(installation: Installation, build_dir: Path) -> Installation:
    """A copy of the installation whose runtime has its assertions."""
    folder = build_dir / "ports" / "checked"
    with _turn(folder):
        _check("cmake", "-S", REPOSITORY, "-B", folder, "-G", "Ninja", "-DTICKTREE_CHECKED=ON",
               "-DTICKTREE_RUNTIME_ONLY=ON", "-DTICKTREE_WERROR=ON")
        _check("cmake", "--build", folder)
        _check("cmake", "--install", folder, "--prefix", folder / "installed")
        _check("cp", "-pru", installation.prefix / "bin", folder / "installed")
    return Installation(folder / "installed")


def gcc_folder(target: str = MINGW) -> Path:
    """Where mingw's libgcc and libstdc++ are."""
    return Path(subprocess.check_output([f"{target}-gcc-posix", "-print-libgcc-file-name"],
                                        text=True).strip()).parent


@contextmanager
def wine(build_dir: Path, is_32_bit: bool = False) -> Iterator[dict[str, str]]:
    """The variables for a wine of our own. Its server stays up, since a start takes seconds."""
    folder = build_dir / "ports" / ("wine32" if is_32_bit else "wine")
    variables = {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8",
                 "WINEDLLOVERRIDES": "winedbg.exe,mscoree,mshtml=d", "DISPLAY": ""}
    program = "/usr/lib/wine/wine64"  # Debian's script complains that wine32 is missing.
    variables["WINE"] = program if shutil.which(program) else "wine"
    if is_32_bit:
        variables |= {"WINE": WINE32, "WINEARCH": "win32"}
    with _turn(folder):
        waiter = subprocess.Popen([variables["WINE"], "cmd"], env=os.environ | variables,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.DEVNULL)
        assert waiter.stdout and waiter.stdout.read(1), "wine did not start"
    try:
        yield variables
    finally:
        waiter.communicate(b"exit\n", timeout=60)
