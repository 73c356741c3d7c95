"""An installed Ticktree, and the environment of someone who uses it."""
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass
class Installation:
    prefix: Path

    @cached_property
    def environment(self) -> dict[str, str]:
        """Has `ticktree` on PATH, and pkg-config's answers in $INCLUDES and $LIBS."""
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith("TICKTREE_") and name != "LD_LIBRARY_PATH"}
        environment["PATH"] = f"{self.prefix / 'bin'}:{environment['PATH']}"
        environment["PKG_CONFIG_PATH"] = str(next(self.prefix.rglob("ticktree.pc")).parent)
        for variable, option in (("INCLUDES", "--cflags"), ("LIBS", "--libs")):
            environment[variable] = subprocess.check_output(
                ["pkg-config", option, "ticktree"], env=environment, text=True).strip()
        return environment
