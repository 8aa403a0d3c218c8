"""The sample people, and the kinds of work that can be started."""

from dataclasses import dataclass

from reviews.config.schema import Config

BATCH, BATCH_PAUSES = "batch", 50


@dataclass(frozen=True)
class Person:
    name: str
    role: str
    groups: tuple[str, ...]
    about: str

    @property
    def email(self) -> str:
        return f"{self.name}@example.com"


@dataclass(frozen=True)
class Work:
    graph: str
    title: str
    shows: str
    first_number: int  # of its thread ids
    pauses: int = 1


PEOPLE = {
    person.name: person
    for person in (
        Person("ana", "admin", ("treasury",), "Decides everything, and manages people."),
        Person("omar", "reviewer", ("treasury",), "Gives the second signature on a large wire."),
        Person("rita", "reviewer", (), "Is not in treasury, so she sees no wires."),
        Person("audrey", "auditor", (), "Reads everything, and decides nothing."),
    )
}
WORK = (
    Work("documents", "Three invoices", "Scans and confidence beside each field. One is misread.", 442, 3),
    Work("outreach", "An email", "An async graph that sends the text as you edit it.", 2207),
    Work("purchasing", "A purchase", "Line items, from a plain interrupt().", 7731),
    Work("payments", "A wire transfer", "Two signatures above 10,000, and never paid twice.", 1042),
    Work("support", "A refund", "LangChain’s approval middleware, on a scripted model.", 5518),
    Work("releases", "A release", "A static breakpoint, with its state.", 86),
    Work("replies", "A draft that drifts", "It changes after your yes, so it comes back unsent.", 318),
    Work("logistics", "A choice", "Pick a carrier for a pallet.", 9120),
    Work("onboarding", "A question", "The agent needs an answer in words.", 64),
    Work("notices", "A long notice", "Markdown, with a table.", 29),
    Work("maintenance", "An SQL statement", "A gated call that runs only as it was approved.", 153),
)


def available(config: Config) -> dict[str, Work]:
    return {work.graph: work for work in WORK if work.graph in config.graphs}
