"""Wine, and the runtimes that run under it."""
import functools
import shutil
from contextlib import ExitStack

import pytest

from harness.ports import MINGW, MINGW32, WINE32, cross_build, gcc_folder, wine
from harness.windows import SHAPES


@pytest.fixture(scope="session")
def wines(build_dir):
    with ExitStack() as stack:
        yield functools.cache(lambda is_32_bit: stack.enter_context(wine(build_dir, is_32_bit)))


@pytest.fixture(scope="session")
def runtimes(build_dir):
    return functools.cache(lambda toolchain: cross_build(toolchain, build_dir))


@pytest.fixture
def windows(workspace, runtimes, wines):
    """Returns a function that points the workspace's $CC, $FLAGS, $LIBS and $WINE at a build."""
    def choose(toolchain="mingw", shape="Gh-GH", runtime=None):
        target = MINGW32 if toolchain.endswith("32") else MINGW
        if target == MINGW32 and not (shutil.which(WINE32) and shutil.which(f"{target}-g++-posix")):
            pytest.skip("needs wine32:i386 and g++-mingw-w64-i686-posix")
        runtime = runtime or runtimes(toolchain)
        workspace.environment |= wines(target == MINGW32) | {
            "CC": f"{target}-gcc-posix", "CXX": f"{target}-g++-posix",
            "FLAGS": f"{SHAPES[shape]} {runtime.environment['INCLUDES']}",
            "LIBS": runtime.environment["LIBS"],
            "WINEPATH": f"{runtime.prefix / 'bin'};{gcc_folder(target)};/usr/{target}/lib"}
        return runtime
    return choose
