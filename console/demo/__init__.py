"""`pausedesk demo`. Runners import this package for its graphs, so it loads nothing until it is run."""


def main(argv: list[str]) -> int:
    from console.demo.command import run

    return run(argv)
