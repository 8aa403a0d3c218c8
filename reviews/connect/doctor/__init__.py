"""`pausedesk doctor`: the checks that need the site's settings. None of them changes anything."""

from collections.abc import Iterator

from django.conf import settings

from reviews.config import file
from reviews.connect.doctor import databases, outlets, project, threads
from reviews.connect.findings import Finding
from reviews.connect.graphs import check_graphs, check_paths, runners_for
from reviews.payloads.text import counted
from reviews.runtime.runners import NoRunner


def examine() -> Iterator[str | Finding]:
    """Headings, and the findings under each, as they are made."""
    yield "Databases"
    has_checkpoints = yield from databases.agents()
    has_tables = yield from databases.own()
    yield "Config"
    yield from _config()
    can_enter = yield from project.environment()
    has_reader = can_enter and (yield from project.serializer())
    if can_enter:
        yield from project.format_functions()
        yield from _graphs(has_reader=has_reader, has_checkpoints=has_checkpoints)
    yield "People and workers"
    yield from outlets.people() if has_tables else [outlets.NO_PEOPLE]
    yield from outlets.workers() if has_tables else ()
    yield "Mail and webhooks"
    yield from outlets.mail()
    yield from outlets.webhooks()


def _config() -> Iterator[Finding]:
    config = settings.CONFIG
    if config.graphs:
        path = config.root / (settings.ENV.config or file.DEFAULT).name
        yield Finding("ok", f"{path} names {counted(len(config.graphs), 'graph')}.")
    else:
        yield Finding(
            "FAIL",
            "No graph is configured, so pauses are listed but cannot be answered.",
            "Run pausedesk init in the project's folder, or set PAUSEDESK_CONFIG to its pausedesk.toml.",
        )
    yield from check_paths(config)


def _graphs(*, has_reader: bool, has_checkpoints: bool) -> Iterator[str | Finding]:
    env = settings.ENV
    yield "Graphs"
    url, serializer = env.checkpoints_url if has_checkpoints else "", env.serializer if has_reader else ""
    with runners_for(settings.CONFIG, url, serializer) as runners:
        try:
            process = runners.current()
        except NoRunner as error:
            yield Finding("FAIL", "The process that runs graphs could not start.", str(error))
            return
        if process.guard_fault:
            yield Finding(
                "FAIL",
                f"The drift guard failed its self-test, so nothing will be delivered: {process.guard_fault}",
                "Install a version of langgraph that this Pausedesk allows: pip check names the conflict.",
            )
            return
        yield Finding("ok", "The drift guard passes its self-test.")
        yield from check_graphs(settings.CONFIG, process.loaded)
        if has_checkpoints and has_reader:
            yield "Paused threads"
            yield from threads.survey(runners)
