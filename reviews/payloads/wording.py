"""The sentence that says what will happen, and the buttons that name it."""

import re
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

_LEAD_IN = re.compile(
    r"^(please|ok(ay)? to|ready to|(do you want|would you like)( me| us)? to|(should|shall|may|can) (i|we)) ",
    re.IGNORECASE,
)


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
    if action.name and not (envelope == "inbox" and _only_asks(payload)):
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
    edited = f"{button}, as edited"
    if phrase.noun and not active and phrase.noun[0] not in lexicon.QUANTIFIERS:
        edited = join(verb, phrase.thing("the edited"), phrase.tail)
    pronoun = "" if active else "them" if phrase.plural else "it"
    reject = join("Don’t", " or ".join(phrase.verbs), pronoun, phrase.particle)
    return Wording(preview, button, edited, f"Edit before {phrase.verb(gerund)}", reject)


def _from_command(text: str) -> Wording | None:
    """Buttons for a text that starts with a verb: "Release the held parcel for order 7731"."""
    verb, *rest = text.split()
    verb = verb.lower()
    if verb not in lexicon.VERBS or not rest:
        return None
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
    first = text[:2000].strip().partition("\n")[0]
    return re.sub(r"^#{1,6} +", "", first).strip()


def _nameless(asked: str, node: str) -> Wording:
    node = one_line(node, 60)
    command = _LEAD_IN.sub("", asked.partition("?")[0]).strip() if "?" in asked else ""
    # "Refund it or replace it?" and "Refund requested. Go on?" are not answered by their first verb.
    simple = (
        command
        and not re.search(r"[.:;!] |\bor\b", command)
        and command.split()[0].lower() not in lexicon.ASKING_VERBS
    )
    if simple and (words := _from_command(command)):
        return replace(words, preview=asked)
    if (phrase := phrase_of(node)) and phrase.noun and phrase.verbs[0] not in lexicon.ASKING_VERBS:
        return _from_phrase(phrase, asked or preview_of(phrase, MISSING))
    waiting = f"The agent will continue from `{node}`." if node else "The agent will continue."
    button = f"Continue from {node}" if node else "Let the agent continue"
    return Wording(
        asked or waiting, button, "Continue with these edits", "Edit before continuing", "Decline this"
    )


def _batch(actions: tuple[Action, ...]) -> Wording:
    count = len(actions)
    clauses = listed([_clause(action.name or "") for action in actions[:3]], count)
    every = "both actions" if count == 2 else f"all {count} actions"
    return Wording(
        f"{count} actions will run: {clauses}.",
        f"Run {every}",
        "Run the edited actions",
        "Edit before running",
        "Don’t run either" if count == 2 else "Don’t run any",
    )


def _clause(name: str) -> str:
    if not name:
        return "an action"
    phrase = phrase_of(name)
    return join(phrase.verb(), phrase.thing(), phrase.tail) if phrase else f"`{one_line(name, 60)}`"


def _breakpoint(breakpoint: Breakpoint) -> Wording:
    if len(breakpoint.next) == 1:
        words = _named(breakpoint.next[0], MISSING)
    elif breakpoint.next:
        words = _batch(tuple(Action(node, None) for node in breakpoint.next))
    else:
        words = _nameless("", "")
    return replace(words, reject_button="End this thread")
