"""Whether the threads that are paused now could be answered. Nothing that is read here is stored."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from django.conf import settings

from reviews.connect.findings import Finding
from reviews.connect.graphs import review_breakpoints
from reviews.connect.questions import fill_in, table_for, unformatted
from reviews.payloads.diff import MISSING, find, same, without
from reviews.payloads.proposals import Question
from reviews.payloads.specs import PLACEHOLDER
from reviews.payloads.text import counted
from reviews.payloads.values import over_limit
from reviews.runtime.checkpoints import Unreachable
from reviews.runtime.heads import Head
from reviews.runtime.orders import Inspect
from reviews.runtime.runners import Overseer, Runners
from reviews.runtime.shapes import Shape, match
from reviews.workflow import agents
from reviews.workflow.delivering.plans import order_for
from reviews.workflow.doubts import doubt_about
from reviews.workflow.terms import Terms

MOST_THREADS, BATCH, PATIENCE = 1000, 20, 30
ANSWERABLE = Finding("ok", "can be answered.")


def survey(runners: Runners) -> Iterator[Finding]:
    loaded, checkpoints = runners.current().loaded, agents.checkpoints()
    gates = {channel for found in loaded.values() if found.shape for channel in found.shape.gate_channels}
    tally: Counter[Finding] = Counter()
    examples: dict[Finding, str] = {}
    try:
        ids = [sighting.thread_id for sighting in islice(checkpoints.scan(gates), MOST_THREADS + 1)]
        for start in range(0, min(len(ids), MOST_THREADS), BATCH):
            for head in checkpoints.heads(ids[start : start + BATCH]).values():
                for finding in _examine(head, runners):
                    tally[finding] += 1
                    examples.setdefault(finding, head.thread_id)
    except Unreachable as error:
        yield Finding("FAIL", "The threads could not be read.", str(error))
        return
    if len(ids) > MOST_THREADS:
        yield Finding("note", f"Only {MOST_THREADS:,} of the paused threads were looked at.")
    for finding, number in tally.most_common():
        example = "" if finding == ANSWERABLE else f", as in the thread {examples[finding]},"
        yield Finding(finding.level, f"{counted(number, 'pause')}{example} {finding.text}", finding.mend)
    if not tally:
        yield Finding("ok", "No thread is paused.")


def _examine(head: Head, runners: Runners) -> Iterator[Finding]:
    loaded = runners.current().loaded
    found = match(head, settings.CONFIG.graphs, loaded)
    for asked in head.asked.values():
        terms = Terms(found.graph, asked.nodes, Question(asked.value, asked.schema))
        yield _judge(terms, asked.problem or found.problem, found.shape)
        yield from dict.fromkeys(_absent_fields(terms))
    if found.shape and found.shape.gate_channels and head.idle_at:
        position = runners.run(order_for(Inspect, found.graph, head), Overseer(PATIENCE)).position
        if position and position.at_breakpoint:
            text = f"at a static breakpoint of {found.graph} will not be listed."
            is_reviewed = settings.CONFIG.graphs[found.graph].breakpoints
            yield ANSWERABLE if is_reviewed else Finding("warn", text, review_breakpoints(found.graph))


def _judge(terms: Terms, problem: str, shape: Shape | None) -> Finding:
    if problem or shape is None:
        return Finding("FAIL", "cannot be answered.", problem)
    if doubt := doubt_about(terms, shape).text:
        return Finding("FAIL", "cannot be approved.", doubt)
    if terms.format:
        return ANSWERABLE
    if terms.rules.format:
        return Finding("FAIL", "cannot be answered.", terms.missing_format)
    questions = unformatted(terms.graph, settings.CONFIG.graphs[terms.graph], shape)
    sources = [question.source for question in questions if question.asker.nodes == terms.nodes]
    mend = "\n".join((*sources, fill_in(table_for(terms.graph, terms.nodes))))
    return Finding("FAIL", "cannot be answered without a format.", mend)


def _absent_fields(terms: Terms) -> Iterator[Finding]:
    """A slip in one of these errs on the safe side, and so could go unseen."""

    def absent(field: str, key: str, result: str) -> Finding:
        return Finding("warn", f"will {result}.", f"{key} names {field}, and the payload has no such field.")

    payload = terms.question.payload
    for field in () if over_limit(payload, 0) else terms.rules.may_differ:
        if same(without(payload, [field]), payload):
            yield absent(field, "may_differ", "come back if anything changes")
    for action in terms.actions:
        rules = terms.rules_for(action)
        for rule in rules.signatures:
            if rule.field and find(action.args, rule.field) is MISSING:
                yield absent(rule.field, "signatures", f"need {rule.count} signatures whatever the amount")
        for key, template in vars(rules.templates).items():
            for field in filter(None, PLACEHOLDER.findall(template or "")):
                if find(action.args, field.strip()) is MISSING:
                    yield absent(field, key, f"not use the {key} in the config")
