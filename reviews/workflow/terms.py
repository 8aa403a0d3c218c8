"""A pause's terms: what it asks, how it can be answered, and the rules of config that apply to it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from django.conf import settings

from reviews.config import keys
from reviews.config.schema import Rules
from reviews.models import Pause
from reviews.payloads.amounts import signatures_needed
from reviews.payloads.choices import Choice
from reviews.payloads.drift import Reviewed
from reviews.payloads.formats import Format, resolve
from reviews.payloads.proposals import Action, Breakpoint, Question, actions_of
from reviews.payloads.values import Value
from reviews.payloads.wording import Wording, wording
from reviews.workflow import agents, contents


@dataclass(frozen=True)
class Terms:
    graph: str
    nodes: Sequence[str]
    question: Question

    @property
    def actions(self) -> tuple[Action, ...]:
        return self.question.actions

    @cached_property
    def rules(self) -> Rules:
        """A batch follows its node's rules, and each of its actions `rules_for` that action."""
        return self.rules_for(self.actions[0] if len(self.actions) == 1 else None)

    @cached_property
    def format(self) -> Format | None:
        rules = self.rules
        return resolve(self.question, rules.format, acts_on_payload=rules.acts_on_payload, load=agents.load)

    @property
    def action_names(self) -> list[str]:
        """Those that may stand in events, which cannot be erased, and in mail."""
        graph = settings.CONFIG.graphs.get(self.graph)
        names = (a.name if graph and a.name in graph.actions else a.public_name for a in self.actions)
        return list(dict.fromkeys(filter(None, names)))

    @property
    def bulk_approve(self) -> bool:
        return all(self.rules_for(action).bulk_approve for action in self.actions)

    @property
    def missing_format(self) -> str:
        """The line of config that a pause with no format needs."""
        if self.rules.format == "choice":
            return 'Its format is "choice", but its payload has no list named options or choices.'
        table = keys.key("graphs", self.graph, *(("nodes", self.nodes[-1]) if self.nodes else ()))
        return (
            "Pausedesk does not know what answer this node expects, and never guesses. "
            f'In pausedesk.toml, under [{table}], add format = "verdict", "bool" or another format that fits.'
        )

    def rules_for(self, action: Action | None) -> Rules:
        rules: Rules = settings.CONFIG.rules(self.graph, self.nodes, action.name if action else None)
        return rules

    def wording(self, *, values: bool = True) -> Wording:
        return wording(self.question, self.rules.templates, values=values)

    def reviewed(self) -> Reviewed:
        returned = self.format is not None and self.format.acts_on_payload
        return Reviewed.of(self.question.payload, self.rules.may_differ, returned=returned)

    def signatures_needed(self, choice: Choice | None = None) -> int:
        """For a plain approval by default. An edit is held to the policy both before and after."""
        approved: Sequence[int] = range(len(self.actions))
        versions = [self.actions]
        if choice and self.format:
            approved = self.format.approved_actions(choice)
            versions.append(actions_of(choice.payload))
        actions = (version[index] for version in versions for index in approved)
        return max((signatures_needed(self.rules_for(a).signatures, a.args) for a in actions), default=1)


def terms_of(pause: Pause) -> Terms:
    """Raises `contents.Erased` once the payload is gone."""
    return Terms(pause.graph, pause.nodes, question_from(contents.read(pause.content), pause.node))


def question_value(question: Question) -> dict[str, Value]:
    """A question as it is stored."""
    value = {"payload": question.payload}
    if question.schema is not None:
        value["schema"] = question.schema
    if question.breakpoint:
        value["breakpoint"] = asdict(question.breakpoint)
    return value


def question_from(value: dict[str, Value], node: str = "") -> Question:
    gate = Breakpoint(**value["breakpoint"]) if "breakpoint" in value else None
    return Question(value["payload"], value.get("schema"), node, gate)
