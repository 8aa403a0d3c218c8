"""Inputs of awkward size, each at two sizes: cost should grow no faster than the job."""

import statistics

from langgraph.types import Command

from tests.benchmarks import agents, figures, seeding
from tests.benchmarks.stand import Visitor, median_time, timed

ANSWER = {"approved": True}


def large_payloads(stand):
    def of_size(megabytes):
        rows = [
            {"sku": f"SKU-{n:07}", "qty": n % 9, "memo": "sample line " * 6}
            for n in range(megabytes * 10_000)
        ]
        return _one_thread(
            stand, agents.payments, "large", {"payload": {"action": "file_invoice", "lines": rows}}
        )

    for door, small, large in zip(
        ("page", "API", "verdict → delivered"), of_size(1), of_size(10), strict=True
    ):
        figures.at_most(f"A 10 MB payload: {door}", large, small, "1 MB", 12)


def long_threads(stand):
    def of_length(steps):
        return _one_thread(stand, agents.looping, "looping", {"payload": agents.payload(1), "steps": steps})

    for door, short, long in zip(
        ("page", "API", "verdict → delivered"), of_length(50), of_length(5000), strict=True
    ):
        figures.at_most(f"A thread of 5,000 checkpoints: {door}", long, short, "50 checkpoints")


def fan_outs(stand):
    ana, pages = Visitor(stand.site).sign_in("ana"), []
    with stand.graph(agents.fanout) as graph:
        for width in (20, 200):
            state = {"payload": [agents.payload(number) for number in range(width)]}
            graph.invoke(state, seeding.config(thread := stand.name("fanout")))
            pauses = stand.pauses([thread], width)
            pages.append(median_time(lambda t=thread: ana.get(f"/threads/{t}/"), 5))
        figures.at_most("A fan-out of 200: page", pages[1], pages[0], "20 interrupts", 10)
        script = stand.script()
        ours = timed(lambda: ([script.approve(*pause) for pause in pauses], stand.wait_for_deliveries(0.1)))
        config = seeding.config(stand.name("fanout"))
        asked = graph.invoke(state, config)["__interrupt__"]
        bare = timed(
            lambda: [graph.invoke(Command(resume={a.id: ANSWER}), config, durability="sync") for a in asked]
        )
    figures.at_most("A fan-out of 200: all approved and delivered", ours, bare, "200 bare resumes")


def whole_table_commands(small, large):
    growth = large.threads / small.threads
    for arguments in (("sweep", "--older-than", "1h"), ("audit", "verify")):
        few, many = (timed(lambda s=stand, a=arguments: _run(s, *a)) for stand in (small, large))
        figures.at_most(
            f"`{' '.join(arguments)}` at {large.threads:,}", many, few, f"at {small.threads:,}", growth
        )


def start_ups(stand):
    (stand.site.directory / "empty.py").write_text("")
    commands = [("--help",), ("lint", "empty.py"), ("init", "--help"), ("token", "ana@example.com")]
    for arguments in (*commands, ("sweep", "--older-than", "999d"), ("doctor",)):
        took = statistics.median(timed(lambda a=arguments: stand.site.run(*a)) for _ in range(3))
        figures.row(f"`pausedesk {' '.join(arguments)}`", figures.seconds(took))
    stand.stop_worker()
    figures.row(
        "`pausedesk worker`, until it has read the checkpointer", figures.seconds(timed(stand.start_worker))
    )
    stand.site.kill()
    figures.row(
        "`pausedesk serve`, until it listens", figures.seconds(timed(lambda: stand.site.start(worker=False)))
    )
    stand.start_worker()


def _run(stand, *arguments):
    assert stand.site.spawn(*arguments).wait() == 0, stand.site.log[-2000:]


def _one_thread(stand, builder, prefix, state):
    with stand.graph(builder) as graph:
        graph.invoke(state, seeding.config(thread := stand.name(prefix), recursion_limit=10_000))
    ((pause_id, digest),), ana = stand.pauses([thread]), stand.script().sign_in("ana")
    return (
        median_time(lambda: ana.get(f"/threads/{thread}/"), 3),
        median_time(lambda: ana.get(f"/api/v1/pauses/{pause_id}"), 3),
        timed(lambda: (ana.approve(pause_id, digest), stand.wait_for_deliveries(0.003))),
    )
