"""--args works on x86-64 alone."""
import platform

if platform.machine() != "x86_64":
    collect_ignore_glob = ["test_*.py"]
