"""Formats with a verdict for each action: LangChain's middleware and Agent Inbox."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from reviews.payloads.choices import ActionChoice, Choice, Kind, Stamp
from reviews.payloads.diff import MISSING, Change
from reviews.payloads.formats.base import Format, in_order, require_edit, require_offer, typed_text
from reviews.payloads.proposals import Question
from reviews.payloads.schemas import Schema, resolved, validate
from reviews.payloads.values import Invalid, Value, at

_DECISIONS: dict[Kind, str] = {"approve": "approve", "edit": "edit", "reject": "reject", "answer": "respond"}
_FLAGS: dict[Kind, str] = {
    "approve": "allow_accept",
    "edit": "allow_edit",
    "reject": "allow_ignore",
    "answer": "allow_respond",
}
_STRONGEST_FIRST: tuple[Kind, ...] = ("edit", "approve", "answer", "reject")


class Batch(Format):
    per_action = True

    def __init__(self, question: Question, offers: Sequence[Iterable[Kind]]) -> None:
        self._each = [in_order(kinds) for kinds in offers]
        anywhere = set[Kind]().union(*self._each)
        super().__init__(
            question, (k for k in anywhere if k == "edit" or all(k in each for each in self._each))
        )
        if "answer" in anywhere:
            self.answer_kind = "text"

    def offers_for(self, index: int) -> tuple[Kind, ...]:
        return self._each[index]

    def check(self, choice: Choice) -> Choice:
        if not choice.actions:
            require_offer(choice.verdict, self.offers, "this pause")
        elif len(choice.actions) != len(self.actions):
            raise Invalid(
                f"Give one verdict for each action: {len(self.actions)}, not {len(choice.actions)}."
            )
        elif choice.verdict == "reject" and any(part.verdict != "reject" for part in choice.actions):
            raise Invalid("The verdict is reject, but not every action is rejected.")
        payload, found = self._reviewed(choice)
        edits: defaultdict[int | None, list[Change]] = defaultdict(list)
        for change in found:
            edits[self._action_at(change.path)].append(change)
        parts = choice.actions or self._spread(choice, found, set(edits))
        parts = tuple(self._check_part(index, part, edits[index]) for index, part in enumerate(parts))
        verdict = min((part.verdict for part in parts), key=_STRONGEST_FIRST.index)
        answer = parts[0].answer if verdict == "answer" and len(parts) == 1 else MISSING
        return Choice(verdict, typed_text(choice.notes, "notes"), payload, answer, parts)

    def approved_actions(self, choice: Choice) -> tuple[int, ...]:
        """An answer here stands in for the tool, which does not run."""
        parts = self._checked(choice).actions
        return tuple(index for index, part in enumerate(parts) if part.verdict in ("approve", "edit"))

    def _spread(
        self, choice: Choice, found: list[Change], edited: set[int | None]
    ) -> tuple[ActionChoice, ...]:
        """One verdict for all. An edit approves the actions that it leaves alone."""
        require_edit(choice.verdict, found)
        rest: Kind = "approve" if choice.verdict == "edit" else choice.verdict
        return tuple(
            ActionChoice("edit" if index in edited else rest, answer=choice.answer)
            for index in range(len(self.actions))
        )

    def _check_part(self, index: int, part: ActionChoice, found: list[Change]) -> ActionChoice:
        require_offer(part.verdict, self._each[index], str(self.actions[index].name))
        require_edit(part.verdict, found)
        answer = self._answer(part.verdict, MISSING if part.answer is None else part.answer)
        return ActionChoice(
            part.verdict, typed_text(part.notes, "notes"), None if answer is MISSING else answer
        )

    def _decision(self, choice: Choice, index: int) -> dict[str, Value]:
        """One action's verdict as the middleware reads it."""
        part, action = choice.actions[index], self.actions[index]
        if part.verdict == "edit":
            return {
                "type": "edit",
                "edited_action": {"name": action.name, "args": at(choice.payload, action.path)},
            }
        message = {"answer": part.answer, "reject": part.notes or choice.notes}.get(part.verdict)
        return {"type": _DECISIONS[part.verdict]} | ({"message": message} if message else {})


def _allowed(decisions: Iterable[Value]) -> list[Kind]:
    return [kind for kind, decision in _DECISIONS.items() if decision in decisions]


class Middleware(Batch):
    """`HumanInTheLoopMiddleware`, batched."""

    name = "middleware"

    def __init__(self, question: Question) -> None:
        configs = question.payload["review_configs"]
        names = [request["name"] for request in question.payload["action_requests"]]
        if names != [config.get("action_name") for config in configs]:
            by_name = {str(config.get("action_name")): config for config in configs}
            configs = [by_name.get(name, {"allowed_decisions": []}) for name in names]
        super().__init__(question, [_allowed(config["allowed_decisions"]) for config in configs])

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        return {"decisions": [self._decision(choice, index) for index in range(len(self.actions))]}


class PerCall(Batch):
    """`HumanInTheLoopMiddleware`, per call. Only its `response_schema` says what is allowed."""

    name = "middleware_per_call"

    def __init__(self, question: Question) -> None:
        self._root = root = question.schema or {}
        self._branches: dict[Value, Schema] = {}
        for branch in root.get("oneOf") or root.get("anyOf") or [root]:
            decision = resolved(branch, root)
            self._branches[self._property(decision, "type").get("const")] = decision
        # With no schema, offer the two decisions that cannot alter the call.
        super().__init__(question, [_allowed(self._branches if root else ["approve", "reject"])])

    def _property(self, schema: Schema, name: str) -> Schema:
        return resolved(schema.get("properties", {}).get(name), self._root)

    def _check_edit(self, edited: Value, found: list[Change]) -> None:
        args = self._property(self._property(self._branches["edit"], "edited_action"), "args")
        validate(
            edited["args"], args | {"$defs": self._root.get("$defs", {}) | args.get("$defs", {})}, ("args",)
        )

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        return self._decision(choice, 0)


class Inbox(Batch):
    """Agent Inbox's `HumanInterrupt`. The reply is a list, even where the request was not."""

    name = "agent_inbox"

    def __init__(self, question: Question, acts_on_payload: bool) -> None:
        requests = question.payload if isinstance(question.payload, list) else [question.payload]
        offers = [[kind for kind, flag in _FLAGS.items() if r["config"].get(flag) is True] for r in requests]
        super().__init__(question, offers)
        self.acts_on_payload = acts_on_payload

    def _resume(self, choice: Choice, stamp: Stamp) -> Value:
        replies = []
        for action, part in zip(self.actions, choice.actions, strict=True):
            request = {"action": action.name, "args": at(choice.payload, action.path)}
            kind, args = {
                "approve": ("accept", request),
                "edit": ("edit", request),
                "reject": ("ignore", None),
                "answer": ("response", part.answer),
            }[part.verdict]
            replies.append({"type": kind, "args": args})
        return replies
