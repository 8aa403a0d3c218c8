"""The sentence that says what will happen, and the buttons that name it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

from reviews.payloads import lexicon
from reviews.payloads.diff import MISSING, find
from reviews.payloads.lexicon import gerund
from reviews.payloads.phrases import Phrase, join, listed, phrase_of
from reviews.payloads.proposals import Action, Breakpoint, Question, envelope_of
from reviews.payloads.sentences import preview_of, shown, with_object
from reviews.payloads.specs import PLACEHOLDER, Templates
from reviews.payloads.text import one_line
from reviews.payloads.values import Value

MAX_PREVIEW = 240
MAX_BUTTON = 80

# These name what the reviewer is to do, and not the agent.
_NO_ACTION = frozenset({"approval", "approve", "confirm", "human_approval", "human_review", "review"})
_ASKING_KEYS = ("instruction", "task", "title")
_LEAD_IN = re.compile(
    r"^(please|ok(ay)? to|ready to|(do you want|would you like)( me| us)? to|(should|shall|may|can) (i|we)) ",
    re.IGNORECASE,
)
_OBJECT = re.compile(r"(?i)it|them|order|invoice|\W?\d.*")


@dataclass(frozen=True, slots=True)
class Wording:
    preview: str
    button: str
    edited_button: str
    edit_button: str
    reject_button: str
    answer_button: str = "Send this answer"


def wording(question: Question, templates: Templates, *, values: bool = True) -> Wording:
    """From config, then from the pause itself, then from the action's name.

    With `values=False`, nothing of the payload appears but the public names of its actions.
    """
    payload = question.payload
    if question.breakpoint:
        return _finish(_worded(_breakpoint(question.breakpoint), templates, payload if values else MISSING))
    actions = tuple(one if values else replace(one, name=one.public_name) for one in question.actions)
    action, *others = actions
    if others:
        # A template speaks of one action, and would hide the rest.
        return _finish(_batch(actions))
    args = action.args if values else MISSING
    envelope = envelope_of(payload)
    if action.name and _is_sentence(action.name):
        words = _nameless(action.name, question.node)
    elif action.name and action.name not in _NO_ACTION and not (envelope == "inbox" and _only_asks(payload)):
        words = _named(action.name, args)
    else:
        words = _nameless(_asked(action) if values else "", question.node)
    if envelope == "review" and values:
        own = {key: text for key in Templates.model_fields if isinstance(text := payload.get(key), str)}
        words = _override(words, **{key: _fill(text, args) or text for key, text in own.items()})
    return _finish(_worded(words, templates, args))


def action_wording(action: Action, templates: Templates, *, values: bool = True) -> Wording:
    """The wording of one action of a batch."""
    args = action.args if values else MISSING
    return _finish(_worded(_named(action.name, args) if action.name else _nameless("", ""), templates, args))


def _finish(words: Wording) -> Wording:
    buttons = (words.button, words.edited_button, words.edit_button, words.reject_button)
    return Wording(one_line(words.preview, MAX_PREVIEW), *(one_line(text, MAX_BUTTON) for text in buttons))


def _worded(words: Wording, templates: Templates, args: Value) -> Wording:
    return _override(words, **{key: _fill(text, args) for key, text in vars(templates).items() if text})


def _fill(template: str, args: Value) -> str:
    """The template with its fields filled in, or "" where one is missing."""
    texts = {field: shown(find(args, field.strip())) for field in PLACEHOLDER.findall(template) if field}
    if not all(texts.values()):
        return ""
    return PLACEHOLDER.sub(lambda found: texts[found[1]] if found[1] else found[0][0], template)


def _override(words: Wording, preview: str = "", button: str = "", reject_button: str = "") -> Wording:
    if button.strip():
        edited, count = re.subn(r" (this|these|the) (?!money|cash)", " the edited ", button, count=1)
        words = replace(_from_command(button) or words, preview=words.preview, button=button)
        words = replace(words, edited_button=edited if count else f"{button}, as edited")
    return replace(
        words,
        preview=preview.strip() or words.preview,
        reject_button=reject_button.strip() or words.reject_button,
    )


def _is_sentence(name: str) -> bool:
    """As "Pay Sample Ltd 5000 EUR" is. Read as a command, it would lose its capitals and its sense."""
    return len(name.split()) > 2 and not (re.fullmatch(r"[A-Za-z][a-z ]+", name) and phrase_of(name))


def _named(name: str, args: Value) -> Wording:
    if phrase := phrase_of(name):
        phrase = with_object(phrase, args)
        return _from_phrase(phrase, preview_of(phrase, args))
    name = one_line(name, 60)
    return Wording(
        f"The agent will run `{name}`.",
        f"Run {name}",
        f"Run {name} as edited",
        "Edit before running",
        "Don’t run it",
    )


def _from_phrase(phrase: Phrase, preview: str) -> Wording:
    verb = phrase.verb().capitalize()
    active = phrase.verbs[0] in lexicon.ACTIVE_VERBS
    this = phrase.thing("the" if active else "") or ("" if active else "this")
    if phrase.particle and not phrase.noun and not active:
        button = join(" and ".join(phrase.verbs).capitalize(), this, phrase.particle, phrase.tail)
    else:
        button = join(verb, this, phrase.tail)
    # A button that approves must not pass for the one that opens the form.
    if phrase.verbs[0] in ("edit", "review"):
        button = f"Let the agent {button[0].lower()}{button[1:]}"
    edited = f"{button}, as edited"
    is_draft = phrase.verbs[0] in lexicon.DRAFTING_VERBS and phrase.noun and not phrase.is_person
    if is_draft and phrase.noun[0] not in lexicon.QUANTIFIERS:
        edited = join(verb, phrase.thing("the edited"), phrase.tail)
    pronoun = "" if active else "them" if phrase.plural or phrase.is_person else "it"
    reject = join("Don’t", " or ".join(phrase.verbs), pronoun, phrase.particle)
    is_light = phrase.verb() in lexicon.LIGHT_VERBS
    edit = "Edit the details" if is_light else f"Edit before {phrase.verb(gerund)}"
    return Wording(preview, button, edited, edit, reject)


def _from_command(text: str) -> Wording | None:
    """Buttons for a text that starts with a verb: "Release the held parcel for order 7731"."""
    verb, *rest = text.split()
    verb = verb.lower()
    if verb not in lexicon.VERBS:
        return None
    if not rest:
        return _from_phrase(Phrase((verb,)), text)
    particle = rest[0] if f"{verb}_{rest[0]}" in lexicon.PHRASAL else ""
    noun = list(takewhile(lambda word: word not in lexicon.PREPOSITIONS, rest[bool(particle) :]))
    words = _from_phrase(Phrase((verb,), particle, tuple(word.lower() for word in noun)), text)
    button = join(verb.capitalize(), *rest)
    if len(button) > 40 and noun:
        button = join(verb.capitalize(), particle, *noun)
    return replace(words, button=button, edited_button=f"{button}, as edited")


def _only_asks(payload: Value) -> bool:
    config = (payload[0] if isinstance(payload, list) else payload)["config"]
    return not (config.get("allow_accept") or config.get("allow_edit"))


def _asked(action: Action) -> str:
    """The first line of the pause's own text, without the marks of a Markdown heading."""
    text = action.args if isinstance(action.args, str) else action.description
    if isinstance(action.args, dict) and isinstance(action.args.get("question"), str):
        text = action.args["question"]
    elif isinstance(action.args, dict) and not text:
        text = next((one for one in map(action.args.get, _ASKING_KEYS) if isinstance(one, str)), "")
    first = text[:2000].strip().partition("\n")[0]
    return re.sub(r"^#{1,6} +", "", first).strip()


def _nameless(asked: str, node: str) -> Wording:
    node = one_line(node, 60)
    verb, command = _command_in(asked)
    answer = _from_command(command) if command else None
    if answer and verb not in lexicon.ASKING_VERBS:
        return replace(answer, preview=asked)
    if (phrase := phrase_of(node)) and phrase.noun and phrase.verbs[0] not in lexicon.ASKING_VERBS:
        return _from_phrase(phrase, asked or preview_of(phrase, MISSING))
    if answer and verb in ("approve", "confirm"):
        return replace(answer, preview=asked)
    waiting = f"The agent will continue from `{node}`." if node else "The agent will continue."
    button = f"Continue from {node}" if node else "Let the agent continue"
    return Wording(
        asked or waiting, button, "Continue with these edits", "Edit before continuing", "Decline this"
    )


def _command_in(asked: str) -> tuple[str, str]:
    """The verb and the whole of the command that a yes to this question gives, if it is plain."""
    question, mark, _ = asked.replace("`", "").partition("?")
    command, led = _LEAD_IN.subn("", question)
    verb, *rest = command.lower().split() or [""]
    # "Refund it or replace it?" and "Refund requested. Go on?" are not answered by their first word.
    if not mark or re.search(r"[.,:;!] |\bor\b", command) or lexicon.JUDGING.intersection(rest):
        return "", ""
    # Nor is "Transfer failed?", where that word is a noun.
    has_object = not rest or rest[0] in lexicon.QUANTIFIERS or _OBJECT.fullmatch(rest[0])
    return (verb, command.strip()) if led or has_object or verb not in lexicon.NOUN_VERBS else ("", "")


def _batch(actions: tuple[Action, ...]) -> Wording:
    count, kinds = len(actions), list(Counter(action.name or "" for action in actions).items())
    texts = [_clause(*kind) for kind in kinds[:3]]
    if len(kinds) > 3:
        texts[2] = f"{sum(times for _, times in kinds[2:])} more"
    clauses = listed(texts, len(texts))
    every = "both actions" if count == 2 else f"all {count} actions"
    return Wording(
        f"{count} actions will run: {clauses}.",
        f"Run {every}",
        "Run the edited actions",
        "Edit before running",
        "Don’t run either" if count == 2 else "Don’t run any",
    )


def _clause(name: str, times: int) -> str:
    if times == 1 and (phrase := phrase_of(name)) and (phrase.noun or phrase.tail):
        return join(phrase.verb(), phrase.thing(), phrase.tail)
    quoted = f"`{one_line(name, 60)}`" if name else "an action"
    return join(quoted, "" if times == 1 else "twice" if times == 2 else f"{times} times")


def _breakpoint(breakpoint: Breakpoint) -> Wording:
    if len(breakpoint.next) == 1:
        words = _named(breakpoint.next[0], MISSING)
    elif breakpoint.next:
        words = _batch(tuple(Action(node, None) for node in breakpoint.next))
    else:
        words = _nameless("", "")
    return replace(words, reject_button="End this thread")
