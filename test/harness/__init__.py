"""Uses Ticktree as its users do: installed, from a shell, on programs built on the spot."""
