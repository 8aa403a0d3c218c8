"""The executable's first step, outside the two packages whose names a user's project may also have."""

import sys
from importlib.machinery import PathFinder
from io import TextIOWrapper
from pathlib import Path


def refuse_namesakes(search_path: list[str]) -> None:
    here = Path(__file__).resolve().parent
    for name in ("console", "reviews"):
        found = PathFinder.find_spec(name, search_path)
        if found and found.origin and Path(found.origin).resolve().parent != here / name:
            sys.exit(
                f"pausedesk: {found.origin} has the same name as Pausedesk's own `{name}` package, "
                "and one process cannot import both. Rename it, or move it inside a package."
            )


def main() -> None:
    refuse_namesakes(sys.path)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Names and source lines hold any character, in any locale.
    from console import cli

    sys.exit(cli.main(sys.argv[1:]))


if __name__ == "__main__":
    main()
