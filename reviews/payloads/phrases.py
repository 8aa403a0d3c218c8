"""Reading an action's name as a command: a verb, its object, and what follows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile

from reviews.payloads import lexicon
from reviews.payloads.lexicon import NOUN_VERBS, PREPOSITIONS, VERBS

_WORD = re.compile(
    r"[A-Za-z]\d[a-z]?(?![a-z])|(?i:ec2|2fa)|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
)
_NAMESPACE = re.compile(r"__|[.:/]+")
_SUFFIX = re.compile(r"(?<=[a-z])([_-](tool|node|v\d+)|Tool|Node|V\d+)$")
# `cancel_delete_user` names two commands, and neither is the whole truth.
_SECOND_VERBS = frozenset(
    {"add", "approve", "cancel", "create", "delete", "remove", "send", "pay", "execute"}
)
_OBJECT_FIRST = _SECOND_VERBS - {"approve"} | {
    "close",
    "deploy",
    "publish",
    "reset",
    "restart",
    "submit",
    "write",
}


@dataclass(frozen=True, slots=True)
class Phrase:
    """`add_user_to_group` is the verb add, the noun user and the tail "to the group"."""

    verbs: tuple[str, ...]
    particle: str = ""
    noun: tuple[str, ...] = ()
    tail: str = ""

    @property
    def plural(self) -> bool:
        return bool(self.noun) and lexicon.is_plural(self.noun[-1])

    @property
    def is_person(self) -> bool:
        return bool(self.noun) and self.noun[-1] in lexicon.PEOPLE

    def verb(self, form: Callable[[str], str] = str) -> str:
        return join(" and ".join(map(form, self.verbs)), self.particle)

    def thing(self, determiner: str = "") -> str:
        """The object: "this email", "these files", "all users"."""
        if not self.noun:
            return ""
        if self.noun[0] in lexicon.QUANTIFIERS:
            return spelled(self.noun)
        usual = "the" if self.noun[-1] in lexicon.DEFINITE else "these" if self.plural else "this"
        return f"{determiner or usual} {spelled(self.noun)}"


def join(*parts: str) -> str:
    return " ".join(filter(None, parts))


def listed(texts: list[str], count: int) -> str:
    """As in "a, b and c", or "a, b and 5 more". `texts` are the first three of `count`."""
    *most, last = [*texts[:2], f"{count - 2} more"] if count > 3 else texts or [""]
    return f"{', '.join(most)} and {last}" if most else last


def spelled(words: tuple[str, ...]) -> str:
    return " ".join(map(_spell, words))


def _spell(word: str) -> str:
    if word in lexicon.ACRONYMS:
        return word.upper()
    if word.endswith("s") and word[:-1] in lexicon.ACRONYMS:
        return word[:-1].upper() + "s"
    return lexicon.PROPER.get(word, word)


@lru_cache(maxsize=1024)
def phrase_of(name: str) -> Phrase | None:
    """None where the name is no command, or could be read as the wrong one."""
    if len(name) > 128 or not name.isascii():
        return None
    *spaces, last = [
        [w.lower() for w in _WORD.findall(part)] for part in _NAMESPACE.split(_SUFFIX.sub("", name))
    ]
    if (
        spaces
        and len(last) == 1
        and last[0] in VERBS
        and spaces[-1]
        and spaces[-1][-1] not in lexicon.PREFIXES
    ):
        return _on_collection(last[0], spaces[-1])
    words = list(dropwhile(lexicon.PREFIXES.__contains__, last))
    if words[:1] in (["batch"], ["bulk"]) and lexicon.is_plural(words[-1]):
        words = words[1:]
    # Without its prefix, `git_push` would say less than its name.
    return _command(words) if len(words) > (words != last) else None


def _on_collection(verb: str, noun: list[str]) -> Phrase | None:
    """`stripe.refunds.create` makes one refund, but `db.users.drop` may drop every user."""
    *rest, kind = noun
    if verb in lexicon.ACTIVE_VERBS or (lexicon.is_plural(kind) and verb not in ("create", "send")):
        return None
    return Phrase((verb,), noun=(*rest, _singular(kind)))


def _singular(noun: str) -> str:
    if not lexicon.is_plural(noun):
        return noun
    return re.sub(r"(?<=ss)es$|(?<=[cs]h)es$|(?<=x)es$|s$", "", re.sub(r"ies$", "y", noun))


def _is_plain_verb(word: str) -> bool:
    return word in VERBS and word not in NOUN_VERBS


def _command(words: list[str]) -> Phrase | None:
    first, *rest = [*lexicon.FUSED.get(words[0], words[:1]), *words[1:]]
    if len(words) in (2, 3) and not _is_plain_verb(first) and _is_plain_verb(words[-1]):
        return _object_first(words)
    if first not in VERBS or _is_topic(first, rest) or "_".join(words) in lexicon.NOT_COMMANDS:
        return None
    # `deploy_prod` names a place and `confirm_delete` another command, where an object should be.
    if len(rest) == 1 and (rest[0] in lexicon.ENVIRONMENTS or rest[0] in _OBJECT_FIRST):
        return None
    verbs = [first]
    if len(rest) > 1 and rest[0] == "and" and rest[1] in VERBS:
        verbs, rest = [first, rest[1]], rest[2:]
    particle = ""
    for end in (0, -1):
        if rest and not particle and f"{verbs[-1]}_{rest[end]}" in lexicon.PHRASAL:
            particle = rest.pop(end)
    if (lexicon.NEGATIONS | lexicon.PARTICLES).intersection(rest) or (
        len(rest) > 1 and rest[0] in _SECOND_VERBS
    ):
        return None
    if first in ("mark", "set", "make") and rest[-1:] and rest[-1] in lexicon.STATES and "as" not in rest:
        return Phrase(tuple(verbs), particle, tuple(rest[:-1]), join("as" * (first != "make"), rest[-1]))
    split = next((i for i, word in enumerate(rest) if word in PREPOSITIONS), len(rest))
    return Phrase(tuple(verbs), particle, tuple(rest[:split]), _tail(rest[split:]))


def _is_topic(first: str, rest: list[str]) -> bool:
    """`order_status`. Not `update_status`, `merge_pull_request` or `transfer_to_billing_agent`."""
    if first not in NOUN_VERBS or not rest or PREPOSITIONS.intersection(rest):
        return False
    if first == "update" and rest[-1] in ("details", "info", "notes", "status"):
        return False
    return rest[-1] in lexicon.TOPICS and rest[-2:] != ["pull", "request"]


def _object_first(words: list[str]) -> Phrase | None:
    """`file_delete`. Not `human_confirm` or `dry_run`, whose first word is no object."""
    *noun, verb = words
    manners = {"batch", "bulk", "dry", "force", "hard", "soft", "human", "manual", "pre", "re"}
    unfit = lexicon.NEGATIONS | PREPOSITIONS | manners
    if verb not in _OBJECT_FIRST or unfit.intersection(noun):
        return None
    return Phrase((verb,), noun=tuple(noun))


def _tail(words: list[str]) -> str:
    if len(words) < 2:
        return " ".join(words)
    preposition, *noun = words
    bare = (
        preposition in ("as", "by", "via")
        or noun[0] in lexicon.QUANTIFIERS
        or " ".join(noun) in lexicon.NO_ARTICLE
    )
    return join(preposition, "" if bare else "the", spelled(tuple(noun)))
