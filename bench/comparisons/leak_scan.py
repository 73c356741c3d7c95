"""The program's processor time under --leaks, for ten times the live blocks."""
from collections.abc import Iterator

from lab import BENCH, Lab, quoted
from table import Row, ratio


def measure(lab: Lab) -> Iterator[Row]:
    lab.run(f"gcc -O2 {quoted(BENCH / 'programs/live_blocks.c')} -o live_blocks"
            " $(PKG_CONFIG_PATH=$(dirname $(command -v ticktree))/../lib/pkgconfig"
            " pkg-config --libs ticktree-heap)")

    def seconds(arguments: str) -> float:
        command = f"TICKTREE_LEAKS=1 ./live_blocks {arguments}"
        return float(lab.run_afresh(command, "live_blocks.*.ticks").stdout)

    for order, name in (("", "in order"), ("shuffled", "at random")):
        runs = lab.interleave({"small": lambda: seconds(f"1000000 {order}"),
                               "large": lambda: seconds(f"10000000 {order}")})
        yield ratio(f"ten times the blocks, linked {name}", runs["large"], runs["small"], "s",
                    must=12)
