"""The preview sentence for a command, with the few arguments that tell it from the next one."""

import re
from dataclasses import replace

from reviews.payloads import lexicon
from reviews.payloads.diff import MISSING, find
from reviews.payloads.phrases import Phrase, join, listed, spelled
from reviews.payloads.text import one_line
from reviews.payloads.values import CONTAINERS, Value, as_text

_SENDING = frozenset(
    {"send", "resend", "forward", "email", "mail", "wire", "transfer", "pay", "remit", "ship"}
)
_PAYING = frozenset({"send", "wire", "transfer", "pay", "remit", "refund", "withdraw", "deposit", "disburse"})
_MONEY = frozenset({"money", "funds", "payment", "transfer", "amount", "cash"})
_RECIPIENTS = ("to", "recipient", "recipients", "payee", "beneficiary", "to_email", "to_account")
# What a bare verb acts on, where the arguments name one such thing.
_USUAL_OBJECTS = {
    "refund": ("order", "invoice", "payment", "charge"),
    "pay": ("invoice", "bill"),
    "ship": ("order",),
    "deploy": ("release", "version"),
}
_NUMBERED = frozenset({"order", "invoice", "ticket", "release", "version", "account", "claim", "booking"})
_IDENTIFIER = re.compile(r"(?=\D*\d)[\w#./-]{1,40}")


def shown(value: Value) -> str:
    """A scalar or a list of scalars, verbatim, for use in a sentence; else ""."""
    if isinstance(value, list) and not any(isinstance(item, CONTAINERS) for item in value[:3]):
        return listed([shown(item) for item in value[:3]], len(value))
    if value is MISSING or value is None or isinstance(value, CONTAINERS):
        return ""
    # In a sentence, backticks mark a name and are not shown. A value must keep its own.
    return one_line(as_text(value), 80).replace("`", "⟨U+0060⟩")


def preview_of(phrase: Phrase, args: Value) -> str:
    """As in "This email will be sent to dana@example.com". `args` is MISSING where no value may appear."""
    verb = phrase.verbs[-1]
    if phrase.verbs[0] in lexicon.ACTIVE_VERBS:
        return join("The agent will", phrase.verb(), phrase.thing("the"), phrase.tail) + "."
    tail = phrase.tail
    money = _money(phrase, args)
    # In `pay_vendor` and `email_customer`, the object is the recipient already.
    if not tail and verb in _SENDING and (money or verb not in ("pay", "email", "mail")):
        recipient = next(filter(None, (shown(find(args, key)) for key in _RECIPIENTS)), "")
        tail = recipient and f"to {recipient}"
    thing = phrase.thing() or "this"
    subject = _identified(phrase, args) or money or thing[0].upper() + thing[1:]
    return join(subject, "will be", phrase.verb(lexicon.participle), tail).removesuffix(".") + "."


def _money(phrase: Phrase, args: Value) -> str:
    verb = phrase.verbs[-1]
    if verb not in _PAYING or not (_MONEY.issuperset(phrase.noun) if phrase.noun else verb != "send"):
        return ""
    amount = find(args, "amount")
    text = "" if isinstance(amount, bool | list) else shown(amount)
    return text and join(text, shown(find(args, "currency")))


def with_object(phrase: Phrase, args: Value) -> Phrase:
    """A bare `refund`, with an order among its arguments, refunds that order."""
    usual = () if phrase.noun else _USUAL_OBJECTS.get(phrase.verbs[-1], ())
    completed = (replace(phrase, noun=(noun,)) for noun in usual)
    return next((whole for whole in completed if _identified(whole, args)), phrase)


def _identified(phrase: Phrase, args: Value) -> str:
    """The object with its number, as in "Order 000912"; or nothing."""
    noun = phrase.noun
    if not noun or phrase.plural or lexicon.QUANTIFIERS.intersection(noun):
        return ""
    # In `set_price(price="25")`, the bare key holds the new value and identifies nothing.
    bare = ("",) if noun[-1] in _NUMBERED else ()
    for suffix in ("_id", "_no", "_number", *bare):
        if _IDENTIFIER.fullmatch(text := shown(find(args, "_".join(noun) + suffix))):
            name = spelled(noun)
            return f"{name[0].upper()}{name[1:]} {text}"
    return ""
